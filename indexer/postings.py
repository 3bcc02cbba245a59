"""A term's list in an inverted barrel: its documents in blocks of 128, and their hits apart.

    varint(documents)
    if there are several blocks, for each:  first docID it may hold u32 | offset u32 | its hits' u32
    per block:  widths | a byte of impact each | steps between docIDs | sizes of the hit lists
    per block:  the hit lists

`widths` has the bytes of a step in its low half, and those of a size in its high half. Offsets
count from the start of the list. A size of 0 repeats the hit list before, as the words of menus do.

A block that holds at least half of the docIDs that it spans is *dense*: its steps have the width 0,
the next byte is its span less one, and each docID has a slot, with an impact of 0 if it is absent.

Documents 3, 10 and 12, with impacts 200, 90 and 90, and one plain hit each, at 5, 9 and 9:

    03   11   C8 5A 5A   03 07 02   01 01 00   14 24
"""

from typing import NamedTuple

from indexer.integers import byte_at, read_fixed, read_varint, width_of, write_fixed, write_varint
from indexer.intrinsics import choose, prefetch
from indexer.kernels import Array, as_index, as_int, inline
from indexer.lanes import LANES, find_sum, sum_first
from indexer.ragged import copy, copy_over

BLOCK = LANES
_ENTRY = 12
_AHEAD = 384  # bytes, about a block
# What a list takes beyond its hits, at most.
MOST_BYTES_A_POSTING, MOST_BYTES_A_LIST = 11, 20


class Postings(NamedTuple):
    """One list before it is written. A hit list is two ranges of a buffer: anchors, then page."""

    documents: Array
    impacts: Array  # never 0
    anchor_starts: Array
    anchor_ends: Array
    page_starts: Array
    page_ends: Array


class Gains(NamedTuple):
    """What a posting adds to its document's score."""

    per_impact: int
    if_odd: int
    always: int


class _Block(NamedTuple):
    """Offsets in the barrel, after the first docID that it may hold and its number of slots."""

    base: int
    slots: int
    step_width: int
    size_width: int
    impacts: int
    steps: int
    sizes: int
    end: int


