"""Finds copies of a page: exact ones by checksum, near ones by MinHash over three-word shingles."""

import numpy as np

from indexer.hashing import mix
from indexer.kernels import Array, Hash, as_hash, as_index, inline
from indexer.keysort import distinct, repeats

SKETCH_SIZE = 64
_FEWEST = 24  # bins in use; on a shorter page, one changed word is no small difference
# Generated reference pages share most of their text, so another title asks for more likeness.
_ALIKE_WITH_SAME_TITLE, _ALIKE_WITH_OTHER_TITLE = 0.8, 0.96


@inline
def shingle_bits(word: Hash) -> Hash:
    """The 22 bits by which a word's hash stands in shingles."""
    return word * as_hash(0x9E3779B97F4A7C15) >> as_hash(42)


@inline
def add_shingle(sketches: Array, page: int, shingle: Hash, bits: int) -> Hash:
    """Shift a word into the shingle, and keep the least hash in each of the page's bins."""
    shingle = shingle << as_hash(22) ^ as_hash(bits)
    key = mix(shingle)
    row, column = as_index(page), key >> as_hash(58)
    sketches[row, column] = min(sketches[row, column], np.uint32(key >> as_hash(8)))
    return shingle


def shrink(sketches: Array) -> Array:
    """A byte for each bin; 0 if it is empty."""
    return np.where(sketches == 0xFFFFFFFF, 0, sketches % 255 + 1).astype(np.uint8)


def likeness(first: Array, second: Array) -> Array:
    """For pairs of sketches, an estimate of the share of shingles in common."""
    used = np.count_nonzero(first | second, axis=1)
    differing = np.count_nonzero(first != second, axis=1)
    alike: Array = 1 - differing / np.maximum(used, 1)
    return alike


def find_originals(documents: Array, sketches: Array, merit: Array) -> Array:
    """For each document, its copy of greatest merit: itself if it has none."""
    order = np.argsort(-merit, kind="stable")
    titles, sketches = documents["title_key"][order], sketches.take(order, axis=0)
    first, ranks = distinct(documents["checksum"][order])
    original = first[ranks]
    free = (original == np.arange(len(order))) & (np.count_nonzero(sketches, axis=1) >= _FEWEST)
    # Near copies agree on all eight bins of some band.
    for band in sketches.view(np.uint64).T.copy():
        for salt in (titles, np.zeros_like(titles)):
            rest = np.flatnonzero(free)
            later, firsts = repeats(band[rest] ^ salt[rest])
            rest, best = rest[later], rest[firsts]
            same_title = titles[rest] == titles[best]
            needed = np.where(same_title, _ALIKE_WITH_SAME_TITLE, _ALIKE_WITH_OTHER_TITLE)
            copies = likeness(sketches[rest], sketches[best]) >= needed
            original[rest[copies]] = best[copies]
            free[rest[copies]] = False
    while not np.array_equal(further := original[original], original):
        original = further
    found = np.empty(len(order), np.int32)
    found[order] = order[original]
    return found
