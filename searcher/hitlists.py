"""One document's hits for all of a query's terms, decoded side by side, and phrases among them."""

from typing import NamedTuple

import numpy as np

from indexer.hits import PART, PLAIN_HIT, POSITION_BITS, TEXT, is_fancy, place_of, read_hit
from indexer.kernels import Array, as_index, as_int, inline
from indexer.postings import expect_document, find_hits
from searcher.terms import MINOR, PHRASE, REPEATS, is_placed, list_in

# A decoded hit is `place << 16 | traits`.
PLACE_SHIFT = 16
TRAITS = (1 << PLACE_SHIFT) - 1


class HitLists(NamedTuple):
    hits: Array
    starts: Array  # of each term's hits
    ends: Array  # and, last, of all hits so far
    cursors: Array  # room for one per term

    @classmethod
    def with_room(cls, hits: int, terms: int) -> "HitLists":
        return cls(np.empty(hits, np.int64), *np.empty((3, terms + 1), np.int32))


@inline
def text_position(hits: Array, i: int) -> int:
    """Negative for a fancy hit."""
    return (as_int(hits[as_index(i)]) >> PLACE_SHIFT) - (TEXT << POSITION_BITS)


@inline
def decode(barrels: Array, terms: Array, document: int, language: int, lists: HitLists) -> bool:
    """False if there is too little room."""
    lists.ends[-1] = 0
    for term in range(len(terms)):
        if not _decode_term(barrels, list_in(terms, term, language)[0], term, document, lists):
            return False
    return True


@inline
def expect_ranked(full: Array, terms: Array, document: int, language: int) -> None:
    for term in range(len(terms)):
        start = list_in(terms, term, language)[0]
        if start >= 0 and not terms[term, MINOR] and not terms[term, REPEATS]:
            expect_document(full, start, document)


@inline
def decode_ranked(
    full: Array, short: Array, terms: Array, document: int, language: int, lists: HitLists
) -> bool:
    """Minor terms get only their fancy hits, and only if those can complete a name."""
    lists.ends[-1] = 0
    named = False
    for term in range(len(terms)):
        start = -1 if terms[term, MINOR] else list_in(terms, term, language)[0]
        if terms[term, REPEATS]:
            earlier = term - terms[term, REPEATS]
            lists.starts[term], lists.ends[term] = lists.starts[earlier], lists.ends[earlier]
        elif not _decode_term(full, start, term, document, lists):
            return False
        named |= lists.ends[term] > lists.starts[term] and is_fancy(lists.hits[lists.starts[term]])
    for term in range(len(terms) if named else 0):
        start = list_in(terms, term, language, True)[0]
        if terms[term, MINOR] and not _decode_term(short, start, term, document, lists):
            return False
    return True


@inline
def _decode_term(barrels: Array, start: int, term: int, document: int, lists: HitLists) -> bool:
    count = lists.starts[term] = as_int(lists.ends[-1])
    if start >= 0:
        at, end = find_hits(barrels, start, document)
        if count + end - at > len(lists.hits):
            return False
        position, traits = 0, PLAIN_HIT
        while at < end:
            at, position, traits = read_hit(barrels, at, position, traits)
            lists.hits[as_index(count)] = place_of(position, traits) << PLACE_SHIFT | traits
            count += 1
    lists.ends[term] = lists.ends[-1] = count
    return True


@inline
def has_phrases(terms: Array, lists: HitLists, field: int) -> bool:
    """Whether every phrase of the query stands in the document; in `field`, unless that is -1."""
    first = 0
    while first < len(terms):
        end = first + 1
        while end < len(terms) and terms[end, PHRASE] == terms[first, PHRASE]:
            end += 1
        if terms[first, PHRASE] and not has_phrase(terms, first, end, lists, field):
            return False
        first = end
    return True


@inline
def has_phrase(terms: Array, first: int, end: int, lists: HitLists, field: int) -> bool:
    """Whether the words among these terms stand in a row. A minor one stands for any word."""
    hits, starts, ends, cursors = lists
    words = 0
    for term in range(first, end):
        cursors[term] = starts[term]
        words += is_placed(terms, term)
    # A part has its identifier's position, so it can match alone but is no word of a phrase.
    barred = PART if words > 1 else 0
    start = max(field, 0) << POSITION_BITS
    while field < 0 or start >> POSITION_BITS == field:
        offset, moved = 0, False
        for term in range(first, end):
            if is_placed(terms, term) and not terms[term, MINOR]:
                at, least = as_int(cursors[term]), start + offset << PLACE_SHIFT
                while at < ends[term] and (hits[as_index(at)] < least or hits[at] & barred):
                    at += 1
                if at == ends[term]:
                    return False
                cursors[term], found = at, (hits[as_index(at)] >> PLACE_SHIFT) - offset
                moved, start = moved or found > start, found
            offset += is_placed(terms, term)
        if not moved:
            return True
    return False
