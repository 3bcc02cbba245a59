"""Runs both stages in one kernel call, and settles the order of the results.

Results are settled one at a time, from a pool that grows as candidates are drawn. Nothing depends
on how many were asked for, so a result keeps its rank on whatever page it is shown.
"""

import threading
from typing import Any, NamedTuple

import numpy as np

from indexer.index import Index
from indexer.kernels import Array, as_index, as_int, inline, kernel
from indexer.options import Ranking
from indexer.ragged import frozen
from indexer.weights import Tuning, hit_weights, make_tuning
from searcher.candidates import (
    add_condition,
    add_terms,
    build_tree,
    count_repeats,
    levels,
    take_best,
    tree_size,
)
from searcher.hitlists import decode, has_phrases
from searcher.matching import MOST_TERMS, Plan
from searcher.signals import MOST_SECTIONS, MOST_SLOTS, SIGNALS, Tallies, score_document
from searcher.terms import PHRASE, UNIT, WEIGHT

MOST_RESULTS = 1000

RESULT = np.dtype(
    [
        ("document", "i4"),
        ("section", "i4"),
        ("score", "f8"),
        ("crowding", "f8"),  # what the score lost to earlier results from its host
        ("signals", "f8", len(SIGNALS)),
    ]
)

_GROUP = 10  # results are settled in tens, and sorted within each
_DRAWN_FIRST, _DRAWN_PER_RESULT = 64, 16  # the most candidates drawn to settle a result
_POOL = _DRAWN_FIRST + _DRAWN_PER_RESULT * MOST_RESULTS
_COUNTED = 100  # a query with phrases counts its matches at least this far
_TYPICAL_WEIGHT = 8.0 * UNIT
_UNCROWDED, _MOST_CROWDED = 2, 4
_NO_MASK = np.zeros(0, np.bool_)


class Ranked(NamedTuple):
    results: Array  # RESULT rows, valid until this thread's next query
    total: int
    exact: bool
    prior: float  # what the static rank was multiplied by


class _Scratch(threading.local):
    """Each thread's working memory, reused by all its queries."""

    def __init__(self, documents: int, hosts: int) -> None:
        self.tree = np.zeros(tree_size(documents), np.int32)
        self.marks = np.zeros(documents + hosts + 1, np.int32)
        self.hits = np.empty(1 << 16, np.int64)
        self.floats = np.empty(MOST_SECTIONS + 2 * MOST_SLOTS + MOST_TERMS + _POOL, np.float32)
        self.integers = np.empty(2 * MOST_TERMS + 1 + 2 * _POOL, np.int32)
        self.records = np.zeros(MOST_RESULTS + _POOL, RESULT)


class Ranker:
    def __init__(self, index: Index, ranking: Ranking) -> None:
        self._static = index.static
        self._scratch = _Scratch(len(index), len(index.hosts))
        self._tables = (
            index.lexicon.full,
            index.rows,
            index.copied,
            index.sections,
            index.section_offsets,
            hit_weights(ranking),
            make_tuning(ranking, index.mean_length),
        )

    def rank(self, plan: Plan, offset: int, limit: int) -> Ranked:
        s, end = self._scratch, offset + limit
        allowed = _NO_MASK if plan.allowed is None else plan.allowed
        static = self._static
        if plan.lift is not None:
            static = frozen(np.where(static < 0, static, static + plan.lift))
        while True:
            found, total, exact, prior = _rank(
                *self._tables,
                *(static, plan.terms, allowed, plan.suffices, plan.collapse, end),
                *(s.tree, s.marks, s.hits, s.floats, s.integers, s.records),
            )
            if found >= 0:
                return Ranked(s.records[offset : min(found, end)], total, exact, prior)
            s.hits = np.empty(4 * len(s.hits), np.int64)


