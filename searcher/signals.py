"""The second stage: one document's score from its hits, signal by signal."""

from typing import Any, NamedTuple

import numpy as np

from indexer import hits as hit
from indexer.hits import field_of, is_fancy
from indexer.kernels import Array, as_index, as_int, inline
from indexer.weights import (
    IN_TEXT,
    NO_HITS,
    Tuning,
    add_hit,
    is_supported,
    natural_share,
    word_score,
)
from searcher.hitlists import PLACE_SHIFT, TRAITS
from searcher.terms import CAPITALISED, FULL_SHARE, PAIR, ROLE, WEIGHT, is_placed, list_in

SIGNALS = ("words", "proximity", "section", "name", "coverage")
WORDS, PROXIMITY, SECTION, NAME, COVERAGE = range(len(SIGNALS))

MOST_SECTIONS = MOST_SLOTS = 4096  # later ones count as part of the last
_NEAR = 5  # words
_POSITION = (1 << hit.POSITION_BITS) - 1


class Tallies(NamedTuple):
    """Room for the sums of one document."""

    sections: Array
    named: Array  # per fancy phrase: the share of the query in it
    filled: Array  # and the share of it in the query
    trusted: Array  # per term: how far its hits are believed


@inline
def score_document(
    terms: Array,
    total_weight: float,
    row: Any,
    starts: Array,
    hits: Array,
    bounds: Array,
    weights: Array,
    tuning: Tuning,
    tallies: Tallies,
    signals: Array,
) -> int:
    """Fill `signals`, and return the best section. `starts` has those of all but the first."""
    sections = min(len(starts) + 1, MOST_SECTIONS)
    for i in range(sections):
        tallies.sections[as_index(i)] = 0
    words = covered = 0.0
    for term in range(len(terms)):
        first, end = bounds[term], bounds[term + 1]
        tallies.trusted[term] = 0
        if first == end:
            continue
        _, share, form = list_in(terms, term, row.language)
        weight = terms[term, WEIGHT] * share / (FULL_SHARE * total_weight)
        capital = terms[term, CAPITALISED] * hit.CAPITAL
        sums = NO_HITS
        for i in range(first, end):
            traits = hits[as_index(i)] & TRAITS
            sums = add_hit(sums, weights, traits, _likeness(traits, form, capital, tuning))
        words += weight * word_score(sums, row.length, tuning)
        if is_supported(sums):
            tallies.trusted[term] = weight = weight * natural_share(sums, row.length)
            covered += weight
            _add_to_sections(hits, first, end, starts, row.length, weight, weights, tuning, tallies)
    best = 0
    for i in range(sections):
        if tallies.sections[as_index(i)] > tallies.sections[as_index(best)]:
            best = i
    signals[WORDS] = words
    signals[PROXIMITY] = tuning.proximity * _proximity(terms, hits, bounds, weights, tuning, tallies)
    signals[SECTION] = tuning.section * tallies.sections[best]
    signals[NAME] = tuning.name * _best_name(terms, hits, bounds, row.language, tuning, tallies)
    signals[COVERAGE] = tuning.coverage * covered * covered
    return best


@inline
def _likeness(traits: int, form: int, capital: int, tuning: Tuning) -> Any:
    """How much a hit looks like the word as it was typed."""
    share = np.float32(1) if traits >> hit.FORM_SHIFT & 7 == form else tuning.inflection
    return share + tuning.capitals if traits & capital else share


@inline
def _add_to_sections(
    hits: Array,
    first: int,
    end: int,
    starts: Array,
    length: int,
    weight: float,
    weights: Array,
    tuning: Tuning,
    tallies: Tallies,
) -> None:
    """BM25 of one term in each section, as if that were a page."""
    last = min(len(starts), MOST_SECTIONS - 1)
    while first < end and is_fancy(hits[as_index(first)]):
        first += 1
    section = 0
    while first < end:
        while section < last and starts[as_index(section)] <= _position(hits, first):
            section += 1
        limit = as_int(starts[as_index(section)]) if section < last else _POSITION
        frequency = np.float32(0)
        while first < end and _position(hits, first) < limit:
            frequency += weights[as_index(hits[as_index(first)] & TRAITS), IN_TEXT]
            first += 1
        opens = as_int(starts[as_index(section - 1)]) if section else 0
        size = limit - opens if section < last else max(length - opens, 0)
        damping = tuning.section_saturation * (1 + size / tuning.section_length)
        tallies.sections[as_index(section)] += weight * frequency / (frequency + damping)


