"""One document's hits for all of a query's terms, decoded side by side, and phrases among them."""

from indexer.hits import PART, PLAIN_HIT, POSITION_BITS, place_of, read_hit
from indexer.kernels import Array, as_index, as_int, inline
from indexer.postings import find_hits
from searcher.terms import PHRASE, is_placed, list_in

# A decoded hit is `place << 16 | traits`. Term t's are `hits[bounds[t]:bounds[t + 1]]`.
PLACE_SHIFT = 16
TRAITS = (1 << PLACE_SHIFT) - 1


@inline
def decode(
    barrels: Array, terms: Array, document: int, language: int, hits: Array, bounds: Array
) -> bool:
    """False if `hits` is too small."""
    count = bounds[0] = 0
    for term in range(len(terms)):
        start = list_in(terms, term, language)[0]
        if start >= 0:
            at, end = find_hits(barrels, start, document)
            if count + end - at > len(hits):
                return False
            position, traits = 0, PLAIN_HIT
            while at < end:
                at, position, traits = read_hit(barrels, at, position, traits)
                hits[as_index(count)] = place_of(position, traits) << PLACE_SHIFT | traits
                count += 1
        bounds[term + 1] = count
    return True


@inline
def has_phrases(terms: Array, hits: Array, bounds: Array, cursors: Array, field: int) -> bool:
    """Whether every phrase of the query stands in the document; in `field`, unless that is -1."""
    first = 0
    while first < len(terms):
        end = first + 1
        while end < len(terms) and terms[end, PHRASE] == terms[first, PHRASE]:
            end += 1
        if terms[first, PHRASE] and not _has_phrase(terms, first, end, hits, bounds, cursors, field):
            return False
        first = end
    return True


@inline
def _has_phrase(
    terms: Array, first: int, end: int, hits: Array, bounds: Array, cursors: Array, field: int
) -> bool:
    words = 0
    for term in range(first, end):
        cursors[term] = bounds[term]
        words += is_placed(terms, term)
    # A part has its identifier's position, so it can match alone but is no word of a phrase.
    barred = PART if words > 1 else 0
    start = max(field, 0) << POSITION_BITS
    while field < 0 or start >> POSITION_BITS == field:
        offset, moved = 0, False
        for term in range(first, end):
            if is_placed(terms, term):
                at = as_int(cursors[term])
                while at < bounds[term + 1] and (
                    hits[as_index(at)] >> PLACE_SHIFT < start + offset or hits[as_index(at)] & barred
                ):
                    at += 1
                if at == bounds[term + 1]:
                    return False
                cursors[term], found = at, (hits[as_index(at)] >> PLACE_SHIFT) - offset
                moved, start = moved or found > start, found
                offset += 1
        if not moved:
            return True
    return False
