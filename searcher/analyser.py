"""Turns a query's text into terms, cutting, folding and stemming it as the indexer did."""

import re
from collections.abc import Iterable, Sequence
from functools import lru_cache, partial
from math import log
from typing import NamedTuple

import numpy as np

from indexer.characters import UPPER, classify
from indexer.index import Index
from indexer.kernels import Array, inline, kernel
from indexer.lexicon import DOCUMENTS, FORM, FULL, SHORT
from indexer.options import Ranking
from indexer.stems import fold, stem
from indexer.tokens import CHARACTER, END, is_pair, next_part, next_token
from pagestore.text import unmarked
from searcher.sites import Sites
from searcher.terms import (
    BOUND,
    CAPITALISED,
    FULL_SHARE,
    JOINED,
    LANGUAGES,
    PAIR,
    PART,
    ROLE,
    SITE_SHARE,
    SITES,
    UNIT,
    WEIGHT,
    WORD,
    having_any,
)

_REMEMBERED = 20_000  # runs of text between spaces
_LESSER = 0.25  # the share of its weight that a part or a pair keeps, beside the words themselves
_JOINER = re.compile(r"[.:]")


class Typed(NamedTuple):
    text: str
    role: int = WORD
    capitalised: bool = False


class Analyser:
    def __init__(self, index: Index, ranking: Ranking) -> None:
        self._index = index
        self._width = LANGUAGES + 2 * len(index.languages)
        self.sites = Sites(index, partial(_stems, index))
        # No reference to self, so that a replaced index is unmapped as soon as it is dropped.
        self._analyse = lru_cache(_REMEMBERED)(partial(_analyse, index, ranking, self.sites))
        self._look_up = lru_cache(_REMEMBERED)(partial(_whole_word, index, ranking))

    def terms(self, text: str) -> Array:
        return self._as_rows(map(self._analyse, text.split()))

    def whole_words(self, words: Sequence[str]) -> Array:
        """A term for each word of the vocabulary, without its parts."""
        return self._as_rows(map(self._look_up, words))

    def _as_rows(self, terms: Iterable[bytes]) -> Array:
        rows = bytearray().join(terms)
        return np.ndarray((len(rows) // (8 * self._width), self._width), np.int64, rows)

    def highlights(self, text: str, terms: Array, document: int) -> list[tuple[int, int]]:
        """Where the words of `terms` stand in any text of a document."""
        column = LANGUAGES + 2 * int(self._index.rows["language"][document])
        wanted = set((terms[terms[:, ROLE] != BOUND, column] >> 11).tolist()) - {-1}
        spans: list[tuple[int, int]] = []
        for run in re.finditer(r"\S+", text):
            lists = (self.terms(run[0])[:, column] >> 11).tolist()
            if wanted.isdisjoint(lists):
                continue
            start = end = run.start()
            for typed, found in zip(cut(run[0], self._index.classes), lists, strict=True):
                if typed.role <= BOUND:
                    start = text.index(typed.text, end)
                    end = start + len(typed.text)
                if found in wanted:
                    stop = start + len(typed.text) if typed.role == PAIR else end
                    if spans and spans[-1][1] >= start:
                        spans[-1] = (spans[-1][0], max(spans[-1][1], stop))
                    else:
                        spans.append((start, stop))
        return spans


def cut(text: str, classes: Array) -> list[Typed]:
    """Each word is followed by its parts, then by the pair that it opens."""
    encoded = unmarked(text).encode()
    spans = np.empty((2 * len(encoded), 4), np.int64)
    count = _cut(np.frombuffer(encoded, np.uint8), classes, spans)
    return [Typed(encoded[i:j].decode(), role, up) for i, j, role, up in spans[:count].tolist()]


def _stems(index: Index, text: str) -> list[str]:
    words = "\n".join(typed.text for typed in cut(text, index.classes))
    return stem(fold(words), index.options.default_language).split("\n")


def _analyse(index: Index, ranking: Ranking, sites: Sites, run: str) -> bytes:
    typed = cut(run, index.classes)
    rows = _rows(index, ranking, typed)
    if typed and all(term.role == PART for term in typed[1:]):
        name = stem(fold(typed[0].text), index.options.default_language)
        having = partial(having_any, index.lexicon.full, rows[:1], len(index))
        named, share = sites.named_by(name, having) if ranking.site else (0, 0.0)
        if named:
            rows[0, SITES], rows[0, SITE_SHARE] = named, ranking.site * share * UNIT
    return rows.tobytes()


def _whole_word(index: Index, ranking: Ranking, word: str) -> bytes:
    return _rows(index, ranking, [Typed(word)]).tobytes()


def _rows(index: Index, ranking: Ranking, typed: Sequence[Typed]) -> Array:
    rows = np.zeros((len(typed), LANGUAGES + 2 * len(index.languages)), np.int64)
    for number, (text, role, capitalised) in enumerate(typed):
        # In a script without spaces it is the pairs that stand for words.
        share = 1.0 if role == WORD or (role == PAIR and not _JOINER.search(text)) else _LESSER
        found = index.lexicon.look_up(fold(text))
        _fill(found, len(index), share, ranking.language, role, int(capitalised), rows, number)
    return rows


@kernel
def _cut(text: Array, classes: Array, spans: Array) -> int:
    count = at = last = 0
    before = END
    while True:
        gap = at
        kind, start, at = next_token(text, at, len(text), classes)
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
    capitalised: int,
    rows: Array,
    number: int,
) -> None:
    """A word counts in full in the language that uses it most, and by up to `foreign` less."""
    total = most = 0
    for count in found[DOCUMENTS]:
        total, most = total + count, max(most, count)
    rarity = log(1 + (pages - total + 0.5) / (total + 0.5)) if total else 0.0
    row = rows[number]
    row[WEIGHT] = int(rarity * share * UNIT) + (total > 0)
    row[ROLE], row[CAPITALISED], row[JOINED] = role, capitalised, number > 0
    for language in range(found.shape[1]):
        kept = int(FULL_SHARE * (1 - foreign * (1 - found[DOCUMENTS, language] / max(most, 1))))
        for side, barrels in enumerate((FULL, SHORT)):
            start = found[barrels, language]
            entry = start << 11 | max(kept, 1) << 3 | found[FORM, language]
            row[LANGUAGES + 2 * language + side] = entry if start >= 0 else -1