@kernel
def _rank(
    barrels: Array,
    rows: Array,
    copied: Array,
    starts: Array,
    start_offsets: Array,
    weights: Array,
    tunings: Array,
    static: Array,
    terms: Array,
    allowed: Array,
    suffices: bool,
    collapse: bool,
    count: int,
    tree: Array,
    marks: Array,
    hits: Array,
    floats: Array,
    integers: Array,
    records: Array,
) -> tuple[int, int, bool, float]:
    """Fill the first `records` and return their number, or -1 if `hits` is too small."""
    tuning, scores = tunings[0], levels(tree)[0]
    tallies, bounds_of_pool = _split_floats(floats)
    bounds, cursors = integers[: MOST_TERMS + 1], integers[MOST_TERMS + 1 : 2 * MOST_TERMS + 1]
    pool_hosts, scored = integers[-2 * _POOL : -_POOL], integers[-_POOL:]
    results, pool = records[:MOST_RESULTS], records[MOST_RESULTS:]
    seen, shown = marks[: len(rows)], marks[len(rows) : -1]
    stamp = _next_stamp(marks)

    total_weight, with_phrases = 1.0, False
    for term in range(len(terms)):
        total_weight += terms[term, WEIGHT]
        with_phrases |= terms[term, PHRASE] > 0
    # Scores are shares of the query's weight, and the more a query says the less the prior does.
    prior = min((_TYPICAL_WEIGHT / total_weight) ** tuning.prior_decay, 2.0)
    conditions = add_terms(barrels, terms, total_weight, scores)
    add_condition(allowed, suffices, scores)
    total = build_tree(tree, static, prior, conditions + (len(allowed) > 0))
    if collapse:
        total -= count_repeats(scores, copied)

    wanted = (count + _GROUP - 1) // _GROUP * _GROUP
    settled = pooled = drawn = 0
    gain = 0.0  # the most that the second stage has added to the first
    document, estimate = take_best(tree)
    while settled < wanted or (with_phrases and drawn < _COUNTED and document >= 0):
        best, most = -1, -1.0
        for i in range(pooled if settled < wanted else 0):
            bound = bounds_of_pool[as_index(i)] + (0 if scored[as_index(i)] else gain)
            bound *= _kept(shown[as_index(pool_hosts[as_index(i)])], len(shown), tuning)
            if bound > most:
                best, most = i, bound
        may_draw = document >= 0 and drawn < _DRAWN_FIRST + _DRAWN_PER_RESULT * settled
        if may_draw and (drawn < tuning.least or estimate + gain > most):
            row = rows[document]
            group = row.original if collapse else document
            if seen[group] != stamp:
                if with_phrases and not decode(barrels, terms, document, row.language, hits, bounds):
                    return _finish(results, settled, rows, shown, -1), 0, False, prior
                if not with_phrases or has_phrases(terms, hits, bounds, cursors, -1):
                    seen[group] = stamp
                    pool[pooled].document, pool_hosts[pooled] = document, row.host
                    bounds_of_pool[pooled], scored[pooled] = estimate, False
                    pooled, drawn = pooled + 1, drawn + 1
            document, estimate = take_best(tree)
        elif best < 0:
            break
        elif not scored[best]:
            entry = pool[best]
            row = rows[entry.document]
            if not decode(barrels, terms, entry.document, row.language, hits, bounds):
                return _finish(results, settled, rows, shown, -1), 0, False, prior
            sections = starts[start_offsets[entry.document] : start_offsets[entry.document + 1]]
            entry.section = score_document(
                terms, total_weight, row, sections, hits, bounds, weights, tuning, tallies, entry.signals
            )  # fmt: skip
            entry.score = prior * static[entry.document]
            for signal in entry.signals:
                entry.score += signal
            gain = max(gain, (entry.score - bounds_of_pool[best]) * tuning.slack)
            bounds_of_pool[best], scored[best] = entry.score, True
        else:
            result, host = results[settled], pool_hosts[best]
            results[settled] = pool[best]
            result.crowding = result.score * (_kept(shown[host], len(shown), tuning) - 1)
            result.score += result.crowding
            shown[host] += 1
            _sort_into_group(results, settled, rows, pool, best)
            settled, pooled = settled + 1, pooled - 1
            pool[best], pool_hosts[best] = pool[pooled], pool_hosts[pooled]
            bounds_of_pool[best], scored[best] = bounds_of_pool[pooled], scored[pooled]
    exact = not with_phrases or document < 0
    return _finish(results, settled, rows, shown, settled), drawn if with_phrases else total, exact, prior


@inline
def _split_floats(floats: Array) -> tuple[Tallies, Array]:
    named, filled = MOST_SECTIONS, MOST_SECTIONS + MOST_SLOTS
    trusted = filled + MOST_SLOTS
    tallies = Tallies(
        floats[:named], floats[named:filled], floats[filled:trusted], floats[trusted:-_POOL]
    )
    return tallies, floats[-_POOL:]


@inline
def _next_stamp(marks: Array) -> int:
    """Marks that hold this query's stamp need no clearing for the next."""
    if marks[-1] == np.iinfo(np.int32).max:
        for i in range(len(marks)):
            marks[i] = 0
    marks[-1] += 1
    return as_int(marks[-1])


@inline
def _kept(shown: int, hosts: int, tuning: Tuning) -> float:
    """The share of its score that a page keeps after `shown` results from its host."""
    crowd = min(max(shown - _UNCROWDED + 1, 0), _MOST_CROWDED) * (hosts > 1)
    kept: float = 1 - tuning.crowding * crowd / _MOST_CROWDED
    return kept


@inline
def _sort_into_group(results: Array, at: int, rows: Array, spare: Array, free: int) -> None:
    while at % _GROUP and _is_before(results[at], results[at - 1], rows):
        spare[free] = results[at]
        results[at] = results[at - 1]
        results[at - 1] = spare[free]
        at -= 1


@inline
def _is_before(first: Any, second: Any, rows: Array) -> bool:
    """Ties go by the URL's checksum, which unlike the docID is the same in every build."""
    if first.score == second.score:
        return bool(rows[first.document].key < rows[second.document].key)
    return bool(first.score > second.score)


@inline
def _finish(results: Array, settled: int, rows: Array, shown: Array, answer: int) -> int:
    for i in range(settled):
        shown[rows[results[i].document].host] = 0
    return answer
