"""A term's list in an inverted barrel: its documents in blocks of 128, and their hits apart.

    varint(documents)
    if there are several blocks, for each:  docID before it u32 | its offset u32 | its hits' u32
    per block:  width | impacts, a byte each | steps between docIDs, `width` bytes each
    per block:  width | sizes of the hit lists, `width` bytes each | the hit lists

Offsets count from the start of the list, and the first step from docID 0. Documents 3 and 10, with
impacts 200 and 90 and one plain hit each, at positions 5 and 9:

    02   01 C8 5A 03 07   01 01 01 0A 12
"""

from typing import NamedTuple

from indexer.integers import byte_at, read_fixed, read_varint, width_of, write_fixed, write_varint
from indexer.kernels import Array, as_index, inline
from indexer.prefetch import prefetch
from indexer.ragged import copy

BLOCK = 128
_ENTRY = 12
_STRIDE = 16
# What a list takes beyond its hits, at most.
MOST_BYTES_A_POSTING, MOST_BYTES_A_LIST = 10, 20


class Postings(NamedTuple):
    """One list before it is written. A hit list is two ranges of a buffer: anchors, then page."""

    documents: Array
    impacts: Array
    anchor_starts: Array
    anchor_ends: Array
    page_starts: Array
    page_ends: Array


