"""From a query's tree to its terms and to the documents that its operators allow.

Plain words are optional: a page needs just one, and scores more for each. Phrases, operators and
filters are conditions. Once a query says AND or OR, its plain words are conditions too.
"""

from functools import lru_cache, partial

import numpy as np
from msgspec import Struct, structs

from indexer.index import Index
from indexer.kernels import Array
from indexer.stems import fold
from searcher.analyser import Analyser
from searcher.candidates import MOST_CONDITIONS
from searcher.errors import QueryError
from searcher.filters import find_page, passing
from searcher.query import ANY_FIELD, Filter, Group, Node, Not, Prefix, Text, wanted
from searcher.selection import with_any, with_phrases
from searcher.terms import (
    BOUND,
    LANGUAGES,
    MOST_TERMS,
    PART,
    PHRASE,
    ROLE,
    WEIGHT,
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
        terms = plan.terms
        if plan.suffices and plan.allowed is not None:
            mask = plan.allowed.copy()
        else:
            matching = (terms[:, ROLE] != BOUND) | (terms[:, PHRASE] > 0)
            mask = with_any(self._index, terms[matching], ANY_FIELD)
        if plan.lift is not None:
            mask |= plan.lift > 0
        if plan.allowed is not None:
            mask &= plan.allowed
        if terms[:, PHRASE].any():
            mask = with_phrases(self._index, terms[terms[:, PHRASE] > 0], ANY_FIELD, mask)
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
        if isinstance(node, Prefix):
            return with_any(self._index, self._completions(node, MOST_COMPLETIONS), node.field)
        terms = _within_limits(self._terms(node, 0))
        terms[:, PHRASE] = 1
        return with_phrases(self._index, terms, node.field) if len(terms) else None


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
