"""One document's hits for all of a query's terms, decoded side by side."""

from typing import NamedTuple

import numpy as np

from indexer.hits import PLAIN_HIT, POSITION_BITS, TEXT, is_fancy, place_of, read_hit, read_text_hit
from indexer.intrinsics import prefetch
from indexer.kernels import Array, as_index, as_int, inline
from indexer.postings import find_posting
from searcher.terms import MINOR, list_in

# A decoded hit is `place << 16 | traits`.
PLACE_SHIFT = 16
TRAITS = (1 << PLACE_SHIFT) - 1
IMPACT, FIRST, LAST, _SAME, COLUMNS = range(5)
WAITING = -1  # the start of a list that is not decoded yet

_CACHE_LINE, _PREFETCHED = 64, 256


class HitLists(NamedTuple):
    hits: Array
    starts: Array  # of each term's hits
    ends: Array  # and, last, of all hits so far
    cursors: Array  # room for one per term
    postings: Array  # per term: its IMPACT, its hits' range in the barrels, the first _SAME term

    @classmethod
    def with_room(cls, hits: int, terms: int) -> "HitLists":
        starts, ends, cursors = np.empty((3, terms + 1), np.int32)
        return cls(
            np.empty(hits, np.int64), starts, ends, cursors, np.empty((terms, COLUMNS), np.int64)
        )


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
    postings = lists.postings
    for term in range(len(terms)):
        # A word that the query repeats is decoded once.
        row, same = as_index(term), 0 if postings[as_index(term), IMPACT] else term
        while postings[as_index(same), FIRST] != postings[row, FIRST] or (
            terms[as_index(same), MINOR] != terms[row, MINOR]
        ):
            same += 1
        lists.starts[row], postings[row, _SAME] = WAITING, same
        size += (postings[row, LAST] - postings[row, FIRST]) * (same == term)
    return size <= len(lists.hits)


@inline
def decode(barrels: Array, terms: Array, document: int, language: int, lists: HitLists) -> bool:
    """False if there is too little room."""
    locate(barrels, terms, document, language, lists.postings)
    if not begin(terms, lists):
        return False
    for term in range(len(terms)):
        decode_term(barrels, term, True, lists)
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
            else:
                decode_term(barrels, term, not minor, lists)
            first = as_index(lists.starts[row])
            named |= lists.ends[row] > lists.starts[row] and is_fancy(lists.hits[first])


@inline
def decode_term(barrels: Array, term: int, with_text: bool, lists: HitLists) -> None:
    row, same = as_index(term), lists.postings[as_index(term), _SAME]
    if lists.starts[as_index(same)] == WAITING:
        _decode(barrels, same, with_text, lists)
    lists.starts[row], lists.ends[row] = lists.starts[as_index(same)], lists.ends[as_index(same)]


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