@inline
def write_list(barrel: Array, start: int, postings: Postings, count: int, hits: Array) -> int:
    documents = postings.documents
    table = at = write_varint(barrel, start, count)
    if count > BLOCK:
        at += blocks_in(count) * _ENTRY
    before = 0
    for first in range(0, count, BLOCK):
        last = min(first + BLOCK, count)
        if count > BLOCK:
            entry = write_fixed(barrel, table + first // BLOCK * _ENTRY, 4, before)
            write_fixed(barrel, entry, 4, at - start)
        widest = documents[first] - before
        for i in range(first + 1, last):
            widest |= documents[as_index(i)] - documents[as_index(i - 1)]
        barrel[at] = width = width_of(widest)
        at = copy(postings.impacts, first, barrel, at + 1, last - first)
        for i in range(first, last):
            at = write_fixed(barrel, at, width, documents[as_index(i)] - before)
            before = documents[as_index(i)]
    for first in range(0, count, BLOCK):
        last = min(first + BLOCK, count)
        if count > BLOCK:
            write_fixed(barrel, table + first // BLOCK * _ENTRY + 8, 4, at - start)
        widest = 0
        for i in range(first, last):
            widest |= _size(postings, as_index(i))
        barrel[at] = width = width_of(widest)
        at += 1
        for i in range(first, last):
            at = write_fixed(barrel, at, width, _size(postings, as_index(i)))
        for i in range(first, last):
            anchors, page = postings.anchor_starts[i], postings.page_starts[i]
            at = copy(hits, anchors, barrel, at, postings.anchor_ends[i] - anchors)
            at = copy(hits, page, barrel, at, postings.page_ends[i] - page)
    return at


@inline
def _size(postings: Postings, i: int) -> int:
    anchors: int = postings.anchor_ends[i] - postings.anchor_starts[i]
    page: int = postings.page_ends[i] - postings.page_starts[i]
    return anchors + page


@inline
def blocks_in(count: int) -> int:
    return (count + BLOCK - 1) // BLOCK


@inline
def count_of(barrel: Array, start: int) -> int:
    return read_varint(barrel, start)[0]


@inline
def open_block(barrel: Array, start: int, block: int) -> tuple[int, int, int, int]:
    """The docID before a block, its number of documents, its offset, and that of its hits."""
    count, table = read_varint(barrel, start)
    if count <= BLOCK:
        return 0, count, table, table + 1 + count * (1 + byte_at(barrel, table))
    entry = table + block * _ENTRY
    return (
        read_fixed(barrel, entry, 4),
        min(BLOCK, count - block * BLOCK),
        start + read_fixed(barrel, entry + 4, 4),
        start + read_fixed(barrel, entry + 8, 4),
    )


@inline
def add_impacts(barrel: Array, start: int, weight: int, bonus: int, scores: Array) -> None:
    """Add `weight * impact + bonus` to the score of each document in the list."""
    for block in range(blocks_in(count_of(barrel, start))):
        document, count, at, _ = open_block(barrel, start, block)
        width = byte_at(barrel, at)
        # A constant width makes each of these a loop without a branch.
        if width == 1:
            _add_block(barrel, at + 1, count, 1, document, weight, bonus, scores)
        elif width == 2:
            _add_block(barrel, at + 1, count, 2, document, weight, bonus, scores)
        else:
            _add_block(barrel, at + 1, count, 4, document, weight, bonus, scores)


@inline
def _add_block(
    barrel: Array,
    at: int,
    count: int,
    width: int,
    document: int,
    weight: int,
    bonus: int,
    scores: Array,
) -> None:
    for i in range(count):
        document += read_fixed(barrel, at + count + i * width, width)
        scores[as_index(document)] += weight * byte_at(barrel, at + i) + bonus


@inline
def read_documents(barrel: Array, start: int, documents: Array, at: int) -> int:
    """Append the list's docIDs to `documents`."""
    for block in range(blocks_in(count_of(barrel, start))):
        document, count, offset, _ = open_block(barrel, start, block)
        width = byte_at(barrel, offset)
        for i in range(count):
            document += read_fixed(barrel, offset + 1 + count + i * width, width)
            documents[as_index(at + i)] = document
        at += count
    return at


@inline
def _block_of(barrel: Array, start: int, wanted: int) -> int:
    count, table = read_varint(barrel, start)
    block, span = 0, blocks_in(count)
    while span > 1:
        half = span >> 1
        block += half * (read_fixed(barrel, table + (block + half) * _ENTRY, 4) < wanted)
        span -= half
    return block


@inline
def expect_document(barrel: Array, start: int, wanted: int) -> None:
    """Start loading what `find_hits` will read first."""
    _, count, at, hits = open_block(barrel, start, _block_of(barrel, start, wanted))
    for offset in (at, at + count, at + count + 64, at + 2 * count, hits, hits + 64, hits + 128):
        prefetch(barrel, offset)


@inline
def find_hits(barrel: Array, start: int, wanted: int) -> tuple[int, int]:
    """The range of a document's hit list; empty if the document is not in the list."""
    document, count, at, hits = open_block(barrel, start, _block_of(barrel, start, wanted))
    width, steps = byte_at(barrel, at), at + 1 + count
    rank = 0
    while rank + _STRIDE < count:
        further = document + _sum(barrel, steps + rank * width, width, _STRIDE)
        if further >= wanted:
            break
        document, rank = further, rank + _STRIDE
    while rank < count:
        document += read_fixed(barrel, steps + rank * width, width)
        if document >= wanted:
            break
        rank += 1
    if document != wanted:
        return 0, 0
    width, sizes = byte_at(barrel, hits), hits + 1
    first = sizes + count * width
    for i in range(0, rank - rank % _STRIDE, _STRIDE):
        first += _sum(barrel, sizes + i * width, width, _STRIDE)
    for i in range(rank - rank % _STRIDE, rank):
        first += read_fixed(barrel, sizes + i * width, width)
    return first, first + read_fixed(barrel, sizes + rank * width, width)


@inline
def _sum(barrel: Array, at: int, width: int, count: int) -> int:
    """A constant width and count make each of these loops a few vector steps."""
    total = 0
    if width == 1:
        for i in range(count):
            total += read_fixed(barrel, at + i, 1)
    elif width == 2:
        for i in range(count):
            total += read_fixed(barrel, at + 2 * i, 2)
    else:
        for i in range(count):
            total += read_fixed(barrel, at + 4 * i, 4)
    return total
