"""Whether words stand in a row in one document."""

from indexer.hits import PART, POSITION_BITS
from indexer.kernels import Array, as_index, as_int, inline
from searcher.hitlists import FIRST, LAST, PLACE_SHIFT, WAITING, HitLists, decode_term
from searcher.terms import MINOR, PHRASE, is_placed


@inline
def has_phrases(barrels: Array, terms: Array, lists: HitLists, field: int) -> bool:
    """Whether every phrase of the query stands in the document; in `field`, unless that is -1.

    It decodes the shortest hit lists first, since two of them most often settle that it does not.
    """
    first = 0
    while first < len(terms):
        end = first + 1
        while end < len(terms) and terms[end, PHRASE] == terms[first, PHRASE]:
            end += 1
        term = _shortest(terms, first, end, lists) if terms[first, PHRASE] else -1
        alone = True
        while term >= 0:
            decode_term(barrels, term, True, lists)
            term = _shortest(terms, first, end, lists)
            if (term < 0 or not alone) and not has_phrase(terms, first, end, lists, field):
                return False
            alone = False
        first = end
    return True


@inline
def _shortest(terms: Array, first: int, end: int, lists: HitLists) -> int:
    """Of the words that are not decoded yet, or -1."""
    shortest, least = -1, 1 << 62
    for term in range(first, end):
        size = lists.postings[as_index(term), LAST] - lists.postings[as_index(term), FIRST]
        if size < least and lists.starts[as_index(term)] == WAITING and is_placed(terms, term):
            shortest, least = term, size
    return shortest


@inline
def has_phrase(terms: Array, first: int, end: int, lists: HitLists, field: int) -> bool:
    """Whether the words among these terms stand in a row.

    One that is minor, or not decoded, stands for any word.
    """
    hits, starts, ends, cursors, _ = lists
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
            row = as_index(term)
            if is_placed(terms, term) and not terms[row, MINOR] and starts[row] != WAITING:
                at, last, least = as_int(cursors[row]), ends[row], start + offset << PLACE_SHIFT
                while at < last and (hits[as_index(at)] < least or hits[as_index(at)] & barred):
                    at += 1
                if at == last:
                    return False
                cursors[row], found = at, (hits[as_index(at)] >> PLACE_SHIFT) - offset
                moved, start = moved or found > start, found
            offset += is_placed(terms, term)
        if not moved:
            return True
    return False
