"""Spelling corrections: the likeliest words of the index, given the query's other words."""

import re
from collections import Counter
from collections.abc import Callable, Iterable
from functools import cache
from math import log

import numpy as np
from rapidfuzz.distance import OSA

from indexer.index import Index
from indexer.integers import byte_at
from indexer.kernels import Array, as_index, as_int, inline, kernel
from indexer.stems import fold
from searcher.analyser import Analyser
from searcher.terms import ROLE, UNIT, WEIGHT, WORD, having_any

# Not the names of operators, the values of filters, or prefixes.
_WORDS = re.compile(r"\b(?:in(?:title|url|anchor):|\w+:(?!:)\S*|\w+\*|(\w{2,40}))")
_MOST_WORDS = 12
_RARE = 1000  # a word on more than one page in so many, and on more than three, is taken as meant
_EDIT, _WRONG_KEY = 5.0, 2.5
_DOUBT = 5.0  # pages; with fewer, what stands beside a word says little
_WEIGHED = 6  # candidates for a word that are compared in context
_MOST_SIMILAR = 5000


class Speller:
    def __init__(self, index: Index, analyser: Analyser, visible: Array) -> None:
        self._index, self._analyser, self._visible = index, analyser, visible
        self._words = index.vocabulary
        self._suspect = UNIT * log(max(1, min(len(index) / 4, _RARE)))  # as a weight
        self._shapes = np.empty(len(self._words.counts), np.int64)
        _fill_shapes(self._words.text, self._words.offsets, self._shapes)

    def correct(self, query: str) -> str | None:
        """Every unknown word is corrected; if there is none, the one likeliest to be a slip."""
        typed = [word for word in _WORDS.finditer(query) if word[1] not in (None, "OR", "AND")]
        if len(typed) > _MOST_WORDS:
            return None
        # Text without spaces makes bound characters, and has no spelling to check here.
        words = [
            (word, terms[:1])
            for word in typed
            if len(terms := self._analyser.terms(word[1])) and terms[0, ROLE] == WORD
        ]
        unknown = [word for word, _ in words if not self._words.has(fold(word[1]))]
        suspects = unknown or [word for word, term in words if term[0, WEIGHT] > self._suspect]
        having = cache(lambda number: self._having(words[number][1]))
        changes = []
        for word in suspects:
            others = [i for i, (other, _) in enumerate(words) if other not in (word, *unknown)]
            gain, better = self._best(fold(word[1]), lambda: map(having, others))  # noqa: B023
            if gain > 0:
                changes.append((word.span(), gain, better))
        if not unknown:
            changes = sorted(changes, key=lambda change: change[1])[-1:]
        for (start, end), _, better in reversed(changes):
            query = query[:start] + better + query[end:]
        return query if changes else None

    def _best(self, word: str, contexts: Callable[[], Iterable[Array]]) -> tuple[float, str]:
        """The best word to stand here, and the logarithm of its odds against the one typed."""
        scores = {} if word.isdigit() else self._similar(word)
        if not scores.keys() - {word}:
            return 0.0, word
        likeliest = sorted(scores, key=scores.__getitem__)[-_WEIGHED:]
        candidates = [*dict.fromkeys([*likeliest, *scores.keys() & {word}])]
        others = [(mask, np.count_nonzero(mask) / len(mask)) for mask in contexts()]
        weighed = {word: -np.inf}
        for candidate, term in zip(candidates, self._analyser.whole_words(candidates), strict=True):
            pages = self._having(term[None])
            if count := np.count_nonzero(pages):
                # How much likelier each other word is on its pages than on any page.
                lifts = [
                    log((np.count_nonzero(pages & mask) / share + _DOUBT) / (count + _DOUBT))
                    for mask, share in others
                    if share
                ]
                weighed[candidate] = scores[candidate] + sum(lifts) * (1 + len(lifts)) ** -0.3
        best = max(weighed, key=weighed.__getitem__)
        return (weighed[best] - weighed[word] if best != word else 0.0), best

    def _similar(self, word: str) -> dict[str, float]:
        """Words a slip or two away, each with the logarithm of its likelihood."""
        spelling = np.frombuffer(word.encode(), np.uint8)
        found = np.empty(_MOST_SIMILAR, np.int64)
        counts = Counter[str]()
        for edits in (1, 2)[: 1 + (len(word) > 5)]:
            reach = edits if word.isascii() else 2 * edits  # in bytes
            for number in found[: _screen(spelling, reach, self._shapes, found)].tolist():
                if OSA.distance(word, other := self._words[number], score_cutoff=edits) <= edits:
                    counts[other] += int(self._words.counts[number])
            if counts:
                break
        return {other: 0.8 * log(n + 1) - _slip(word, other) for other, n in counts.items()}

    def _having(self, terms: Array) -> Array:
        mask: Array = having_any(self._index.lexicon.full, terms, len(self._index)) & self._visible
        return mask


def _slip(typed: str, meant: str) -> float:
    """Minus the logarithm of the chance of a slip. A wrong key is only one of many wrong keys."""
    wrong_keys = (Counter(typed) - Counter(meant)).total()
    return _EDIT * OSA.distance(typed, meant) + _WRONG_KEY * wrong_keys


@inline
def _shape(text: Array, start: int, end: int) -> int:
    """A word's length in the low byte, and above it a bit for each kind of byte in it."""
    shape = min(end - start, 0xFF)
    for at in range(start, end):
        shape |= 1 << 8 + byte_at(text, at) % 53
    return shape


@kernel
def _fill_shapes(text: Array, offsets: Array, shapes: Array) -> None:
    for word in range(len(shapes)):
        shapes[word] = _shape(text, as_int(offsets[word]), as_int(offsets[word + 1]) - 1)


@kernel
def _screen(spelling: Array, edits: int, shapes: Array, found: Array) -> int:
    """The words that their shapes do not rule out: an edit adds a byte, drops one, or both."""
    own, count = _shape(spelling, 0, len(spelling)), 0
    for first in range(0, len(shapes), 64):
        end, any_near = min(first + 64, len(shapes)), False
        for word in range(first, end):
            any_near |= _is_near(own, shapes[as_index(word)], edits)
        for word in range(first, end if any_near else first):
            if count < len(found) and _is_near(own, shapes[as_index(word)], edits):
                found[count] = word
                count += 1
    return count


@inline
def _is_near(own: int, other: int, edits: int) -> bool:
    lost, gained = (own & ~other) >> 8, (other & ~own) >> 8
    lost, gained = lost & lost - 1, gained & gained - 1
    if edits > 1:
        lost, gained = lost & lost - 1, gained & gained - 1
    return (abs((own & 0xFF) - (other & 0xFF)) <= edits) & (lost | gained == 0)
