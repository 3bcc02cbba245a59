"""The reduce step: one barrel's share of all forward barrels into short and full inverted ones."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple, TypeAlias

import numpy as np

from indexer.arrayfile import ArrayFile, ArrayWriter
from indexer.documents import locate
from indexer.hashing import number_keys, quick_keys, sort_keys
from indexer.hits import PADDING, PLAIN_HIT, is_fancy, read_hit
from indexer.integers import read_varint
from indexer.kernels import Array, as_index, inline, kernel
from indexer.options import Ranking
from indexer.postings import MOST_BYTES_A_LIST, MOST_BYTES_A_POSTING, Postings, write_list
from indexer.ragged import Ragged
from indexer.scratch import scratch
from indexer.weights import NO_HITS, Sums, add_hit, hit_weights, impact_of, make_tuning, promise_of

_KEY_BITS = 16  # of a term's key, those that choose its barrel

_Share: TypeAlias = tuple[ArrayFile, int, int]


class Source(NamedTuple):
    """A file of forward barrels, whose page `i` is the record `first + i`, or that docID."""

    path: Path
    first: int
    is_anchors: bool


class _Runs(NamedTuple):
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


class _Barrels(NamedTuple):
    keys: Array
    full: Array
    full_ends: Array
    short: Array
    short_ends: Array


def sort_barrel(
    sources: Sequence[Source],
    plan: Path,
    ranks: Path,
    ranking: Ranking,
    barrel: int,
    barrels: int,
    path: Path,
) -> None:
    """`sources` has the anchors first, and each kind in order of docID."""
    files = [ArrayFile(source.path, trusted=True) for source in sources]
    shares = [_share(file, barrel, barrels) for file in files]
    parts = [Ragged.read(file, "barrels", start, end) for file, start, end in shares]
    hits = Ragged.join([*parts, Ragged.of([PADDING.tobytes()])])
    order, keys = sort_keys(np.concatenate([f["term_keys"][start:end] for f, start, end in shares]))
    owners = np.repeat(np.arange(len(files)), [end - start for _, start, end in shares])[order]
    _, firsts, are_anchors = zip(*sources, strict=True)
    runs = _Runs(
        keys,
        hits.offsets[order],
        hits.offsets[order + 1],
        np.array(firsts)[owners],
        np.array(are_anchors)[owners],
    )

    ids = ArrayFile(plan, trusted=True)
    count = len(ids["lengths"])
    # A forward posting takes three bytes or more. Untouched room costs no memory.
    room = len(hits.values) * (3 + MOST_BYTES_A_POSTING) // 3 + len(keys) * MOST_BYTES_A_LIST
    ends = np.zeros((2, len(keys) + 1), np.int64)
    out = _Barrels(
        np.empty_like(keys),
        scratch("hits", room, np.uint8),
        ends[0],
        scratch("lists", room, np.uint8),
        ends[1],
    )
    terms = _merge(
        hits.values,
        runs,
        ids["record_ids"],
        ids["lengths"],
        ArrayFile(ranks, trusted=True)["beliefs"],
        hit_weights(ranking),
        make_tuning(ranking, ids.notes["mean_length"]),
        _Anchored._make([*np.empty((3, count), np.int64), np.empty((count, len(NO_HITS)), "f4")]),
        Postings(*np.empty((6, count), np.int64)),
        Postings(*np.empty((6, count), np.int64)),
        out,
    )
    with ArrayWriter(path) as file:
        file.add(keys=out.keys[:terms])
        for name, lists, offsets in (("full", out.full, ends[0]), ("short", out.short, ends[1])):
            file.add(**Ragged(lists[: offsets[terms]], offsets[: terms + 1]).named(name))
        live = np.empty(len(keys), np.bool_)
        live[order] = locate(out.keys[:terms], keys) >= 0
        _merge_spellings(shares, live, file)


def _share(file: ArrayFile, barrel: int, barrels: int) -> _Share:
    """The range of a file's sorted keys that a barrel holds."""
    keys = file["term_keys"]
    bounds = [(number << _KEY_BITS) // barrels << 64 - _KEY_BITS for number in (barrel, barrel + 1)]
    start, end = (len(keys) if b >> 64 else int(keys.searchsorted(np.uint64(b))) for b in bounds)
    return file, start, end


def _merge_spellings(shares: Sequence[_Share], live: Array, out: ArrayWriter) -> None:
    """`live` says of each term in each share whether any document has it."""
    lines, counts = (
        Ragged.join(Ragged.read(file, name, start, end) for file, start, end in shares)
        for name in ("spellings", "spelling_counts")
    )
    words, kept = Ragged.of_lines(lines.values), np.flatnonzero(live.repeat(counts.lengths))
    unique, ranks = number_keys(quick_keys(words)[kept])
    totals = np.bincount(ranks, counts.values[kept], len(unique)).clip(max=0xFFFFFFFF)
    out.add(spelling_counts=totals.astype(np.uint32), **words.take(kept[unique]).named("spellings"))


@kernel
def _merge(
    hits: Array,
    runs: _Runs,
    record_ids: Array,
    lengths: Array,
    beliefs: Array,
    weights: Array,
    tunings: Array,
    anchored: _Anchored,
    full: Postings,
    short: Postings,
    out: _Barrels,
) -> int:
    tuning = tunings[0]
    terms = run = 0
    while run < len(runs.keys):
        key = runs.keys[run]
        anchors = credited = in_full = in_short = 0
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

        at = end = record = start = fancy_end = 0
        document, sums = -1, NO_HITS
        while True:
            # Read on to the next page that is a document; -1 when there is none left.
            while document < 0:
                if at == end:
                    if run == len(runs.keys) or runs.keys[run] != key:
                        break
                    at, end, record = runs.starts[run], runs.ends[run], runs.firsts[run]
                    run += 1
                    continue  # A term that only ever was a part in a menu has no hits.
                record, start, fancy_end, at, sums = _read_posting(hits, at, record, weights)
                document = record_ids[as_index(record)]
            target = anchored.documents[as_index(credited)] if credited < anchors else -1
            if document < 0 and target < 0:
                break
            this = document if target < 0 or 0 <= document <= target else target
            total, page, anchor = NO_HITS, (0, 0, 0), (0, 0)
            if document == this:
                total, page, document = sums, (start, fancy_end, at), -1
            if target == this:
                total = _add_row(total, anchored.sums, credited)
                anchor = anchored.starts[credited], anchored.ends[credited]
                credited += 1
            impact = impact_of(total, lengths[as_index(this)], beliefs[as_index(this)], tuning)
            in_full = _append(full, in_full, this, impact, anchor, page[0], page[2])
            if target == this or page[1] > page[0]:
                impact = promise_of(total, beliefs[as_index(this)])
                in_short = _append(short, in_short, this, impact, anchor, page[0], page[1])

        if in_full:
            out.keys[terms] = key
            for postings, count, lists, ends in (
                (full, in_full, out.full, out.full_ends),
                (short, in_short, out.short, out.short_ends),
            ):
                at = ends[terms]
                ends[terms + 1] = write_list(lists, at, postings, count, hits) if count else at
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
    for _ in range(count):
        at, position, traits = read_hit(hits, at, position, traits)
        sums = add_hit(sums, weights, traits, np.float32(1))
        fancy_end = at if is_fancy(traits) else fancy_end
    return page + step, start, fancy_end, at, sums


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
    impact: int,
    anchor: tuple[int, int],
    start: int,
    end: int,
) -> int:
    i = as_index(count)
    postings.documents[i], postings.impacts[i] = document, impact
    postings.anchor_starts[i], postings.anchor_ends[i] = anchor
    postings.page_starts[i], postings.page_ends[i] = start, end
    return count + 1
