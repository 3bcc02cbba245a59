"""Sorting, grouping and finding 64-bit keys."""

import numpy as np

from indexer.kernels import Array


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


def locate(ordered: Array, keys: Array) -> Array:
    """The place of each key in `ordered`, or -1."""
    if not len(ordered):
        return np.full(len(keys), -1)
    places = np.minimum(np.searchsorted(ordered, keys), len(ordered) - 1)
    return np.where(ordered[places] == keys, places, -1)
