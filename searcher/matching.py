"""From a query's tree to its terms and to the documents that its operators allow.

Plain words are optional: a page needs just one, and scores more for each. Phrases, operators and
filters are conditions. Once a query says AND or OR, its plain words are conditions too.
"""

from functools import lru_cache, partial

import numpy as np
from msgspec import Struct, structs

from indexer.index import Index
from indexer.kernels import Array, kernel
from indexer.stems import fold
from searcher.analyser import Analyser
from searcher.candidates import MOST_CONDITIONS
from searcher.errors import QueryError
from searcher.filters import find_page, passing
from searcher.hitlists import HitLists, begin, locate
from searcher.phrases import has_phrases
from searcher.query import ANY_FIELD, Filter, Group, Node, Not, Prefix, Text, wanted
from searcher.terms import (
    BOUND,
    LANGUAGES,
    MOST_TERMS,
    PART,
    PHRASE,
    REPEATS,
    ROLE,
    WEIGHT,
    having_any,
    in_short_barrels,
)

MOST_CLAUSES = 64
MOST_PREFIXES = 4
MOST_COMPLETIONS = 500  # of a prefix: the commonest so many words match
_SCORED_COMPLETIONS = 24


class Plan(Struct, frozen=True, gc=False):
    terms: Array
    allowed: Array | None = None  # a mask over docIDs
    suffices: bool = False  # an allowed document matches even with none of the terms
    lift: Array | None = None  # added to the score; a lifted document needs none of the terms
    collapse: bool = True

    def lifted(self, lift: Array) -> "Plan":
        return structs.replace(self, lift=lift if self.lift is None else self.lift + lift)


