"""BM25F for one word in one document. The sorter's impacts and the searcher's scores share it."""

from typing import Any, TypeAlias

import numpy as np
from msgspec import structs

from indexer import hits
from indexer.kernels import Array, as_index, inline
from indexer.options import Ranking

Tuning: TypeAlias = Any  # a record: the fields of Ranking, mean_length and likeness

# The sums over a hit list, and the columns of `hit_weights`.
Sums: TypeAlias = tuple[Any, Any, Any, Any, Any, Any]
IN_TEXT, IN_NAMES, CLAIMED, VISIBLE, VOTES, PROMISE = range(6)
NO_HITS = (np.float32(0),) * 6
# Two more columns: what the hit's name is worth if the query is all of it, and this word's share.
_WORTH, _NAMING, _COLUMNS = 6, 7, 8

_PROMINENCE = np.array([0, 0, 0, 0.4, 0.4, 1, 1, 0])  # by font
# Anchors and keywords only claim that a page is about a word. However many there are, they count
# for at most this much, and this much more for each time that the page itself says the word.
_UNSUPPORTED, _PER_SUPPORT = 2.0, 6.0
# A few links that call a page by a word it lacks give it another name. A crowd of them is a bomb.
# These are sums of the anchors' strengths: about 15 links with one text, and about 30.
_FEW_VOTES, _MANY_VOTES = 3.0, 5.0
_LEAST_NORM = 0.4  # or one mention on a page of a few links would weigh as much as a title
# A word is stuffed once it makes more than this many hits plus this share of the text.
_NATURAL_HITS, _NATURAL_SHARE = 12.0, 0.1


def make_tuning(ranking: Ranking, mean_length: float) -> Array:
    values = structs.asdict(ranking) | {"mean_length": max(mean_length, 1.0)}
    # What a hit keeps in the query's form or another, then the same with the query's capital.
    likeness = np.add.outer([0, ranking.capitals], [1, 1 - ranking.inflection]).ravel()
    columns = [*((name, np.float32) for name in values), ("likeness", np.float32, 4)]
    return np.array([(*values.values(), likeness)], columns)


def hit_weights(ranking: Ranking) -> Array:
    """What a hit adds to each sum, by its traits."""
    # Indexed by the high byte, the surface form (which does not matter) and the low five bits.
    table = np.zeros((256, 8, 32, _COLUMNS), np.float32)
    low = np.arange(32)
    font, share = low & hits.FONT_BITS, np.where(low & hits.PART, ranking.part, 1.0)

    # Half of what a heading adds does not shrink on a long page.
    added = ranking.heading * _PROMINENCE[font] / 2
    table[0, :, :, IN_TEXT] = (
        np.choose(font, [0, ranking.navigation, *[1] * 5, 0]) + added
    ) * share
    table[0, :, :, IN_NAMES] = added * share
    table[0, :, :, VISIBLE] = (font > hits.NAVIGATION) & (font != hits.FANCY)
    table[0, :, :, VISIBLE] *= np.where(low & hits.PART, 0.1, 1)  # Identifiers repeat their parts.

    fancy = _fancy_weights(ranking)
    for traits in low[font == hits.FANCY]:
        table[:, :, traits] = fancy[:, None] * share[traits]
        table[:, :, traits, _WORTH] = fancy[:, None, _WORTH]
    return table.reshape(-1, _COLUMNS)


