"""The first stage: every match with its sum of impacts, handed out best first.

Impacts are added term by term into an array with a slot for each document. Two levels of maxima
above it, each over 64 entries and with the winner's place in its low bits, yield the next best
document in a few vector steps. So the second stage draws as many candidates as it needs.
"""

import numpy as np

from indexer.kernels import Array, as_index, as_int, inline
from indexer.postings import add_impacts
from searcher.terms import BOUND, FULL_SHARE, LANGUAGES, PHRASE, ROLE, WEIGHT, is_placed, list_in

SCALE = 1 << 20  # the sum for a document with the top impact for every term
MOST_CONDITIONS = 127

_WIDE = 64
_MET = 1 << 24  # added for each condition that a document meets
_LARGEST = (1 << 25) - 1


def tree_size(documents: int) -> int:
    groups = documents // _WIDE**2 + 1
    return groups * (_WIDE**2 + _WIDE + 1)


@inline
def levels(tree: Array) -> tuple[Array, Array, Array]:
    groups = len(tree) // (_WIDE**2 + _WIDE + 1)
    leaves = groups * _WIDE**2
    return tree[:leaves], tree[leaves : leaves + groups * _WIDE], tree[leaves + groups * _WIDE :]


@inline
def add_terms(barrels: Array, terms: Array, total_weight: float, scores: Array) -> int:
    """Returns the number of conditions: the words of phrases, which a match must all have."""
    for i in range(len(scores)):
        scores[as_index(i)] = 0
    conditions = 0
    for term in range(len(terms)):
        required = terms[term, PHRASE] > 0 and is_placed(terms, term)
        conditions += required
        if terms[term, ROLE] == BOUND and not required:
            continue
        scale = terms[term, WEIGHT] / total_weight * SCALE / (255 * FULL_SHARE)
        for language in range(terms.shape[1] - LANGUAGES):
            start, share, _ = list_in(terms, term, language)
            if start >= 0:
                add_impacts(barrels, start, int(scale * share) + 1, required * _MET, scores)
    return conditions


@inline
def add_condition(allowed: Array, suffices: bool, scores: Array) -> None:
    """Only `allowed` documents may match; if it `suffices`, they do so with none of the terms."""
    for i in range(len(allowed)):
        scores[as_index(i)] += allowed[as_index(i)] * (_MET + suffices)


@inline
def build_tree(tree: Array, static: Array, prior: float, conditions: int) -> int:
    """Add the static rank to each match, and count the matches. A negative rank is a ban."""
    scores, middle, top = levels(tree)
    matches, least, factor = np.int32(0), np.int32(conditions * _MET), np.float32(prior * SCALE)
    for i in range(len(static)):
        impacts, rank = np.int32(scores[as_index(i)] - least), static[as_index(i)]
        match = (impacts > 0) & (rank >= 0)
        score = np.int32(impacts + np.int32(min(rank * factor, np.float32(_LARGEST // 2))))
        scores[as_index(i)] = score if match else np.int32(0)
        matches = np.int32(matches + match)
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
def take_best(tree: Array) -> tuple[int, float]:
    """Remove the best candidate and return it with its score; -1 when none is left."""
    scores, middle, top = levels(tree)
    group = 0
    for i in range(len(top)):
        if top[as_index(i)] >> 6 > top[as_index(group)] >> 6:
            group = i
    score = as_int(top[group]) >> 6
    if score == 0:
        return -1, 0.0
    chunk = group * _WIDE + _WIDE - 1 - (top[group] & _WIDE - 1)
    document = chunk * _WIDE + _WIDE - 1 - (middle[chunk] & _WIDE - 1)
    scores[document] = 0
    middle[chunk] = _winner(scores, chunk, 0)
    top[group] = _winner(middle, group, 6)
    return document, score / SCALE


@inline
def count_repeats(scores: Array, copied: Array) -> int:
    """How many matches are further copies of another match."""
    repeats = seen = 0
    for entry in copied:
        seen &= ~as_int(entry) & 1
        match = as_int(scores[as_index(entry >> 1)] > 0)
        repeats += seen & match
        seen |= match
    return repeats
