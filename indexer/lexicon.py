"""From a word to its lists in the barrels.

A term is a stem in one language. The lexicon holds the terms' keys in order, and the offset of each
term's list in the full and in the short barrels.
"""

from collections.abc import Sequence

import numpy as np

from indexer.arrayfile import ArrayFile
from indexer.hashing import hash_range, mix
from indexer.hits import surface_form
from indexer.integers import byte_at
from indexer.intrinsics import choose
from indexer.kernels import Array, as_hash, as_int, kernel
from indexer.postings import count_of
from indexer.ragged import NEWLINE
from indexer.stems import language_key, stem_in_each

# The rows of what `look_up` returns.
FULL, SHORT, DOCUMENTS, FORM, _FULL_END, _SHORT_END, _KEY, _TERM = range(8)

# Barrels up to this size are verified when opened, which spares each new word the work.
_VERIFIED_AT_ONCE = 256 << 20


class Lexicon:
    def __init__(
        self, file: ArrayFile, full: ArrayFile, short: ArrayFile, languages: Sequence[str]
    ) -> None:
        self.full, self.short = full.unverified("lists"), short.unverified("lists")
        self._tables = file["keys"], file["full"], file["short"]
        self._languages = tuple(languages)
        self._language_keys = np.array(list(map(language_key, languages)), np.uint64)
        self._unverified = [(full, FULL, _FULL_END), (short, SHORT, _SHORT_END)]
        if len(self.full) <= _VERIFIED_AT_ONCE:
            while self._unverified:
                self._unverified.pop()[0].verify_all()

    def look_up(self, word: str) -> Array:
        """A column for each language, with offsets of -1 where a folded word has no list."""
        lines = "\n".join([word, *stem_in_each(word, self._languages), ""]).encode()
        found = np.empty((8, len(self._languages)), np.int64)
        spelling = word.encode()
        form = surface_form(len(spelling), spelling[-1]) if spelling else 0
        _look_up(np.frombuffer(lines, np.uint8), form, self._language_keys, *self._tables, found)
        for file, starts, ends in self._unverified:
            for start, end in zip(found[starts].tolist(), found[ends].tolist(), strict=True):
                if start >= 0:
                    file.verify("lists", start, end)
        _count(self.full, found)
        return found


@kernel
def _look_up(
    lines: Array, form: int, languages: Array, keys: Array, full: Array, short: Array, found: Array
) -> None:
    """`lines` has the word, then its stem in each language."""
    wanted, terms = found[_KEY].view(np.uint64), found[_TERM]
    end, word = 0, as_hash(0)
    for language in range(-1, len(languages)):
        start = end
        while byte_at(lines, end) != NEWLINE:
            end += 1
        end += 1
        stem = mix(hash_range(lines, start, end))
        if language < 0:
            word = stem
        else:
            wanted[language], terms[language] = stem ^ languages[language], 0
            found[FORM, language] = 0 if stem == word else form
    # The binary searches go in step, so that their waits for memory overlap.
    span = len(keys)
    while span > 1:
        half = span >> 1
        for language, term in enumerate(terms):
            terms[language] = choose(keys[term + half] <= wanted[language], term + half, term)
        span -= half
    for language, term in enumerate(terms):
        found[FULL, language] = found[SHORT, language] = -1
        if span and keys[term] == wanted[language]:
            found[FULL, language], found[_FULL_END, language] = full[term], full[term + 1]
            if short[term + 1] > short[term]:
                found[SHORT, language], found[_SHORT_END, language] = short[term], short[term + 1]


@kernel
def _count(barrels: Array, found: Array) -> None:
    for language in range(found.shape[1]):
        start = as_int(found[FULL, language])
        found[DOCUMENTS, language] = count_of(barrels, start) if start >= 0 else 0
