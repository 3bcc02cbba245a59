"""64-bit keys for words and texts, and a table of them. Equal keys count as equal strings."""

import numpy as np

from indexer.intrinsics import load_word
from indexer.kernels import Array, Hash, as_hash, as_index, as_int, inline, kernel
from indexer.prefetch import prefetch
from indexer.ragged import Ragged, frozen

EMPTY_HASH = as_hash(0xCBF29CE484222325)
_AHEAD = 16  # keys whose slots are on their way from memory
_FIRST_BYTES = np.array([(1 << 8 * count) - 1 for count in range(8)] + [-1])


@inline
def mix(state: Hash) -> Hash:
    """Spread every bit over the whole key, which is never 0."""
    state = (state ^ state >> as_hash(32)) * as_hash(0x9E3779B97F4A7C15)
    return state ^ state >> as_hash(29) | as_hash(1)


@inline
def hash_range(text: Array, start: int, end: int) -> Hash:
    """FNV-1a."""
    state = EMPTY_HASH
    for at in range(start, end):
        state = (state ^ as_hash(text[as_index(at)])) * as_hash(0x100000001B3)
    return state


@inline
def quick_key(text: Array, start: int, end: int, seed: Hash) -> Hash:
    """A key for one task's own tables, of text with no NUL. It reads up to 16 bytes past `end`."""
    while True:
        for at in (start, start + 8):
            word = load_word(text, at) & _FIRST_BYTES[as_index(min(max(end - at, 0), 8))]
            seed = (seed ^ as_hash(word)) * as_hash(0x9FB21C651E98DF25)
            seed ^= seed >> as_hash(32)
        start += 16
        if start >= end:
            return mix(seed)


def hash_rows(rows: Ragged) -> Array:
    keys = np.empty(len(rows), np.uint64)
    _hash_rows(frozen(rows.values), rows.offsets, keys)
    return keys


@kernel
def _hash_rows(text: Array, offsets: Array, keys: Array) -> None:
    for row in range(len(keys)):
        keys[row] = mix(hash_range(text, offsets[row], offsets[row + 1]))


def quick_keys(rows: Ragged) -> Array:
    """Like `hash_rows`, by `quick_key`."""
    keys = np.empty(len(rows), np.uint64)
    _quick_keys(np.append(rows.values, np.zeros(16, np.uint8)), rows.offsets, keys)
    return keys


@kernel
def _quick_keys(text: Array, offsets: Array, keys: Array) -> None:
    for row in range(len(keys)):
        keys[row] = quick_key(text, offsets[row], offsets[row + 1], EMPTY_HASH)


def new_table(capacity: int) -> Array:
    """Room for `capacity` entries, as a key followed by its value."""
    return np.zeros(2 << (capacity * 3 // 2 + 1).bit_length(), np.uint64)


@inline
def first_slot(table: Array, key: Hash) -> int:
    return as_int(key >> as_hash(24)) & len(table) - 2


@inline
def find_slot(table: Array, key: Hash) -> int:
    """Where `key` is, or else the free slot where it belongs."""
    slot = first_slot(table, key)
    while table[as_index(slot)] != key and table[as_index(slot)] != 0:
        slot = slot + 2 & len(table) - 2
    return slot


@inline
def _slot_in_turn(table: Array, keys: Array, i: int) -> int:
    prefetch(table, first_slot(table, keys[as_index(min(i + _AHEAD, len(keys) - 1))]))
    return find_slot(table, keys[as_index(i)])


def store(table: Array, keys: Array, values: Array) -> None:
    _store(table, frozen(keys), values.astype(np.uint64))


@kernel
def _store(table: Array, keys: Array, values: Array) -> None:
    for i in range(len(keys)):
        slot = _slot_in_turn(table, keys, i)
        table[slot], table[slot + 1] = keys[i], values[i]


def fetch(table: Array, keys: Array) -> Array:
    """The value of each key, or 0."""
    values = np.empty(len(keys), np.uint64)
    _fetch(frozen(table), frozen(keys), values)
    return values


@kernel
def _fetch(table: Array, keys: Array, values: Array) -> None:
    for i in range(len(keys)):
        values[i] = table[as_index(_slot_in_turn(table, keys, i) + 1)]


def number_keys(keys: Array) -> tuple[Array, Array]:
    """The first place of each distinct key, in order of place, and each key's rank among those."""
    firsts, ranks = np.empty(len(keys), np.int64), np.empty(len(keys), np.int32)
    return firsts[: _number_keys(new_table(len(keys)), keys, firsts, ranks)], ranks


@kernel
def _number_keys(table: Array, keys: Array, firsts: Array, ranks: Array) -> int:
    count = 0
    for i in range(len(keys)):
        slot = as_index(_slot_in_turn(table, keys, i))
        if table[slot] == 0:
            table[slot], table[slot + as_index(1)], firsts[count] = keys[i], count, i
            count += 1
        ranks[i] = table[slot + as_index(1)]
    return count


def sort_keys(keys: Array) -> tuple[Array, Array]:
    """The stable order of 64-bit keys, and the keys in that order.

    Sorting is several times faster than argsort, so each key carries its place in its low bits.
    """
    low = np.uint64((1 << len(keys).bit_length()) - 1)
    packed = keys & ~low | np.arange(len(keys), dtype=np.uint64)
    packed.sort()
    order = (packed & low).view(np.int64)
    ordered = keys[order]
    if (ordered[1:] < ordered[:-1]).any():
        mended = np.argsort(ordered, kind="stable")
        return order[mended], ordered[mended]
    return order, ordered


def openings(ordered: Array) -> Array:
    """Whether each value differs from the one before."""
    opens = np.ones(len(ordered), np.bool_)
    np.not_equal(ordered[1:], ordered[:-1], out=opens[1:])
    return opens


def repeats(keys: Array) -> tuple[Array, Array]:
    """The places of the keys that stand earlier too, and for each its first place."""
    order, ordered = sort_keys(keys)
    opens = openings(ordered)
    later = np.flatnonzero(~opens)
    return order[later], order[np.flatnonzero(opens)[later - np.arange(len(later)) - 1]]


def distinct(keys: Array) -> tuple[Array, Array]:
    """The first place of each distinct key in key order, and each key's rank in that order."""
    order, ordered = sort_keys(keys)
    opens = openings(ordered)
    ranks = np.empty(len(keys), np.int32)
    ranks[order] = np.cumsum(opens, dtype=np.int32) - 1
    return order[opens], ranks
