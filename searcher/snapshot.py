"""A search of one published index, from the query's text to its hits."""

from contextlib import suppress
from functools import cached_property
from typing import TYPE_CHECKING, Literal, TypeAlias

import numpy as np

from indexer.documents import UNCACHED
from indexer.index import Index
from indexer.kernels import Array
from indexer.static_rank import static_signals
from pagestore.text import unmarked
from searcher.analyser import Analyser
from searcher.cached import CachedPage, cached_page
from searcher.errors import QueryError
from searcher.facets import count_facets
from searcher.filters import find_page, mask_of
from searcher.matching import Matcher, Plan
from searcher.owner import Rules
from searcher.presentation import Presenter
from searcher.query import parse, without_quotes
from searcher.ranking import MOST_RESULTS, Ranked, Ranker
from searcher.results import Hit, Results
from searcher.signals import SIGNALS

if TYPE_CHECKING:
    from searcher.meaning.fusion import Meaning, Nearness
    from searcher.spelling import Speller

Order: TypeAlias = Literal["relevance", "date", "authority"]

_AUTHORITY = 0.5  # what the best authority on a topic gains


class Snapshot:
    def __init__(self, index: Index) -> None:
        self.index = index
        self._ranking = index.options.ranking()
        self._rules = Rules(index)
        self._analyser = Analyser(index, self._ranking)
        self._matcher = Matcher(index, self._analyser)
        self._ranker = Ranker(index, self._ranking, self._rules.static, self._analyser.sites)
        self._presenter = Presenter(index, self._analyser)
        self._meaning: Meaning | None = None
        if index.options.meaning_enabled:
            from searcher.meaning import fusion

            self._meaning = fusion.Meaning(index, self._analyser)

    def search(
        self,
        query: str,
        limit: int = 10,
        offset: int = 0,
        snippets: bool = True,
        explain: bool = False,
        sort: Order = "relevance",
        facets: bool = False,
        suggest: bool = False,
    ) -> Results:
        if limit < 0 or offset < 0:
            raise QueryError("The limit and the offset cannot be negative.")
        if offset + limit > MOST_RESULTS:
            raise QueryError(f"Only the first {MOST_RESULTS:,} results can be had.")
        query = query if query.isprintable() else unmarked(query)
        plan = self._plan(query)
        if near := self._meaning.nearness(query, plan) if self._meaning else None:
            plan = plan.lifted(near.lift)
        if sort == "authority":
            plan = self._with_authority(plan)
        elif sort not in ("relevance", "date"):
            raise QueryError("Results can be sorted by relevance, date or authority.")
        if sort == "date":
            ranked = self._newest(plan, offset, limit)
        else:
            ranked = self._ranker.rank(plan, offset, limit)
        # A pasted error message quotes names of the user's own.
        if not ranked.total and (plain := without_quotes(query, fewest=4)):
            results = self.search(plain, limit, offset, snippets, explain, sort, facets, False)
            results.query, results.relaxed = query, True
            return results
        results = Results(query, ranked.total, ranked.exact, self._presenter.hits(ranked.results))
        if snippets:
            self._presenter.add_snippets(results.hits, plan.terms, ranked.results)
            if near and self._meaning:
                self._meaning.show_why(results.hits, plan, ranked.results, near)
        if explain:
            self._explain(results.hits, plan, ranked, near)
        if facets:
            results.facets = count_facets(self.index, self._matches(plan))
        if suggest:
            results.suggestion = self._speller.correct(results.query)
        return results

    def complete(self, typed: str, limit: int = 8) -> list[str]:
        from searcher.completions import complete

        return complete(self.index, self._analyser, self._ranker, self.visible, typed, limit)

    def cached(self, url: str, query: str = "") -> CachedPage | None:
        """None if the page is not in the index, is banned, or asks not to be shown."""
        page = find_page(self.index, url)
        if page is None or not self.visible[page]:
            return None
        if self.index.rows["flags"][page] & UNCACHED:
            return None
        terms = self._plan(unmarked(query)).terms if query.strip() else self._analyser.terms("")
        return cached_page(self.index, page, terms)

    @cached_property
    def visible(self) -> Array:
        """A mask of the documents that are not banned."""
        return self._rules.static >= 0

    def compile_kernels(self) -> None:
        """Run every kernel, so that no later query waits for the compiler."""
        word = self.index.vocabulary[0] if len(self.index.vocabulary.counts) else "a"
        for query in (f"{word} qqqq", f'"{word} a" intitle:{word} site:a/b'):
            with suppress(QueryError):
                self.search(query, facets=True, suggest=True)
        if len(self.index):
            terms, first = self._analyser.terms(word), np.zeros(1, np.int32)
            cached_page(self.index, 0, terms)
            self._presenter.passages(terms, first, first).snippet(0)

    def _plan(self, query: str) -> Plan:
        plan = self._matcher.plan(parse(query, self.index.fields))
        pins = self._rules.pins(query)
        return plan if pins is None else plan.lifted(pins)

    def _matches(self, plan: Plan) -> Array:
        mask: Array = self._matcher.matches(plan) & self.visible
        return mask

    def _with_authority(self, plan: Plan) -> Plan:
        from searcher.authority import TOPIC_PAGES, authority_within

        topic = self._ranker.rank(plan, 0, TOPIC_PAGES).results["document"]
        return plan.lifted(_AUTHORITY * authority_within(self.index, topic))

    def _newest(self, plan: Plan, offset: int, limit: int) -> Ranked:
        matches = self._by_date[self._matches(plan)[self._by_date]]
        if plan.collapse:
            rows = self.index.rows
            copies = np.flatnonzero((rows["copies"] > 0)[matches])
            firsts = np.unique(rows["original"][matches[copies]], return_index=True)[1]
            matches = np.delete(matches, np.delete(copies, firsts))
        page = matches[offset : offset + limit]
        only = Plan(plan.terms, mask_of(self.index, page), True, plan.lift, collapse=False)
        ranked = self._ranker.rank(only, 0, len(page))
        results = np.sort(ranked.results, order="document")[np.argsort(np.argsort(page))]
        return Ranked(results, len(matches), True, ranked.prior)

    @cached_property
    def _by_date(self) -> Array:
        """All docIDs, newest first. Pages with no date come last."""
        return np.lexsort((self.index.rows["key"], -self.index.rows["date"])).astype(np.int32)

    @cached_property
    def _speller(self) -> "Speller":
        from searcher.spelling import Speller

        return Speller(self.index, self._analyser, self.visible)

    @cached_property
    def _static_signals(self) -> dict[str, Array]:
        return static_signals(self.index.rows, self._ranking) | self._rules.signals

    def _explain(
        self, hits: list[Hit], plan: Plan, ranked: Ranked, near: "Nearness | None"
    ) -> None:
        for hit, result in zip(hits, ranked.results, strict=True):
            document = result["document"]
            signals = dict(zip(SIGNALS, result["signals"].tolist(), strict=True))
            for name, values in self._static_signals.items():
                signals[name] = ranked.prior * float(values[document])
            if plan.lift is not None:
                signals["lift"] = float(plan.lift[document])
            if near:
                signals["meaning"] = float(near.lift[document])
                if lift := signals.pop("lift") - signals["meaning"]:
                    signals["lift"] = lift
            hit.explanation = signals | {"crowding": float(result["crowding"])}
