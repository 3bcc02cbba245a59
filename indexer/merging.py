"""Joins each term's runs of hits into its full and its short list, and works out the impacts."""

from typing import Any, NamedTuple, TypeAlias

import numpy as np

from indexer.arrayfile import ArrayFile
from indexer.hits import PLAIN_HIT, is_fancy, read_hit, read_text_hit
from indexer.integers import read_varint
from indexer.intrinsics import prefetch
from indexer.kernels import Array, as_index, as_int, inline, kernel
from indexer.options import Ranking
from indexer.postings import MOST_BYTES_A_LIST, MOST_BYTES_A_POSTING, Postings, write_list
from indexer.ragged import Ragged
from indexer.scratch import scratch
from indexer.weights import (
    NO_HITS,
    Sums,
    Tuning,
    add_hit,
    hit_weights,
    impact_of,
    make_tuning,
    promise_of,
)

_WAITING = 256  # postings whose impacts are worked out together

_Pair: TypeAlias = tuple[int, int]


class Runs(NamedTuple):
    """Each term's hits in each source, in order of term, with the anchors before the pages."""

    keys: Array
    starts: Array
    ends: Array
    firsts: Array
    are_anchors: Array


class _Anchored(NamedTuple):
    """The documents that one term's anchors point at."""

    documents: Array
    starts: Array
    ends: Array
    sums: Array


class _Lists(NamedTuple):
    """One term's lists as they grow, and what their impacts depend on."""

    full: Postings
    short: Postings
    waiting: Array  # rows of _WAITING: each of the latest postings' sums, lengths and beliefs
    lengths: Array
    beliefs: Array


class _Barrels(NamedTuple):
    keys: Array
    full: Array
    full_ends: Array
    short: Array
    short_ends: Array


def merge(
    hits: Array, runs: Runs, plan: ArrayFile, beliefs: Array, ranking: Ranking
) -> tuple[Array, Ragged, Ragged]:
    """The keys of the terms that some document has, their full lists and their short ones."""
    count, keys = len(plan["lengths"]), runs.keys
    # A forward posting takes three bytes or more. Untouched room costs no memory.
    room = len(hits) * (3 + MOST_BYTES_A_POSTING) // 3 + len(keys) * MOST_BYTES_A_LIST
    ends = np.zeros((2, len(keys) + 1), np.int64)
    out = _Barrels(
        np.empty_like(keys),
        scratch("hits", room, np.uint8),
        ends[0],
        scratch("lists", room, np.uint8),
        ends[1],
    )
    offset = np.int32 if len(hits) < 1 << 31 else np.int64
    terms = _merge(
        hits,
        runs,
        plan["record_ids"],
        hit_weights(ranking),
        make_tuning(ranking, plan.notes["mean_length"]),
        _Anchored._make([*np.empty((3, count + 1), offset), np.empty((count, len(NO_HITS)), "f4")]),
        _Lists(
            Postings(*np.empty((6, count), offset)),
            Postings(*np.empty((6, count), offset)),
            np.empty((len(NO_HITS) + 2) * _WAITING, np.float32),
            plan["lengths"],
            beliefs,
        ),
        out,
    )
    full, short = ends[:, : terms + 1]
    return (
        out.keys[:terms],
        Ragged(out.full[: full[-1]], full),
        Ragged(out.short[: short[-1]], short),
    )


@kernel
def _merge(
    hits: Array,
    runs: Runs,
    record_ids: Array,
    weights: Array,
    tunings: Array,
    anchored: _Anchored,
    lists: _Lists,
    out: _Barrels,
) -> int:
    tuning, lengths = tunings[0], lists.lengths
    terms = run = 0
    while run < len(runs.keys):
        key = runs.keys[run]
        anchors, credited, counts = 0, 0, (0, 0)
        while run < len(runs.keys) and runs.keys[run] == key and runs.are_anchors[run]:
            at, document = runs.starts[run], runs.firsts[run]
            while at < runs.ends[run]:
                document, start, _, at, sums = _read_posting(hits, at, document, weights)
                anchored.documents[anchors] = document
                anchored.starts[anchors], anchored.ends[anchors] = start, at
                for column in range(len(sums)):
                    anchored.sums[anchors, column] = sums[column]
                anchors += 1
            run += 1

        anchored.documents[anchors] = len(lengths)  # after every document

        while run < len(runs.keys) and runs.keys[run] == key:
            at, end, record = runs.starts[run], runs.ends[run], runs.firsts[run]
            run += 1
            prefetch(hits, runs.starts[min(run + 4, len(runs.starts) - 1)])
            while at < end:
                record, start, fancy_end, at, sums = _read_posting(hits, at, record, weights)
                document = record_ids[as_index(record)]
                if document < 0:
                    continue
                anchor = 0, 0
                if anchored.documents[as_index(credited)] <= document:
                    credited, counts = _add_unwritten(
                        lists, counts, anchored, credited, document, tuning
                    )
                    if anchored.documents[credited] == document:
                        sums = _add_row(sums, anchored.sums, credited)
                        anchor = as_int(anchored.starts[credited]), as_int(anchored.ends[credited])
                        credited += 1
                counts = _add(lists, counts, document, sums, anchor, (start, fancy_end, at), tuning)
        _, (in_full, in_short) = _add_unwritten(
            lists, counts, anchored, credited, len(lengths), tuning
        )

        if in_full:
            _set_impacts(lists, in_full & -_WAITING, in_full, tuning)
            out.keys[terms] = key
            for postings, count, barrel, ends in (
                (lists.full, in_full, out.full, out.full_ends),
                (lists.short, in_short, out.short, out.short_ends),
            ):
                at = ends[terms]
                ends[terms + 1] = write_list(barrel, at, postings, count, hits) if count else at
            terms += 1
    return terms