@inline
def write_list(barrel: Array, start: int, postings: Postings, count: int, hits: Array) -> int:
    table = at = write_varint(barrel, start, count)
    if count > BLOCK:
        at += _blocks_in(count) * _ENTRY
    for first in range(0, count, BLOCK):
        base = as_int(postings.documents[first - 1]) + 1 if first else 0
        if count > BLOCK:
            entry = write_fixed(barrel, table + first // BLOCK * _ENTRY, 4, base)
            write_fixed(barrel, entry, 4, at - start)
        at = _write_block(barrel, at, postings, first, min(first + BLOCK, count), base)
    for first in range(0, count, BLOCK):
        if count > BLOCK:
            write_fixed(barrel, table + first // BLOCK * _ENTRY + 8, 4, at - start)
        block = _open_block(barrel, start, first // BLOCK)
        at = _write_hit_lists(barrel, at, block, postings, first, min(first + BLOCK, count), hits)
    return at


@inline
def _write_block(
    barrel: Array, at: int, postings: Postings, first: int, end: int, base: int
) -> int:
    """All but the sizes, which are left 0."""
    documents = postings.documents
    steps, sizes, before = 0, 0, base
    for i in range(first, end):
        steps |= documents[as_index(i)] - before
        sizes |= _size(postings, as_index(i))
        before = documents[as_index(i)]
    span, size_width = before + 1 - base, width_of(sizes)
    if span <= 2 * (end - first):
        barrel[at], barrel[at + 1] = size_width << 4, span - 1
        _clear(barrel, at + 2, span)
        for i in range(first, end):
            barrel[as_index(at + 2 + documents[as_index(i)] - base)] = postings.impacts[as_index(i)]
        return _clear(barrel, at + 2 + span, span * size_width)
    step_width = width_of(steps)
    barrel[at] = size_width << 4 | step_width
    at = copy(postings.impacts, first, barrel, at + 1, end - first)
    for i in range(first, end):
        at = write_fixed(barrel, at, step_width, documents[as_index(i)] - base)
        base = documents[as_index(i)]
    return _clear(barrel, at, (end - first) * size_width)


@inline
def _write_hit_lists(
    barrel: Array, at: int, block: _Block, postings: Postings, first: int, end: int, hits: Array
) -> int:
    before = 0  # the size of the last list written
    for i in range(first, end):
        anchors, page, size = postings.anchor_starts[i], postings.page_starts[i], _size(postings, i)
        middle = copy_over(hits, anchors, barrel, at, postings.anchor_ends[i] - anchors)
        copy_over(hits, page, barrel, middle, postings.page_ends[i] - page)
        if size != before or not _is_repeat(barrel, at, size):
            slot = i - first if block.step_width else postings.documents[i] - block.base
            write_fixed(barrel, block.sizes + slot * block.size_width, block.size_width, size)
            at, before = at + size, size
    return at


@inline
def _size(postings: Postings, i: int) -> int:
    anchors: int = postings.anchor_ends[i] - postings.anchor_starts[i]
    page: int = postings.page_ends[i] - postings.page_starts[i]
    return anchors + page


@inline
def _clear(barrel: Array, at: int, count: int) -> int:
    for i in range(count):
        barrel[as_index(at + i)] = 0
    return at + count


@inline
def _is_repeat(barrel: Array, at: int, size: int) -> bool:
    same = 0
    while same < size and byte_at(barrel, at + same) == byte_at(barrel, at + same - size):
        same += 1
    return same == size


@inline
def _blocks_in(count: int) -> int:
    return (count + BLOCK - 1) // BLOCK


@inline
def count_of(barrel: Array, start: int) -> int:
    return read_varint(barrel, start)[0]


@inline
def _open_block(barrel: Array, start: int, number: int) -> _Block:
    slots, at = read_varint(barrel, start)
    base = 0
    if slots > BLOCK:
        entry, slots = at + number * _ENTRY, min(BLOCK, slots - number * BLOCK)
        base, at = read_fixed(barrel, entry, 4), start + read_fixed(barrel, entry + 4, 4)
    step_width, size_width = byte_at(barrel, at) & 0xF, byte_at(barrel, at) >> 4
    slots = slots if step_width else byte_at(barrel, at + 1) + 1
    impacts = at + 1 + (step_width == 0)
    sizes = impacts + slots * (1 + step_width)
    end = sizes + slots * size_width
    return _Block(base, slots, step_width, size_width, impacts, impacts + slots, sizes, end)


@inline
def add_impacts(barrel: Array, start: int, gains: Gains, scores: Array) -> None:
    """Add to the score of each document in the list."""
    for number in range(_blocks_in(count_of(barrel, start))):
        block = _open_block(barrel, start, number)
        for ahead in range(_AHEAD, 2 * _AHEAD, 64):
            prefetch(barrel, block.end + ahead)
        # A constant width makes each of these a loop without a branch, and the first a vector one.
        if block.step_width == 0:
            _add_block(barrel, block, 0, gains, scores)
        elif block.step_width == 1:
            _add_block(barrel, block, 1, gains, scores)
        elif block.step_width == 2:
            _add_block(barrel, block, 2, gains, scores)
        else:
            _add_block(barrel, block, 4, gains, scores)


@inline
def _add_block(barrel: Array, block: _Block, width: int, gains: Gains, scores: Array) -> None:
    document = block.base - (width == 0)
    for i in range(block.slots):
        document += read_fixed(barrel, block.steps + i * width, width) if width else 1
        impact = byte_at(barrel, block.impacts + i)
        gain = gains.per_impact * impact + (gains.if_odd & -(impact & 1))
        scores[as_index(document)] += gain + (gains.always if width or impact else 0)


@inline
def find_posting(barrel: Array, start: int, wanted: int) -> tuple[int, int, int]:
    """A document's impact and the range of its hit list; all 0 if it is not in the list."""
    count, table = read_varint(barrel, start)
    number, span = 0, _blocks_in(count)
    while span > 1:
        half = span >> 1
        base = read_fixed(barrel, table + (number + half) * _ENTRY, 4)
        number, span = choose(base <= wanted, number + half, number), span - half
    block = _open_block(barrel, start, number)
    slot = wanted - block.base
    if block.step_width == 1:
        slot = find_sum(barrel, block.steps, 1, slot)
    elif block.step_width == 2:
        slot = find_sum(barrel, block.steps, 2, slot)
    elif block.step_width == 4:
        slot = find_sum(barrel, block.steps, 4, slot)
    impact = byte_at(barrel, block.impacts + slot) if slot < block.slots else 0
    if impact == 0:
        return 0, 0, 0
    end = start + read_fixed(barrel, table + number * _ENTRY + 8, 4) if count > BLOCK else block.end
    for first in range(0, slot + 1, LANES):
        at, counted = block.sizes + first * block.size_width, min(slot + 1 - first, LANES)
        if block.size_width == 1:
            end += sum_first(barrel, at, 1, counted)
        elif block.size_width == 2:
            end += sum_first(barrel, at, 2, counted)
        else:
            end += sum_first(barrel, at, 4, counted)
    size = 0
    while size == 0:
        size = read_fixed(barrel, block.sizes + slot * block.size_width, block.size_width)
        slot -= 1
    return impact, end - size, end
