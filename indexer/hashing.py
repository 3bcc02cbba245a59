"""64-bit keys for words and texts. Equal keys count as equal strings."""

import numpy as np

from indexer.intrinsics import load_word
from indexer.kernels import Array, Hash, as_hash, as_index, inline, kernel
from indexer.ragged import Ragged, frozen

EMPTY_HASH = as_hash(0xCBF29CE484222325)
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