@inline
def _read_posting(
    hits: Array, at: int, page: int, weights: Array
) -> tuple[int, int, int, int, Sums]:
    """The page; where its hits start, its fancy hits end, and all end; and their sums."""
    step, at = read_varint(hits, at)
    count, start = read_varint(hits, at)
    at = fancy_end = start
    position, traits, sums = 0, PLAIN_HIT, NO_HITS
    while True:
        at, position, traits = read_hit(hits, at, position, traits)
        sums, count = add_hit(sums, weights, traits, np.float32(1)), count - 1
        if not is_fancy(traits):
            break
        fancy_end = at
        if not count:
            break
    for _ in range(count):
        at, position, traits = read_text_hit(hits, at, position, traits)
        sums = add_hit(sums, weights, traits, np.float32(1))
    return page + step, start, fancy_end, at, sums


@inline
def _add_unwritten(
    lists: _Lists, counts: _Pair, anchored: _Anchored, credited: int, before: int, tuning: Tuning
) -> tuple[int, _Pair]:
    """Add the documents up to `before` that have the term in their anchors alone."""
    while anchored.documents[credited] < before:
        sums = _add_row(NO_HITS, anchored.sums, credited)
        anchor = as_int(anchored.starts[credited]), as_int(anchored.ends[credited])
        counts = _add(lists, counts, anchored.documents[credited], sums, anchor, (0, 0, 0), tuning)
        credited += 1
    return credited, counts


@inline
def _add(
    lists: _Lists,
    counts: _Pair,
    document: int,
    sums: Sums,
    anchor: _Pair,
    page: tuple[int, int, int],
    tuning: Tuning,
) -> _Pair:
    """`counts` has the postings in the full and the short list, before and after."""
    (in_full, in_short), (start, fancy_end, end) = counts, page
    if anchor[1] > anchor[0] or fancy_end > start:
        lists.short.impacts[as_index(in_short)] = promise_of(
            sums, lists.beliefs[as_index(document)]
        )
        in_short = _append(lists.short, in_short, document, anchor, start, fancy_end)
    for row, value in enumerate(sums):
        lists.waiting[as_index(row * _WAITING + (in_full & _WAITING - 1))] = value
    in_full = _append(lists.full, in_full, document, anchor, start, end)
    if in_full & _WAITING - 1 == 0:
        _set_impacts(lists, in_full - _WAITING, in_full, tuning)
    return in_full, in_short


@inline
def _set_impacts(lists: _Lists, first: int, end: int, tuning: Tuning) -> None:
    """In loops of their own, the cache misses overlap and the divisions are vector steps."""
    for i in range(end - first):
        document = as_index(lists.full.documents[as_index(first + i)])
        lists.waiting[as_index(6 * _WAITING + i)] = lists.lengths[document]
        lists.waiting[as_index(7 * _WAITING + i)] = lists.beliefs[document]
    for i in range(end - first):
        sums = (
            _at(lists, 0, i),
            _at(lists, 1, i),
            _at(lists, 2, i),
            _at(lists, 3, i),
            _at(lists, 4, i),
            _at(lists, 5, i),
        )
        impact = impact_of(sums, as_int(_at(lists, 6, i)), _at(lists, 7, i), tuning)
        lists.full.impacts[as_index(first + i)] = impact


@inline
def _at(lists: _Lists, row: int, column: int) -> Any:
    return lists.waiting[as_index(row * _WAITING + column)]


@inline
def _add_row(sums: Sums, rows: Array, row: int) -> Sums:
    return (
        sums[0] + rows[row, 0],
        sums[1] + rows[row, 1],
        sums[2] + rows[row, 2],
        sums[3] + rows[row, 3],
        sums[4] + rows[row, 4],
        max(sums[5], rows[row, 5]),
    )


@inline
def _append(
    postings: Postings,
    count: int,
    document: int,
    anchor: tuple[int, int],
    start: int,
    end: int,
) -> int:
    i = as_index(count)
    postings.documents[i] = document
    postings.anchor_starts[i], postings.anchor_ends[i] = anchor
    postings.page_starts[i], postings.page_ends[i] = start, end
    return count + 1