def _fancy_weights(ranking: Ranking) -> Array:
    """By the high byte of the traits."""
    high = np.arange(256) << 8
    field, strength = high >> hits.FIELD_SHIFT & 3, high >> hits.STRENGTH_SHIFT
    words = hits.LENGTHS[high >> hits.LENGTH_SHIFT & 7]
    brevity, is_file = words**-0.5, strength == hits.FILE_NAME
    weight = np.choose(
        field,
        [
            ranking.anchor * brevity * np.where(strength, 1 + ranking.votes * (strength - 1), 0.3),
            ranking.title * brevity * np.where(strength, 0.7, 1),
            ranking.url * np.where(is_file, brevity, 0.5),
            ranking.meta * np.choose(np.minimum(strength, hits.FIELDS), [1, 0.5, 2, 0.5]),
        ],
    )
    worth = np.choose(field, [(1 + 2 * strength / hits.STRONGEST) / 3, 1, 0.8 * is_file, 0])
    claimed = (field == hits.ANCHOR) | ((field == hits.META) & (strength < hits.AUTHORS))
    table = np.zeros((256, _COLUMNS))
    table[:, CLAIMED], table[:, IN_NAMES] = weight * claimed, weight * ~claimed
    table[:, VOTES] = (field == hits.ANCHOR) * (weight > 0) * np.maximum(strength, 0.5)
    table[:, _WORTH] = worth * (weight > 0)
    table[:, _NAMING] = table[:, _WORTH] / words
    # A guess, made before any query, that the name has one more of its words.
    table[:, PROMISE] = np.minimum(table[:, _WORTH], table[:, _NAMING] * 2)
    return table


@inline
def add_hit(sums: Sums, weights: Array, traits: int, share: Any) -> Sums:
    row = as_index(traits)
    return (
        sums[0] + weights[row, IN_TEXT] * share,
        sums[1] + weights[row, IN_NAMES] * share,
        sums[2] + weights[row, CLAIMED] * share,
        sums[3] + weights[row, VISIBLE],
        sums[4] + weights[row, VOTES],
        max(sums[5], weights[row, PROMISE]),
    )


@inline
def weight_of(weights: Array, traits: int) -> Any:
    row = as_index(traits)
    return weights[row, IN_TEXT] + weights[row, IN_NAMES] + weights[row, CLAIMED]


@inline
def naming_of(weights: Array, traits: int) -> tuple[Any, Any]:
    """What the hit's name is worth in all, and this word's share of that."""
    return weights[as_index(traits), _WORTH], weights[as_index(traits), _NAMING]


@inline
def natural_share(sums: Sums, length: int) -> float:
    """1, or less the more the word is stuffed."""
    natural: float = min(1.0, (_NATURAL_HITS + _NATURAL_SHARE * length) / max(sums[VISIBLE], 1.0))
    return natural * natural * natural


@inline
def support(sums: Sums) -> float:
    """From 0 to 1: how far the page is taken to be about the word at all."""
    if sums[VISIBLE] > 0 or sums[IN_NAMES] > 0:
        return 1.0
    fewness: float = (_MANY_VOTES - sums[VOTES]) / (_MANY_VOTES - _FEW_VOTES)
    return min(max(fewness, 0.0), 1.0) if sums[VOTES] > 0 else 0.0


@inline
def word_score(sums: Sums, length: int, tuning: Tuning) -> float:
    """From 0 to 1."""
    norm = 1 - tuning.length + tuning.length * length / tuning.mean_length
    own = sums[IN_TEXT] / max(norm, _LEAST_NORM) + sums[IN_NAMES]
    frequency = own + min(sums[CLAIMED], _UNSUPPORTED + _PER_SUPPORT * max(own, support(sums)))
    score: float = frequency / (frequency + tuning.saturation + 1e-9)
    return score * natural_share(sums, length)


@inline
def promise_of(sums: Sums, belief: float) -> int:
    """The impact in the short barrels: how much the word can do to make a name the query."""
    return max(int(255 * belief * sums[PROMISE]), 1)


@inline
def impact_of(sums: Sums, length: int, belief: float, tuning: Tuning) -> int:
    """The score as a byte. It is never 0, so that every match shows in a sum of impacts, and it is
    odd if the word has any `support`.
    """
    impact = 1 + int(254.99 * belief * word_score(sums, length, tuning))
    return impact | 1 if support(sums) > 0 else max(impact & ~1, 2)
