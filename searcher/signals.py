"""The second stage: one document's score from its hits, signal by signal."""

from typing import Any, NamedTuple

import numpy as np

from indexer import hits as hit
from indexer.documents import FULL_BELIEF
from indexer.hits import field_of, is_fancy
from indexer.kernels import Array, as_index, as_int, inline
from indexer.weights import (
    NO_HITS,
    VISIBLE,
    Tuning,
    add_hit,
    naming_of,
    natural_share,
    support,
    weight_of,
    word_score,
)
from searcher.hitlists import IMPACT, PLACE_SHIFT, TRAITS, HitLists
from searcher.phrases import has_phrase
from searcher.terms import (
    BOUND,
    CAPITALISED,
    FULL_SHARE,
    JOINED,
    MINOR,
    MOST_TERMS,
    ROLE,
    WEIGHT,
    Query,
    is_placed,
    list_in,
)

SIGNALS = ("words", "proximity", "phrase", "section", "name", "coverage", "site")
WORDS, PROXIMITY, PHRASE, SECTION, NAME, COVERAGE, SITE = range(len(SIGNALS))

MOST_SECTIONS = MOST_NAMES = 4096  # later ones count as part of the last
TALLIES = MOST_SECTIONS + 2 * MOST_NAMES + MOST_TERMS
_NEAR = 5  # words
# The weight of hits that earns half a signal, and the length at which a section needs twice that.
_NEAR_SATURATION, _SECTION_SATURATION, _SECTION_LENGTH = 0.35, 1.5, 300
_NATURAL_HITS, _NATURAL_SHARE = 40.0, 0.35  # of the text, for all the words together
_ASKED_BY_NAME = 0.15
_NOWHERE = 1 << 40
_POSITION = (1 << hit.POSITION_BITS) - 1
_FIRST_ANCHOR = 2 + hit.STRONGEST  # among names, after the file's and the title's pieces


class Tallies(NamedTuple):
    """Room for the sums of one document."""

    sections: Array
    named: Array  # per name: the share of the query that is in it
    filled: Array  # and the share of it that is in the query
    earned: Array  # per term: its weight, less what stuffing costs; 0 if nothing supports it


@inline
def split_tallies(floats: Array) -> Tallies:
    named, filled, earned = MOST_SECTIONS, MOST_SECTIONS + MOST_NAMES, TALLIES - MOST_TERMS
    return Tallies(floats[:named], floats[named:filled], floats[filled:earned], floats[earned:])


@inline
def score_document(
    query: Query,
    named: bool,
    row: Any,
    starts: Array,
    lists: HitLists,
    weights: Array,
    tuning: Tuning,
    tallies: Tallies,
    entry: Any,
) -> None:
    """Fill in the entry's signals, their sum, and its best section.

    `named` says that the query names the document's site. `starts` has the positions of all its
    sections but the first.
    """
    terms, hits = query.terms, lists.hits
    sections = min(len(starts) + 1, MOST_SECTIONS)
    for i in range(sections):
        tallies.sections[as_index(i)] = 0
    site = query.site_share * named
    words, minor, covered, said, best = 0.0, 0.0, 0.0, 0.0, 0
    for term in range(len(terms)):
        tallies.earned[term] = 0
        first, end, impact = lists.starts[term], lists.ends[term], lists.postings[term, IMPACT]
        if impact == 0:
            continue
        _, share, form = list_in(terms, term, row.language)
        weight = terms[term, WEIGHT] / query.weight - site * (term == query.naming)
        weight *= share * (1 / FULL_SHARE)
        if terms[term, MINOR] and terms[term, ROLE] != BOUND:
            minor += weight * impact * (1 / 255)
        weight *= row.belief * (1 / FULL_BELIEF) * (first < end)
        if not terms[term, MINOR]:
            sums, capital = NO_HITS, terms[term, CAPITALISED] * hit.CAPITAL
            for i in range(first, end):
                traits = hits[as_index(i)] & TRAITS
                sums = add_hit(sums, weights, traits, _likeness(traits, form, capital, tuning))
            words += weight * word_score(sums, row.length, tuning)
            weight *= natural_share(sums, row.length) * support(sums)
            best = _add_to_sections(
                hits[first:end], starts, row.length, weight, weights, tallies.sections, best
            )
            covered += weight
            said += float(sums[VISIBLE]) * is_placed(terms, term)
        tallies.earned[term] = weight
    signals, rest = entry.signals, max(1 - site, 1e-6)
    signals[WORDS], signals[SITE] = words + minor, site
    signals[PROXIMITY] = tuning.proximity * _proximity(terms, lists, weights, tallies)
    signals[PHRASE] = tuning.phrase * (query.words > 2 and _is_verbatim(terms, lists, tallies))
    signals[SECTION] = tuning.section * tallies.sections[best] / rest
    name, own_name = _name(terms, lists, row.language, rest, weights, tuning, tallies)
    signals[NAME] = tuning.name * name
    signals[COVERAGE] = tuning.coverage * (covered + site + minor) ** 2
    # Whoever asks for a page by its name wants its top.
    at_top = own_name > _ASKED_BY_NAME and not _asks_for_more(terms, lists)
    entry.section, entry.score = -1 if at_top else best, 0
    # A page that is little else than the query is stuffed, even if no one word gives that away.
    natural = min(1.0, (_NATURAL_HITS + _NATURAL_SHARE * row.length) / max(said, 1.0)) ** 3
    for i in range(len(signals)):
        signals[i] *= natural
        entry.score += signals[i]


