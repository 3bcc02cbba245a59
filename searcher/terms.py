"""A query's text as terms: rows of integers that the kernels read.

A row has the columns below, then one for each language of the index. That holds -1, or
`offset of the term's list << 11 | the language's share of the weight << 3 | surface form`.
"""

import re
from collections.abc import Sequence
from functools import lru_cache, partial
from math import log
from typing import NamedTuple

import numpy as np

from indexer.characters import UPPER, classify
from indexer.index import Index
from indexer.kernels import Array, as_int, inline, kernel
from indexer.lexicon import DOCUMENTS, FORM, FULL, SHORT
from indexer.options import Ranking
from indexer.stems import fold
from indexer.tokens import CHARACTER, END, is_pair, next_part, next_token
from pagestore.text import unmarked

WEIGHT, ROLE, CAPITALISED, PHRASE, LANGUAGES = range(5)
# Roles. A word or a bound character takes a place in the query's order. A bound character is one
# of a pair, which is left to do the matching.
WORD, BOUND, PART, PAIR = range(4)

UNIT = 1 << 16  # a weight of 1
FULL_SHARE = 255
_REMEMBERED = 20_000  # runs of text between spaces


class Terms(NamedTuple):
    full: bytes  # the rows, as int64
    short: bytes  # the same, for the short barrels


class Analyser:
    """Cuts, folds and stems as the indexer did, and remembers the words that it has seen."""

    def __init__(self, index: Index, ranking: Ranking) -> None:
        self.width = LANGUAGES + len(index.languages)
        self._index, self._ranking = index, ranking
        # No reference to self, so that a replaced index is unmapped as soon as it is dropped.
        self._analyse = lru_cache(_REMEMBERED)(partial(_analyse, index, ranking))

    def terms(self, text: str, short: bool = False) -> Array:
        rows = bytearray().join([self._analyse(run)[short] for run in text.split()])
        return np.frombuffer(rows, np.int64).reshape(-1, self.width)

    def whole_words(self, words: Sequence[str], short: bool = False) -> Array:
        """A term for each word of the vocabulary, without its parts."""
        rows = _rows(self._index, self._ranking, [(word, WORD, 0) for word in words])
        terms: Array = rows[int(short)]
        return terms

    def highlights(self, text: str, terms: Array, document: int) -> list[tuple[int, int]]:
        """Where the words of `terms` stand in any text of a document."""
        column = LANGUAGES + int(self._index.rows["language"][document])
        lists = set((terms[:, column] >> 11).tolist()) - {-1}
        spans: list[tuple[int, int]] = []
        for run in re.finditer(r"\S+", text):
            found = np.frombuffer(self._analyse(run[0]).full, np.int64)[column :: self.width] >> 11
            if lists.isdisjoint(found.tolist()):
                continue
            at = start = 0
            for (word, role, _), offset in zip(cut(run[0], self._index.classes), found, strict=True):
                if role <= BOUND:
                    start = run[0].index(word, at)
                    at = start + len(word)
                span = (run.start() + start, run.start() + at)
                if offset in lists and role != PAIR and span not in spans[-1:]:
                    spans.append(span)
        return spans


def cut(text: str, classes: Array) -> list[tuple[str, int, int]]:
    """Each term as typed, with its role and whether it starts with a capital."""
    encoded = unmarked(text).encode()
    spans = np.empty((2 * len(encoded), 4), np.int64)
    count = _cut(np.frombuffer(encoded, np.uint8), classes, spans)
    return [(encoded[i:j].decode(), role, upper) for i, j, role, upper in spans[:count].tolist()]


def _analyse(index: Index, ranking: Ranking, run: str) -> Terms:
    rows = _rows(index, ranking, cut(run, index.classes))
    return Terms(rows[0].tobytes(), rows[1].tobytes())


def _rows(index: Index, ranking: Ranking, typed: Sequence[tuple[str, int, int]]) -> Array:
    rows = np.empty((2, len(typed), LANGUAGES + len(index.languages)), np.int64)
    for number, (word, role, upper) in enumerate(typed):
        share = ranking.query_part if role in (PART, BOUND) else 1.0
        found = index.lexicon.look_up(fold(word))
        _fill(found, len(index), share, ranking.language, role, upper, rows, number)
    return rows


@kernel
def _cut(text: Array, classes: Array, spans: Array) -> int:
    count = at = last = 0
    before = END
    while True:
        gap = at
        kind, start, at, _ = next_token(text, at, len(text), classes)
        if kind == END:
            return count
        role = WORD
        if is_pair(text, before, gap, kind, start):
            count = _add(text, classes, spans, count, spans[last, 0], at, PAIR)
            if kind == CHARACTER:
                spans[last, 2] = role = BOUND
        before, last = kind, count
        count = _add(text, classes, spans, count, start, at, role)
        part, end = next_part(text, start, at, classes)
        while 0 < end - part < at - start:
            count = _add(text, classes, spans, count, part, end, PART)
            part, end = next_part(text, end, at, classes)


@inline
def _add(
    text: Array, classes: Array, spans: Array, count: int, start: int, end: int, role: int
) -> int:
    spans[count, 0], spans[count, 1], spans[count, 2] = start, end, role
    spans[count, 3] = classify(text, start, classes)[0] == UPPER
    return count + 1


@kernel
def _fill(
    found: Array,
    pages: int,
    share: float,
    foreign: float,
    role: int,
    upper: int,
    rows: Array,
    number: int,
) -> None:
    """A word counts in full in the language that uses it most, and by up to `foreign` less."""
    total = most = 0
    for count in found[DOCUMENTS]:
        total, most = total + count, max(most, count)
    rarity = log(1 + (pages - total + 0.5) / (total + 0.5)) if total else 0.0
    for side, barrels in enumerate((FULL, SHORT)):
        row = rows[side, number]
        row[WEIGHT] = int(rarity * share * UNIT) + (total > 0)
        row[ROLE], row[CAPITALISED], row[PHRASE] = role, upper, 0
        for language in range(found.shape[1]):
            row[LANGUAGES + language] = -1
            if found[barrels, language] >= 0:
                kept = int(FULL_SHARE * (1 - foreign * (1 - found[DOCUMENTS, language] / most)))
                row[LANGUAGES + language] = (
                    found[barrels, language] << 11 | max(kept, 1) << 3 | found[FORM, language]
                )


@inline
def list_in(terms: Array, term: int, language: int) -> tuple[int, int, int]:
    """The offset of a term's list (-1 if none), the language's share, and the surface form."""
    entry = as_int(terms[term, LANGUAGES + language])
    return entry >> 11, entry >> 3 & 0xFF, entry & 7


@inline
def is_placed(terms: Array, term: int) -> bool:
    return bool(terms[term, ROLE] <= BOUND)
