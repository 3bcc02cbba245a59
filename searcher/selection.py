"""All the documents that have a phrase, or a word in some field, as masks over docIDs."""

import numpy as np

from indexer.index import Index
from indexer.kernels import Array, as_index, kernel
from searcher.hitlists import HitLists, begin, locate
from searcher.phrases import has_phrases
from searcher.query import ANY_FIELD
from searcher.terms import BOUND, PHRASE, ROLE, having_any, in_short_barrels

_TOGETHER = 16  # words that share a pass over the documents


def with_phrases(index: Index, terms: Array, field: int, among: Array | None = None) -> Array:
    """`among` is narrowed in place."""
    barrels, terms = _in_field(index, terms[terms[:, ROLE] <= BOUND], field)
    mask = np.ones(len(index), np.bool_) if among is None else among
    for term in terms:
        mask &= having_any(barrels, term[None], len(index))
    if len(terms) > 1 or field != ANY_FIELD:
        _narrow(index, barrels, terms[None], field, mask)
    return mask


def with_any(index: Index, words: Array, field: int) -> Array:
    barrels, words = _in_field(index, words, field)
    if field == ANY_FIELD:
        return having_any(barrels, words, len(index))
    words[:, PHRASE] = 1
    found = np.zeros(len(index), np.bool_)
    for first in range(0, len(words), _TOGETHER):
        some = words[first : first + _TOGETHER]
        mask = having_any(barrels, some, len(index)) & ~found
        _narrow(index, barrels, some.reshape(len(some), 1, -1), field, mask)
        found |= mask
    return found


def _in_field(index: Index, terms: Array, field: int) -> tuple[Array, Array]:
    """The barrels to read, and the terms for them."""
    if field == ANY_FIELD:
        return index.lexicon.full, terms
    return index.lexicon.short, in_short_barrels(terms)


def _narrow(index: Index, barrels: Array, choices: Array, field: int, mask: Array) -> None:
    room, terms = 1 << 14, choices.shape[1]
    while not _keep(barrels, choices, field, index.rows, HitLists.with_room(room, terms), mask):
        room *= 8


@kernel
def _keep(
    barrels: Array, choices: Array, field: int, rows: Array, lists: HitLists, mask: Array
) -> bool:
    """Unmark the documents that have no choice's phrases. False if there is too little room."""
    for document in range(len(mask)):
        if mask[as_index(document)]:
            found = False
            for choice in range(len(choices)):
                terms = choices[choice]
                locate(barrels, terms, document, rows[document].language, lists.postings)
                if not begin(terms, lists):
                    return False
                found = has_phrases(barrels, terms, lists, field)
                if found:
                    break
            mask[as_index(document)] = found
    return True
