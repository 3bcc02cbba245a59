"""Runs both stages in one kernel call.

Candidates are drawn best first and scored from their hits. The best of them is settled as the next
result once no candidate yet to come is likely to beat it. Nothing depends on how many results were
asked for, so a result keeps its rank on whatever page it is shown.
"""

import threading
from typing import Any, NamedTuple

import numpy as np
from msgspec import Struct

from indexer.index import Index
from indexer.intrinsics import prefetch
from indexer.kernels import Array, as_int, inline, kernel
from indexer.options import Ranking
from indexer.weights import hit_weights, make_tuning
from searcher.candidates import SCALE, count_repeats, find_candidates, take_best, tree_size
from searcher.drawing import ASIDE_PER_RESULT, MOST_ASIDE, Queue, draw
from searcher.hitlists import COLUMNS, HitLists, begin, decode_ranked, locate
from searcher.matching import Plan
from searcher.phrases import has_phrases
from searcher.pool import (
    GROUP,
    RESULT,
    Pool,
    best_waiting,
    crowding_host,
    forget_hosts,
    is_before,
    settle,
    standing,
)
from searcher.signals import TALLIES, Tallies, score_document, split_tallies
from searcher.sites import Sites
from searcher.terms import MOST_TERMS, Query, is_named, weigh

MOST_RESULTS = 1000

_COUNTED = 128  # a query with phrases tests at least so many pages, to count its matches
_MOST_SCORED, _SCORED_PER_RESULT = 50, 3  # to settle the first result, and more for each after it
# Until so many hits have been read, a candidate that falls a little short is scored all the same.
_DOUBT, _DOUBT_LASTS = 0.03, 3000
_HITS_A_CANDIDATE = 20  # what finding its lists costs
_NO_MASK = np.zeros(0, np.bool_)
_NO_LIFT = np.zeros(0, np.float32)


class Ranked(Struct, gc=False):
    results: Array  # RESULT rows, valid until this thread's next query
    total: int
    exact: bool
    prior: float  # what the static rank was multiplied by


class _Scratch(threading.local):
    """Each thread's working memory, reused by all its queries."""

    def __init__(self, documents: int, hosts: int) -> None:
        self.arrays: list[Any] = [
            np.empty(1 << 16, np.int64),  # hits
            np.zeros(tree_size(documents), np.int32),
            np.empty((GROUP + MOST_ASIDE + ASIDE_PER_RESULT * MOST_RESULTS, 2), np.int64),
            np.empty((GROUP, MOST_TERMS, COLUMNS), np.int64),  # postings
            np.zeros(documents + hosts + 1, np.int32),  # marks
            np.empty((3, MOST_TERMS + 1), np.int32),  # counters
            np.empty(TALLIES, np.float32),
            np.zeros(_MOST_SCORED + (_SCORED_PER_RESULT + 1) * MOST_RESULTS, RESULT),
        ]


class Ranker:
    def __init__(self, index: Index, ranking: Ranking, static: Array, sites: Sites) -> None:
        self._scratch = _Scratch(len(index), len(index.hosts))
        self._tables: tuple[Any, ...] = (
            index.lexicon.full,
            index.lexicon.short,
            index.rows,
            static,
            sites.of_host,
            sites.runs,
            index.copied,
            index.sections,
            index.section_offsets,
            hit_weights(ranking),
            make_tuning(ranking, index.mean_length),
        )

    def rank(self, plan: Plan, offset: int, limit: int) -> Ranked:
        scratch, end = self._scratch.arrays, offset + limit
        mask = _NO_MASK if plan.allowed is None else plan.allowed
        lift = _NO_LIFT if plan.lift is None else plan.lift
        while True:
            asked: tuple[Any, ...] = (plan.terms, mask, plan.suffices, lift, plan.collapse, end)
            found, total, exact, prior = _rank(*self._tables, *scratch, *asked)
            if found >= 0:
                return Ranked(scratch[-1][offset : min(found, end)], total, exact, prior)
            scratch[0] = np.empty(4 * len(scratch[0]), np.int64)


class _Scoring(NamedTuple):
    """What a candidate's score is made from, besides its hits."""

    rows: Array
    static: Array
    sites: Array  # by host
    starts: Array  # of sections
    start_offsets: Array
    weights: Array
    tunings: Array
    tallies: Tallies
    lift: Array


