"""One document's hits for all of a query's terms, decoded side by side."""

from typing import NamedTuple

import numpy as np

from indexer.hits import PLAIN_HIT, POSITION_BITS, TEXT, is_fancy, place_of, read_hit, read_text_hit
from indexer.intrinsics import prefetch
from indexer.kernels import Array, as_index, as_int, inline
from indexer.postings import find_posting
from searcher.terms import MINOR, REPEATS, list_in

# A decoded hit is `place << 16 | traits`.
PLACE_SHIFT = 16
TRAITS = (1 << PLACE_SHIFT) - 1
IMPACT, FIRST, LAST = range(3)
WAITING = -1  # the start of a list that is not decoded yet

_CACHE_LINE, _PREFETCHED = 64, 256


class HitLists(NamedTuple):
    hits: Array
    starts: Array  # of each term's hits
    ends: Array  # and, last, of all hits so far
    cursors: Array  # room for one per term
    postings: Array  # per term: its IMPACT, and the range of its hits in the barrels

    @classmethod
    def with_room(cls, hits: int, terms: int) -> "HitLists":
        starts, ends, cursors = np.empty((3, terms + 1), np.int32)
        return cls(np.empty(hits, np.int64), starts, ends, cursors, np.empty((terms, 3), np.int64))


@inline
def text_position(hits: Array, i: int) -> int:
    """Negative for a fancy hit."""
    return (as_int(hits[as_index(i)]) >> PLACE_SHIFT) - (TEXT << POSITION_BITS)


@inline
def locate(barrels: Array, terms: Array, document: int, language: int, postings: Array) -> None:
    """Fill in a document's `postings`, and start loading their hits."""
    for term in range(len(terms)):
        start = list_in(terms, term, language)[0]
        impact, first, last = find_posting(barrels, start, document) if start >= 0 else (0, 0, 0)
        row = as_index(term)
        postings[row, IMPACT], postings[row, FIRST], postings[row, LAST] = impact, first, last
        # With no loop, whose end would be mispredicted.
        for ahead in range(0, _PREFETCHED, _CACHE_LINE):
            prefetch(barrels, min(first + ahead, first if terms[row, MINOR] else last))


@inline
def begin(terms: Array, lists: HitLists) -> bool:
    """Turn to the document that was located. False if there is too little room for its hits."""
    lists.ends[-1] = size = 0
    for term in range(len(terms)):
        lists.starts[as_index(term)] = WAITING
        size += lists.postings[as_index(term), LAST] - lists.postings[as_index(term), FIRST]
    return size <= len(lists.hits)


@inline
def decode(barrels: Array, terms: Array, document: int, language: int, lists: HitLists) -> bool:
    """False if there is too little room."""
    locate(barrels, terms, document, language, lists.postings)
    if not begin(terms, lists):
        return False
    for term in range(len(terms)):
        _decode(barrels, term, True, lists)
    return True


@inline
def decode_ranked(barrels: Array, terms: Array, lists: HitLists) -> None:
    """Minor terms get only their fancy hits, and only if those can complete a name."""
    named = False
    for minor in range(2):
        for term in range(len(terms)):
            row = as_index(term)
            if terms[row, MINOR] != minor:
                continue
            if minor and not named:
                lists.starts[row] = lists.ends[row] = 0
            elif lists.starts[row] == WAITING:
                decode_term(barrels, terms, term, lists)
            first = as_index(lists.starts[row])
            named |= lists.ends[row] > lists.starts[row] and is_fancy(lists.hits[first])


@inline
def decode_term(barrels: Array, terms: Array, term: int, lists: HitLists) -> None:
    earlier = as_index(term - terms[as_index(term), REPEATS])
    if lists.starts[earlier] == WAITING:
        _decode(barrels, term, not terms[as_index(term), MINOR], lists)
    else:
        lists.starts[term], lists.ends[term] = lists.starts[earlier], lists.ends[earlier]


@inline
def _decode(barrels: Array, term: int, with_text: bool, lists: HitLists) -> None:
    hits, row = lists.hits, as_index(term)
    count = lists.starts[row] = as_int(lists.ends[-1])
    at, end = lists.postings[row, FIRST], lists.postings[row, LAST]
    position, traits = 0, PLAIN_HIT
    while at < end:
        at, position, traits = read_hit(barrels, at, position, traits)
        hits[as_index(count)] = place_of(position, traits) << PLACE_SHIFT | traits
        count += is_fancy(traits) or with_text
        if not is_fancy(traits):
            break
    place = place_of(position, traits)
    while with_text and at < end:
        at, place, traits = read_text_hit(barrels, at, place, traits)
        hits[as_index(count)] = place << PLACE_SHIFT | traits
        count += 1
    lists.ends[row] = lists.ends[-1] = count