class Matcher:
    def __init__(self, index: Index, analyser: Analyser) -> None:
        self._index, self._analyser = index, analyser
        self._related = lru_cache(2)(partial(_related, index))

    def plan(self, tree: Node) -> Plan:
        if type(tree) is Text and tree.field == ANY_FIELD:
            return Plan(_within_limits(self._terms(tree, tree.quoted)))
        everything = _all_nodes(tree)
        if sum(isinstance(node, Prefix) for node in everything) > MOST_PREFIXES:
            raise QueryError(f"The query has too many wildcards: the limit is {MOST_PREFIXES}.")
        if sum(isinstance(node, Filter) and node.name == "related" for node in everything) > 1:
            raise QueryError("A query can have only one related: filter.")
        strict = any(isinstance(node, Group) and node.operator for node in wanted(tree))
        # A phrase that is simply required is left to the ranking, which tests only the best pages.
        clauses = [tree] if strict else _side_by_side(tree)
        loose = [node for node in clauses if isinstance(node, Text) and node.field == ANY_FIELD]
        conditions = [node for node in clauses if not any(node is text for text in loose)]
        if sum(not isinstance(n, Group) for c in conditions for n in _all_nodes(c)) > MOST_CLAUSES:
            raise QueryError(f"The query has too many conditions: the limit is {MOST_CLAUSES}.")

        parts = [self._analyser.terms("")]
        for number, node in enumerate(wanted(tree), 1):
            if isinstance(node, Text):
                parts.append(self._terms(node, number if node.quoted and node in loose else 0))
            elif isinstance(node, Prefix):
                parts.append(self._completion_terms(node))
        filters = [node for node in wanted(tree) if isinstance(node, Filter)]
        allowed = self._select(Group("AND", conditions))
        needs_words = any(len(self._analyser.terms(node.text)) for node in loose)
        only_exclusions = all(isinstance(node, Not) for node in conditions)
        plan = Plan(
            _within_limits(np.concatenate(parts)),
            allowed,
            suffices=not needs_words and not only_exclusions,
            collapse=not any(node.name == "copies" for node in filters),
        )
        if addresses := [node.value for node in filters if node.name == "related"]:
            return plan.lifted(self._related(addresses[0]) * self.matches(plan))
        return plan

    def matches(self, plan: Plan) -> Array:
        """Every match as a mask, copies and banned pages included."""
        terms, barrels = plan.terms, self._index.lexicon.full
        if plan.suffices and plan.allowed is not None:
            mask = plan.allowed.copy()
        else:
            mask = self._having(terms[(terms[:, ROLE] != BOUND) | (terms[:, PHRASE] > 0)], barrels)
        if plan.lift is not None:
            mask |= plan.lift > 0
        if plan.allowed is not None:
            mask &= plan.allowed
        if terms[:, PHRASE].any():
            mask = self._with_phrases(terms[terms[:, PHRASE] > 0], barrels, ANY_FIELD, mask)
        return mask

    def _terms(self, node: Text, phrase: int) -> Array:
        terms = self._analyser.terms(node.text)
        if phrase:
            terms[:, PHRASE] = phrase
        return terms

    def _completions(self, node: Prefix, most: int) -> Array:
        words = self._index.vocabulary.starting_with(fold(node.text), most)
        terms = self._analyser.whole_words(words)
        # Forms of one stem share their lists.
        _, first = np.unique(terms[:, LANGUAGES::2] >> 11, axis=0, return_index=True)
        return terms[np.sort(first)]

    def _completion_terms(self, node: Prefix) -> Array:
        """Together they weigh about as much as one word, and the rare ones are not preferred."""
        terms = self._completions(node, _SCORED_COMPLETIONS)
        if len(terms):
            terms[:, WEIGHT] = terms[:, WEIGHT].min() / len(terms) ** 0.5 + 1
            terms[:, ROLE] = PART
        return terms

    def _select(self, node: Node) -> Array | None:
        """None for a node that asks nothing, such as mere punctuation."""
        if isinstance(node, Group):
            masks = [mask for mask in map(self._select, node.children) if mask is not None]
            join = np.logical_or if node.operator == "OR" else np.logical_and
            for mask in masks[1:]:
                join(masks[0], mask, out=masks[0])
            return masks[0] if masks else None
        if isinstance(node, Not):
            excluded = self._select(node.child)
            return None if excluded is None else ~excluded
        if isinstance(node, Filter):
            if node.name == "related":
                return self._related(node.value) > 0
            return passing(self._index, node)
        return self._select_words(node)

    def _select_words(self, node: Text | Prefix) -> Array | None:
        short = node.field != ANY_FIELD
        barrels = self._index.lexicon.short if short else self._index.lexicon.full
        if isinstance(node, Prefix):
            terms = self._completions(node, MOST_COMPLETIONS)
            if not short:
                return self._having(terms, barrels)
            terms = in_short_barrels(terms)
            terms[:, PHRASE] = 1
            mask = np.zeros(len(self._index), np.bool_)
            for term in terms:
                mask |= self._with_phrases(term[None], barrels, node.field, None)
            return mask
        terms = _within_limits(self._analyser.terms(node.text))
        terms = in_short_barrels(terms) if short else terms
        terms = terms[terms[:, ROLE] <= BOUND]
        terms[:, PHRASE] = 1
        if len(terms) == 1 and not short:
            return self._having(terms, barrels)
        return self._with_phrases(terms, barrels, node.field, None) if len(terms) else None

    def _having(self, terms: Array, barrels: Array) -> Array:
        return having_any(barrels, terms, len(self._index))

    def _with_phrases(self, terms: Array, barrels: Array, field: int, among: Array | None) -> Array:
        terms = terms[terms[:, ROLE] <= BOUND]
        terms[:, REPEATS] = 0  # It counted rows that are gone.
        mask = np.ones(len(self._index), np.bool_) if among is None else among
        for term in terms:
            mask &= self._having(term[None], barrels)
        room, rows = 1 << 14, self._index.rows
        while not _keep(barrels, terms, field, rows, HitLists.with_room(room, len(terms)), mask):
            room *= 8
        return mask


def _related(index: Index, address: str) -> Array:
    from searcher.authority import related_to  # NetworkX is slow to import.

    return related_to(index, find_page(index, address))


def _within_limits(terms: Array) -> Array:
    if len(terms) >= MOST_CONDITIONS:
        if len(terms) > MOST_TERMS:
            raise QueryError(f"The query has too many words: the limit is {MOST_TERMS}.")
        if np.count_nonzero(terms[terms[:, ROLE] <= BOUND, PHRASE]) >= MOST_CONDITIONS:
            raise QueryError(f"Quote fewer words: the limit is {MOST_CONDITIONS - 1}.")
    return terms


def _all_nodes(node: Node) -> list[Node]:
    if isinstance(node, Not):
        return [node, *_all_nodes(node.child)]
    below = node.children if isinstance(node, Group) else []
    return [node, *(found for child in below for found in _all_nodes(child))]


def _side_by_side(node: Node) -> list[Node]:
    if isinstance(node, Group):
        return [found for child in node.children for found in _side_by_side(child)]
    return [node]


@kernel
def _keep(
    barrels: Array, terms: Array, field: int, rows: Array, lists: HitLists, mask: Array
) -> bool:
    """Unmark the documents that lack a phrase. False if there is too little room."""
    for document in range(len(mask)):
        if mask[document]:
            locate(barrels, terms, document, rows[document].language, lists.postings)
            if not begin(terms, lists):
                return False
            mask[document] = has_phrases(barrels, terms, lists, field)
    return True
