"""64-bit keys for words and texts, and a table of them. Equal keys count as equal strings."""

import numpy as np

from indexer.kernels import Array, Hash, as_hash, as_index, as_int, inline, kernel
from indexer.ragged import Ragged, frozen

EMPTY_HASH = as_hash(0xCBF29CE484222325)


@inline
def absorb(state: Hash, value: int) -> Hash:
    """One step of FNV-1a."""
    return (state ^ as_hash(value)) * as_hash(0x100000001B3)


@inline
def mix(state: Hash) -> Hash:
    """Spread every bit over the whole key, which is never 0."""
    state = (state ^ state >> as_hash(32)) * as_hash(0x9E3779B97F4A7C15)
    return state ^ state >> as_hash(29) | as_hash(1)


@inline
def hash_range(text: Array, start: int, end: int) -> Hash:
    state = EMPTY_HASH
    for at in range(start, end):
        state = absorb(state, text[as_index(at)])
    return state


def hash_rows(rows: Ragged) -> Array:
    keys = np.empty(len(rows), np.uint64)
    _hash_rows(frozen(rows.values), rows.offsets, keys)
    return keys


@kernel
def _hash_rows(text: Array, offsets: Array, keys: Array) -> None:
    for row in range(len(keys)):
        keys[row] = mix(hash_range(text, offsets[row], offsets[row + 1]))


def new_table(capacity: int) -> Array:
    """Room for `capacity` entries, as a key followed by its value."""
    return np.zeros(2 << (capacity * 3 // 2 + 1).bit_length(), np.uint64)


@inline
def find_slot(table: Array, key: Hash) -> int:
    """Where `key` is, or else the free slot where it belongs."""
    mask = len(table) - 2
    slot = as_int(key >> as_hash(24)) & mask
    while table[as_index(slot)] != key and table[as_index(slot)] != 0:
        slot = slot + 2 & mask
    return slot


def distinct(keys: Array) -> tuple[Array, Array]:
    """The first place of each distinct key in key order, and each key's rank in that order."""
    order = np.argsort(keys)
    ordered = keys[order]
    opens = np.ones(len(keys), np.bool_)
    opens[1:] = ordered[1:] != ordered[:-1]
    ranks = np.empty(len(keys), np.int32)
    ranks[order] = np.cumsum(opens, dtype=np.int32) - 1
    # Unlike np.unique this needs no stable sort, which is several times slower.
    return np.minimum.reduceat(order, np.flatnonzero(opens)), ranks