@inline
def _asks_for_more(terms: Array, lists: HitLists) -> bool:
    """Whether a word that is in neither title nor URL heads some part of the page."""
    for term in range(len(terms)):
        named = heads = False
        for i in range(lists.starts[term], lists.ends[term] if is_placed(terms, term) else 0):
            traits = lists.hits[as_index(i)] & TRAITS
            named = hit.TITLE <= field_of(traits) <= hit.URL
            heads = not is_fancy(traits) and traits & hit.FONT_BITS > hit.PLAIN_HIT
            if named or heads:
                break
        if heads:
            return True
    return False


@inline
def _likeness(traits: int, form: int, capital: int, tuning: Tuning) -> Any:
    """How much a hit looks like the word as it was typed."""
    other_form = as_int(traits >> hit.FORM_SHIFT & 7 != form)
    return tuning.likeness[as_index(other_form + 2 * (traits & capital != 0))]


@inline
def _add_to_sections(
    hits: Array, starts: Array, length: int, weight: float, weights: Array, scores: Array, best: int
) -> int:
    """Add one term's BM25 in each section, as if that were a page. Returns the best so far."""
    last = min(len(starts), MOST_SECTIONS - 1)
    at = section = 0
    while at < len(hits) and is_fancy(hits[as_index(at)]):
        at += 1
    while at < len(hits):
        position = _position(hits, at)
        while section + 8 < last and starts[as_index(section + 8)] <= position:
            section += 8
        while section < last and starts[as_index(section)] <= position:
            section += 1
        limit = as_int(starts[as_index(section)]) if section < last else _POSITION + 1
        frequency = np.float32(0)
        while at < len(hits) and _position(hits, at) < limit:
            frequency += weight_of(weights, hits[as_index(at)] & TRAITS)
            at += 1
        opens = as_int(starts[as_index(section - 1)]) if section else 0
        size = limit - opens if section < last else max(length - opens, 0)
        damping = _SECTION_SATURATION * (1 + size * (1 / _SECTION_LENGTH))
        scores[as_index(section)] += weight * frequency / (frequency + damping)
        best = section if scores[as_index(section)] > scores[as_index(best)] else best
    return best


@inline
def _position(hits: Array, i: int) -> int:
    return as_int(hits[as_index(i)]) >> PLACE_SHIFT & _POSITION


@inline
def _proximity(terms: Array, lists: HitLists, weights: Array, tallies: Tallies) -> float:
    """Each word with the next that the document has: how often they stand close, and in order."""
    total, before = 0.0, -1
    for term in range(len(terms)):
        if not is_placed(terms, term) or terms[term, MINOR] or tallies.earned[term] == 0:
            continue
        if before >= 0:
            near = _nearness(lists, before, term, weights)
            weight = min(tallies.earned[before], tallies.earned[term]) * (1 + terms[term, JOINED])
            total += weight * near / (near + _NEAR_SATURATION)
        before = term
    return total


@inline
def _is_verbatim(terms: Array, lists: HitLists, tallies: Tallies) -> bool:
    """Whether the page has the whole query word for word. Of two words, proximity says as much."""
    for term in range(len(terms)):
        if is_placed(terms, term) and not terms[term, MINOR] and tallies.earned[term] == 0:
            return False
    return has_phrase(terms, 0, len(terms), lists, -1)


@inline
def _nearness(lists: HitLists, left: int, right: int, weights: Array) -> float:
    hits, starts, ends = lists[:3]
    first, end, last = as_int(starts[left]), as_int(ends[left]), as_int(ends[right])
    near, i, j = 0.0, first, as_int(starts[right])
    while j < last:
        place = hits[as_index(j)] >> PLACE_SHIFT
        while i < end and hits[as_index(i)] < place << PLACE_SHIFT:
            i += 1
        distance = place - (hits[as_index(i - 1)] >> PLACE_SHIFT) if i > first else _NEAR + 1
        following = hits[as_index(i)] >> PLACE_SHIFT if i < end else _NOWHERE
        # At one place stand two parts of an identifier, or else a repeated word and itself.
        if following > place or hits[as_index(j)] & hit.PART:
            distance = min(distance, following - place + 1)
        if distance <= _NEAR:
            near += weight_of(weights, hits[as_index(j)] & TRAITS) / (distance * distance)
            j += 1
        elif i == end:
            break
        else:
            j += 1
            while j < last and hits[as_index(j)] < following - _NEAR << PLACE_SHIFT:
                j += 1
    return near


@inline
def _name(
    terms: Array,
    lists: HitLists,
    language: int,
    rest: float,
    weights: Array,
    tuning: Tuning,
    tallies: Tallies,
) -> tuple[float, float]:
    """How nearly the query is the whole of a piece of the title, the file's name or an anchor;
    and the same without anchors, since an anchor may point at one section.
    """
    hits, starts, ends = lists[:3]
    names, best, own = 0, 0.0, 0.0
    for term in range(len(terms)):
        form, last = list_in(terms, term, language)[2], -1
        for i in range(starts[term], ends[term]):
            traits = hits[as_index(i)] & TRAITS
            field = field_of(traits)
            if field > hit.URL:
                break
            name = 1 + (traits >> hit.STRENGTH_SHIFT) if field == hit.TITLE else 0
            if field == hit.ANCHOR:
                name = min(_FIRST_ANCHOR + (_position(hits, i) >> hit.SLOT_BITS), MOST_NAMES - 1)
            worth, share = naming_of(weights, traits)
            if name == last or worth == 0:
                continue
            last = name
            while names <= name:
                tallies.named[as_index(names)] = tallies.filled[as_index(names)] = 0
                names += 1
            tallies.named[name] += tallies.earned[term] * _likeness(traits, form, 0, tuning)
            tallies.filled[name] += share * is_placed(terms, term)
            score = tallies.named[name] ** 2 * min(tallies.filled[name], worth)
            best, own = max(best, score), max(own, score * (field != hit.ANCHOR))
    return best / rest**2, own / rest**2