@inline
def _position(hits: Array, i: int) -> int:
    return as_int(hits[as_index(i)]) >> PLACE_SHIFT & _POSITION


@inline
def _proximity(
    terms: Array, hits: Array, bounds: Array, weights: Array, tuning: Tuning, tallies: Tallies
) -> float:
    """Each word with the next that the document has: how often they stand close, and in order."""
    total, before = 0.0, -1
    for term in range(len(terms)):
        if not is_placed(terms, term) or tallies.trusted[term] == 0:
            continue
        if before >= 0:
            near = _nearness(hits, bounds, before, term, weights)
            weight = min(tallies.trusted[before], tallies.trusted[term])
            total += weight * near / (near + tuning.proximity_saturation)
        before = term
    return total


@inline
def _nearness(hits: Array, bounds: Array, left: int, right: int, weights: Array) -> float:
    near, i, end = 0.0, as_int(bounds[left]), as_int(bounds[left + 1])
    for j in range(bounds[right], bounds[right + 1]):
        place = hits[as_index(j)] >> PLACE_SHIFT
        while i < end and hits[as_index(i)] >> PLACE_SHIFT < place:
            i += 1
        distance = _NEAR + 1
        if i > bounds[left]:
            distance = place - (hits[as_index(i - 1)] >> PLACE_SHIFT)
        if i < end:
            gap = (hits[as_index(i)] >> PLACE_SHIFT) - place
            # At one place stand two parts of an identifier, or else a repeated word and itself.
            if gap or (hits[as_index(i)] != hits[as_index(j)]):
                distance = min(distance, gap + 1)
        if distance <= _NEAR:
            row = as_index(hits[as_index(j)] & TRAITS)
            near += (weights[row, 0] + weights[row, 1] + weights[row, 2]) / (distance * distance)
    return near


@inline
def _best_name(
    terms: Array, hits: Array, bounds: Array, language: int, tuning: Tuning, tallies: Tallies
) -> float:
    """How nearly the query is the whole of the title, the file's name or an anchor text."""
    slots = 0
    best = 0.0
    for term in range(len(terms)):
        form, last = list_in(terms, term, language)[2], -1
        for i in range(bounds[term], bounds[term + 1]):
            traits = hits[as_index(i)] & TRAITS
            field, strength = field_of(traits), traits >> hit.STRENGTH_SHIFT
            if field > hit.URL:
                break
            if field == hit.ANCHOR:
                slot = min(2 + (_position(hits, i) >> hit.SLOT_BITS), MOST_SLOTS - 1)
                worth = tuning.name_anchor + (1 - tuning.name_anchor) * strength / hit.STRONGEST
            elif field == hit.TITLE:
                slot, worth = 0, tuning.name_title
            elif strength == hit.FILE_NAME:
                slot, worth = 1, tuning.name_url
            else:
                continue
            if slot == last:
                continue
            last = slot
            while slots <= slot:
                tallies.named[as_index(slots)] = tallies.filled[as_index(slots)] = 0
                slots += 1
            likeness = _likeness(traits, form, 0, tuning)
            tallies.named[slot] += tallies.trusted[term] * likeness
            if terms[term, ROLE] != PAIR and is_placed(terms, term):
                words = hit.LENGTHS[traits >> hit.LENGTH_SHIFT & 7]
                tallies.filled[slot] += (tuning.part if traits & hit.PART else 1) / words
            best = max(best, worth * tallies.named[slot] * min(tallies.filled[slot], 1))
    return best
