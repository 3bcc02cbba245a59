"""From a batch's distinct words to the terms that they are indexed under."""

import threading
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from indexer.hashing import hash_rows
from indexer.hits import surface_form
from indexer.kernels import Array
from indexer.keytable import fetch, new_table, number_keys, store
from indexer.ragged import NEWLINE, Ragged, gather
from indexer.scanner import Words
from indexer.stems import fold, language_key, stem

_REMEMBERED = 1_300_000  # words; the table takes 32 MB


class Terms(NamedTuple):
    """For each word, in order of its group."""

    spellings: Ragged  # folded, and ended by a line feed
    keys: Array
    forms: Array


class _Stems(threading.local):
    """Most of a segment's words were in the one before, so a worker remembers their stems' keys."""

    table: Array | None = None
    count = 0

    def recall(self, words: Array) -> Array:
        """0 for a word that is not remembered."""
        if self.table is None or self.count == _REMEMBERED:
            self.table, self.count = new_table(_REMEMBERED), 0
        return fetch(self.table, words)

    def remember(self, words: Array, stems: Array) -> None:
        assert self.table is not None
        room = min(len(words), _REMEMBERED - self.count)
        store(self.table, words[:room], stems[:room])
        self.count += room


_stems = _Stems()


def find_terms(text: Array, words: Words, languages: Sequence[str]) -> Terms:
    """`words` are in order of their groups, and `text` has a byte after the last."""
    typed = gather(text, words.starts, words.ends + 1)
    typed.values[typed.offsets[1:] - 1] = NEWLINE
    folded = (fold(lines).encode() for _, lines in _by_group(typed, words.groups))
    spellings = Ragged.of_lines(b"".join(folded))
    spelling_keys = hash_rows(spellings)
    language_keys = np.array(list(map(language_key, languages)), np.uint64)[words.groups >> 1]

    in_language = spelling_keys ^ language_keys
    stem_keys = _stems.recall(in_language)
    unknown = np.flatnonzero(stem_keys == 0)
    first, ranks = number_keys(in_language[unknown])
    new = unknown[first]
    groups = _by_group(spellings.take(new), words.groups[new] >> 1)
    stems = b"".join(stem(lines, languages[language]).encode() for language, lines in groups)
    stem_keys[new] = hash_rows(Ragged.of_lines(stems))
    stem_keys[unknown] = stem_keys[new][ranks]
    _stems.remember(in_language[new], stem_keys[new])

    last_bytes = spellings.values[spellings.offsets[1:] - 2]
    forms = surface_form(spellings.lengths - 1, last_bytes) * (stem_keys != spelling_keys)
    return Terms(spellings, stem_keys ^ language_keys, forms)


def _by_group(words: Ragged, groups: Array) -> Iterator[tuple[int, str]]:
    """The lines of each group as one string, so that it is folded or stemmed in one call."""
    starts = np.flatnonzero(np.diff(groups, prepend=-1))
    bounds = words.offsets[np.append(starts, len(groups))].tolist()
    for number, group in enumerate(groups[starts].tolist()):
        yield group, str(words.values[bounds[number] : bounds[number + 1]].data, "utf-8")
