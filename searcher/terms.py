"""A query's terms as the kernels read them: one row of integers each.

A row has the columns below, then two for each language of the index: for the term's list in the
full barrels and in the short. Each holds -1, or

    offset of the list << 11 | the language's share of the weight << 3 | surface form
"""

from typing import NamedTuple

import numpy as np

from indexer.kernels import Array, as_index, as_int, inline, kernel
from indexer.postings import Gains, add_impacts

(
    WEIGHT,  # in UNITs
    ROLE,
    CAPITALISED,
    JOINED,  # to the word before, with no space between them
    PHRASE,  # a number shared by the terms of one required phrase, or 0
    MINOR,  # set by `weigh`
    SITES,  # that it names, as a set of bits
    SITE_SHARE,  # of its weight, in UNITs, that any page of those sites earns
    LANGUAGES,
) = range(9)
# Roles. A word or a bound character takes a place in the query's order. A bound character is one
# of a pair, which is left to do the matching.
WORD, BOUND, PART, PAIR = range(4)

MOST_TERMS = 512
UNIT = 1 << 16
FULL_SHARE = 255

_TYPICAL_WEIGHT = 8.0 * UNIT
# A minor term is on over a fifth of all pages, and far lighter than the heaviest.
_MINOR_WEIGHT, _MINOR_SHARE = 1.5 * UNIT, 0.35


class Query(NamedTuple):
    terms: Array
    weight: float  # of all terms; scores are shares of it
    prior: float  # how much the static rank counts
    words: int  # that take a place, and are not minor
    has_phrases: bool  # of several words
    naming: int  # the term that names sites, or -1
    sites: int
    site_share: float  # of the whole weight, earned by being on one of them


@inline
def weigh(terms: Array) -> Query:
    """Sum up the query, and mark its minor terms.

    Those are the common words beside rarer ones, and a site's name. They have most of the hits and
    tell pages apart least, so they are scored by their impacts alone.
    """
    weight, heaviest, phrase, has_phrases, naming = 1e-3, 0, 0, False, -1
    for term in range(len(terms)):
        weight += terms[term, WEIGHT]
        if terms[term, PHRASE]:
            # The first stage settles a phrase of one word by itself.
            has_phrases |= is_placed(terms, term) and terms[term, PHRASE] == phrase
            phrase = terms[term, PHRASE]
        elif terms[term, SITES] and naming < 0:
            naming = term
            continue
        heaviest = max(heaviest, terms[term, WEIGHT])
    if heaviest == 0:
        naming = -1  # A site's name alone is a word like any other.
    least, words = min(_MINOR_WEIGHT, _MINOR_SHARE * heaviest), 0
    for term in range(len(terms)):
        light = terms[term, WEIGHT] < least or term == naming
        terms[term, MINOR] = light and not terms[term, PHRASE]
        words += is_placed(terms, term) and not terms[term, MINOR]
    sites, share = 0, 0.0
    if naming >= 0:
        sites = terms[naming, SITES]
        share = terms[naming, WEIGHT] / weight * terms[naming, SITE_SHARE] / UNIT
    # The more a query says, the less the static rank does.
    prior = min(_TYPICAL_WEIGHT / weight, 2.0)
    return Query(terms, weight, prior, words, has_phrases, naming, sites, share)


@inline
def is_named(query: Query, site: int) -> bool:
    return query.sites >> as_int(site) & 1 != 0


@inline
def languages_in(terms: Array) -> int:
    return as_int(terms.shape[1] - LANGUAGES) >> 1


@inline
def list_in(terms: Array, term: int, language: int, short: bool = False) -> tuple[int, int, int]:
    """The offset of a term's list (-1 if none), the language's share, and the surface form."""
    entry = as_int(terms[as_index(term), as_index(LANGUAGES + 2 * language + short)])
    return entry >> 11, entry >> 3 & 0xFF, entry & 7


def in_short_barrels(terms: Array) -> Array:
    """The same terms, for kernels that are given the short barrels in place of the full."""
    swapped = terms.copy()
    swapped[:, LANGUAGES::2] = terms[:, LANGUAGES + 1 :: 2]
    return swapped


@inline
def is_placed(terms: Array, term: int) -> bool:
    return bool(terms[as_index(term), ROLE] <= BOUND)


def having_any(barrels: Array, terms: Array, documents: int) -> Array:
    """A mask of the documents that have any of the terms."""
    counts = np.zeros(documents, np.uint16)
    _count(barrels, terms, counts)
    return counts > 0


@kernel
def _count(barrels: Array, terms: Array, counts: Array) -> None:
    for term in range(len(terms)):
        for language in range(languages_in(terms)):
            start = list_in(terms, term, language)[0]
            if start >= 0:
                add_impacts(barrels, start, Gains(0, 0, 1), counts)
