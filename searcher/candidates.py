"""The first stage: every match with an estimate of its score, handed out best first.

Impacts are added term by term into an array with a slot for each document. Two levels of maxima
above it, each over 64 entries and with the winner's place in its low bits, yield the next best
document in a few vector steps. So the second stage draws as many candidates as it needs.
"""

import numpy as np

from indexer.intrinsics import prefetch
from indexer.kernels import Array, as_index, as_int, inline
from indexer.postings import Gains, add_impacts
from indexer.weights import Tuning
from searcher.terms import (
    BOUND,
    FULL_SHARE,
    MINOR,
    PHRASE,
    ROLE,
    SITE_SHARE,
    UNIT,
    WEIGHT,
    Query,
    is_named,
    is_placed,
    languages_in,
    list_in,
)

SCALE = 1 << 20  # the sum for a document with the top impact for every term
MOST_CONDITIONS = 127

_WIDE = 64
_MET = 1 << 24  # added for each condition that a document meets
_MOST_LIFT = 10.0
_MOST_STATIC = 15 * SCALE  # so that an estimate has 25 bits


def tree_size(documents: int) -> int:
    groups = documents // _WIDE**2 + 1
    return groups * (_WIDE**2 + _WIDE + 1)


@inline
def _levels(tree: Array) -> tuple[Array, Array, Array]:
    groups = len(tree) // (_WIDE**2 + _WIDE + 1)
    leaves = groups * _WIDE**2
    return tree[:leaves], tree[leaves : leaves + groups * _WIDE], tree[leaves + groups * _WIDE :]


@inline
def find_candidates(
    barrels: Array,
    short: Array,
    query: Query,
    allowed: Array,
    suffices: bool,
    lift: Array,
    site_runs: Array,
    static: Array,
    tuning: Tuning,
    tree: Array,
) -> int:
    """Returns their number.

    If `allowed` is not empty, only its documents match; and if that `suffices`, they do so with
    none of the terms.
    """
    terms, scores = query.terms, _levels(tree)[0]
    _expect_lists(barrels, short, terms)
    for i in range(len(static)):
        scores[as_index(i)] = 0
    if query.naming >= 0:
        _add_term(barrels, query, query.naming, False, 1.0, 0.0, 0, scores)
        _discount_site(query, site_runs, scores)
    # A term that is not minor also adds about as much as it can bring in the second stage.
    for_names = min(0.85 * tuning.name / (1 - query.site_share), _MOST_LIFT / 4)
    nearness = 0.4 * tuning.proximity * (query.words > 1)
    for_support = min(tuning.coverage + 0.75 * tuning.section + nearness, 1.0)
    conditions = as_int(len(allowed) > 0)
    for term in range(len(terms)):
        required, major = terms[term, PHRASE] > 0 and is_placed(terms, term), not terms[term, MINOR]
        conditions += required
        if term != query.naming and (required or terms[term, ROLE] != BOUND):
            _add_term(
                barrels, query, term, False, 1.0, major * for_support, required * _MET, scores
            )
            if major:
                _add_term(short, query, term, True, for_names, 0.0, 0, scores)
    for i in range(len(allowed)):
        scores[as_index(i)] += allowed[as_index(i)] * (_MET + suffices)
    for i in range(len(lift)):
        scores[as_index(i)] += int(np.ceil(min(lift[as_index(i)], _MOST_LIFT) * SCALE))
    return _build_tree(tree, query, site_runs, static, conditions)


@inline
def _expect_lists(barrels: Array, short: Array, terms: Array) -> None:
    """With several languages most lists are tiny, and cost little but the wait for memory."""
    for term in range(len(terms)):
        for language in range(languages_in(terms)):
            prefetch(barrels, list_in(terms, term, language)[0])
            prefetch(short, list_in(terms, term, language, True)[0])


@inline
def _add_term(
    barrels: Array,
    query: Query,
    term: int,
    short: bool,
    factor: float,
    for_support: float,
    always: int,
    scores: Array,
) -> None:
    weight = query.terms[term, WEIGHT] / query.weight * SCALE
    for language in range(languages_in(query.terms)):
        start, share, _ = list_in(query.terms, term, language, short)
        if start >= 0:
            per_impact = int(factor * weight * share * (1 / (255 * FULL_SHARE))) + 1
            add_impacts(
                barrels, start, Gains(per_impact, int(for_support * weight), always), scores
            )


@inline
def _discount_site(query: Query, site_runs: Array, scores: Array) -> None:
    """On the sites that a term names, only part of its weight depends on its impact."""
    kept = np.float32(1 - query.terms[query.naming, SITE_SHARE] / UNIT)
    for first, end, site in site_runs:
        for i in range(first, end if is_named(query, site) else first):
            score = scores[as_index(i)]
            scores[as_index(i)] = min(score, np.int32(np.int32(np.float32(score) * kept) + 1))


@inline
def _build_tree(tree: Array, query: Query, site_runs: Array, static: Array, conditions: int) -> int:
    """Add the static rank to each match, and count the matches. A negative rank is a ban."""
    scores, middle, top = _levels(tree)
    matches, least = np.int32(0), np.int32(conditions * _MET)
    factor, at_home = np.float32(query.prior * SCALE), np.int32(query.site_share * SCALE)
    for i in range(len(static)):
        impacts, rank = np.int32(scores[as_index(i)] - least), static[as_index(i)]
        match = (impacts > 0) & (rank >= 0)
        score = np.int32(impacts + np.int32(min(rank * factor, np.float32(_MOST_STATIC))))
        scores[as_index(i)] = score if match else np.int32(0)
        matches = np.int32(matches + match)
    for first, end, site in site_runs[: len(site_runs) if at_home else 0]:
        for i in range(first, end if is_named(query, site) else first):
            scores[as_index(i)] += at_home if scores[as_index(i)] else np.int32(0)
    for i in range(len(middle)):
        middle[as_index(i)] = _winner(scores, i, 0)
    for i in range(len(top)):
        top[as_index(i)] = _winner(middle, i, 6)
    return as_int(matches)


@inline
def _winner(level: Array, group: int, shift: int) -> int:
    """`best score << 6 | 63 - its place`, from entries that hold `score << shift`."""
    best = np.int32(0)
    for i in range(_WIDE):
        entry = level[as_index(group * _WIDE + i)]
        best = max(best, np.int32(entry >> shift << 6 | _WIDE - 1 - i))
    return as_int(best)


@inline
def take_best(tree: Array, least: int) -> tuple[int, int]:
    """Remove the best candidate and return it with its estimate; -1 if none is above `least`."""
    scores, middle, top = _levels(tree)
    group = 0
    for i in range(len(top)):
        if top[as_index(i)] >> 6 > top[as_index(group)] >> 6:
            group = i
    score = as_int(top[group]) >> 6
    if score <= max(least, 0):
        return -1, 0
    chunk = group * _WIDE + _WIDE - 1 - (top[group] & _WIDE - 1)
    document = chunk * _WIDE + _WIDE - 1 - (middle[chunk] & _WIDE - 1)
    scores[document] = 0
    middle[chunk] = _winner(scores, chunk, 0)
    top[group] = _winner(middle, group, 6)
    return document, score


@inline
def count_repeats(tree: Array, copied: Array) -> int:
    """How many matches are further copies of another match."""
    repeats = seen = 0
    for entry in copied:
        seen &= ~as_int(entry) & 1
        match = as_int(tree[as_index(entry >> 1)] > 0)
        repeats += seen & match
        seen |= match
    return repeats
