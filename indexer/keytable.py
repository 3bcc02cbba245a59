"""A hash table from 64-bit keys, which are never 0, to 64-bit values."""

import numpy as np

from indexer.intrinsics import prefetch
from indexer.kernels import Array, Hash, as_hash, as_index, as_int, inline, kernel
from indexer.ragged import frozen

_AHEAD = 16  # keys whose slots are on their way from memory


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