# The arrays come singly because Numba takes several times longer to unpack a tuple of them.
@kernel
def _rank(
    full: Array,
    short: Array,
    rows: Array,
    static: Array,
    sites: Array,
    site_runs: Array,
    copied: Array,
    starts: Array,
    start_offsets: Array,
    weights: Array,
    tunings: Array,
    hits: Array,
    tree: Array,
    queued: Array,
    postings: Array,
    marks: Array,
    counters: Array,
    floats: Array,
    records: Array,
    terms: Array,
    allowed: Array,
    suffices: bool,
    lift: Array,
    collapse: bool,
    count: int,
) -> tuple[int, int, bool, float]:
    """Fill the first `records`. Their number is -1 if `hits` is too small."""
    tuning, tallies = tunings[0], split_tallies(floats)
    scoring = _Scoring(rows, static, sites, starts, start_offsets, weights, tunings, tallies, lift)
    pool = Pool(records[:MOST_RESULTS], records[MOST_RESULTS:], marks[len(rows) : -1])
    seen, stamp = marks[: len(rows)], _next_stamp(marks)
    query = weigh(terms)
    total = find_candidates(
        full, short, query, allowed, suffices, lift, site_runs, static, tuning, tree
    )
    total -= count_repeats(tree, copied) if collapse else 0

    queue = Queue(tree, queued[GROUP:], queued[:GROUP], rows, sites)
    wanted = (count + GROUP - 1) // GROUP * GROUP
    settled = waiting = aside = matched = tried = best = 0
    most = -1.0  # the best standing among those waiting
    work = 0  # in hits
    gain = 0.0  # the most by which a score has passed its estimate
    drawn = -1
    while settled < wanted or (query.has_phrases and tried < _COUNTED and drawn):
        slack = gain + _DOUBT * max(1 - work / _DOUBT_LASTS, 0.0)
        bar = most if matched >= GROUP and settled < wanted else -1.0
        room = _MOST_SCORED + _SCORED_PER_RESULT * settled - matched if bar >= 0 else GROUP
        drawn, aside = draw(queue, aside, settled, room, bar, slack, query, pool, tuning)
        if drawn == 0 and settled < wanted:
            if not waiting:
                break
            settle(pool, settled, waiting, best, most)
            settled, waiting, drawn = settled + 1, waiting - 1, -1
            best, most = best_waiting(pool, waiting, tuning)
        for turn in range(drawn):
            _expect(queue.batch[turn, 0], full, terms, scoring, postings[turn])
        for turn in range(drawn):
            document, estimate = queue.batch[turn, 0], queue.batch[turn, 1] / SCALE
            group = rows[document].original if collapse else document
            if seen[group] == stamp:
                continue
            lists = HitLists(hits, counters[0], counters[1], counters[2], postings[turn])
            if not begin(terms, lists):
                forget_hosts(pool, settled)
                return -1, 0, False, 0.0
            tried += 1
            if query.has_phrases and not has_phrases(full, terms, lists, -1):
                continue
            seen[group], matched = stamp, matched + 1
            if settled < wanted:
                decode_ranked(full, terms, lists)
                work += as_int(lists.ends[-1]) + _HITS_A_CANDIDATE
                entry = pool.waiting[waiting]
                _score(document, query, scoring, lists, entry)
                gain = max(gain, entry.score - estimate)
                score = standing(pool, entry, tuning)
                if is_before(score, entry.key, most, pool.waiting[best].key):
                    best, most = waiting, score
                waiting += 1
    forget_hosts(pool, settled)
    if query.has_phrases:
        return settled, matched, aside == 0 and take_best(tree, 0)[0] < 0, query.prior
    return settled, total, True, query.prior


@inline
def _expect(
    document: int, barrels: Array, terms: Array, scoring: _Scoring, postings: Array
) -> None:
    """Done for a whole batch before any is scored, so that the waits for memory overlap."""
    first, last = scoring.start_offsets[document : document + 2]
    for ahead in range(0, 64, 16):
        prefetch(scoring.starts, min(first + ahead, last))
    locate(barrels, terms, document, scoring.rows[document].language, postings)


@inline
def _score(document: int, query: Query, scoring: _Scoring, lists: HitLists, entry: Any) -> None:
    rows, static, sites, starts, offsets, weights, tunings, tallies, lift = scoring
    row = rows[document]
    named = is_named(query, sites[row.host])
    entry.document, entry.key, entry.host = document, row.key, crowding_host(query, sites, row.host)
    sections = starts[offsets[document] : offsets[document + 1]]
    score_document(query, named, row, sections, lists, weights, tunings[0], tallies, entry)
    entry.score += query.prior * static[document] + (lift[document] if len(lift) else 0)


@inline
def _next_stamp(marks: Array) -> int:
    """Marks that hold this query's stamp need no clearing for the next."""
    if marks[-1] == np.iinfo(np.int32).max:
        for i in range(len(marks)):
            marks[i] = 0
    marks[-1] += 1
    return as_int(marks[-1])
