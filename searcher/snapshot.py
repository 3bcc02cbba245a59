"""A search of one published index, from the query's text to its hits."""

from functools import cached_property

from indexer.documents import DESCRIBED, NOSNIPPET, THIN, WITH_FIELDS
from indexer.index import Index
from indexer.kernels import Array
from indexer.static_rank import static_signals
from searcher.errors import QueryError
from searcher.matching import Matcher, Plan
from searcher.query import parse
from searcher.ranking import MOST_RESULTS, Ranked, Ranker
from searcher.results import Hit, Results
from searcher.signals import SIGNALS
from searcher.snippets import LENGTH, Passages
from searcher.analyser import Analyser


class Snapshot:
    def __init__(self, index: Index) -> None:
        self.index = index
        self.ranking = index.options.ranking()
        self.analyser = Analyser(index, self.ranking)
        self.matcher = Matcher(index, self.analyser)
        self.ranker = Ranker(index, self.ranking, self.analyser.sites.of_document)
        # Memory views index several times faster than arrays.
        self._names, self._name_offsets = index.names.data, index.name_offsets.data
        self._flags, self._copies, self._segments, self._pages = (
            index.rows[column].data for column in ("flags", "copies", "segment", "page")
        )

    def search(
        self,
        query: str,
        limit: int = 10,
        offset: int = 0,
        snippets: bool = True,
        explain: bool = False,
        sort: str = "relevance",
        facets: bool = False,
    ) -> Results:
        if limit < 0 or offset < 0:
            raise QueryError("The limit and the offset cannot be negative.")
        if offset + limit > MOST_RESULTS:
            raise QueryError(f"Only the first {MOST_RESULTS:,} results can be had. Narrow the query.")
        plan = self.matcher.plan(parse(query, self.index.fields))
        ranked = self.ranker.rank(plan, offset, limit)
        hits = self._hits(ranked.results)
        if snippets and hits:
            self._add_snippets(hits, plan, ranked.results)
        if explain:
            self._explain(hits, plan, ranked)
        return Results(query, ranked.total, ranked.exact, hits)

    def compile_kernels(self) -> None:
        self.search("a b")

    def _hits(self, results: Array) -> list[Hit]:
        hits, names, offsets = [], self._names, self._name_offsets
        documents, scores = results["document"].tolist(), results["score"].tolist()
        for document, score in zip(documents, scores, strict=True):
            url, title, _ = str(names[offsets[document] : offsets[document + 1]], "utf-8").split("\0")
            hit = Hit(url, title, score, copies=self._copies[document])
            if self._flags[document] & THIN:
                hit.thin, hit.title = True, next(iter(self.index.anchors(document)), [""])[0]
            if self._flags[document] & WITH_FIELDS:
                texts = self.index.texts(self._segments[document])
                hit.fields = texts.extras(self._pages[document]).fields
            hits.append(hit)
        return hits

    def _add_snippets(self, hits: list[Hit], plan: Plan, results: Array) -> None:
        documents = results["document"].copy()
        passages = Passages(self.index, plan.terms, documents, results["section"].copy())
        for number, (hit, document) in enumerate(zip(hits, documents.tolist(), strict=True)):
            flags, segment, page = (c[document] for c in (self._flags, self._segments, self._pages))
            if flags & NOSNIPPET:
                continue
            if flags & DESCRIBED and not passages.is_in_text(number):
                description = self.index.texts(segment).extras(page).description
                hit.snippet = description[:LENGTH] + "…" * (len(description) > LENGTH)
                hit.highlights = self.analyser.highlights(hit.snippet, plan.terms, document)
            else:
                hit.snippet, hit.highlights, hit.fragment = passages.snippet(number, segment, page)

    @cached_property
    def _static_signals(self) -> dict[str, Array]:
        return static_signals(self.index.rows, self.ranking)

    def _explain(self, hits: list[Hit], plan: Plan, ranked: Ranked) -> None:
        static = self._static_signals | ({} if plan.lift is None else {"lift": plan.lift})
        for hit, result in zip(hits, ranked.results, strict=True):
            hit.explanation = {
                **dict(zip(SIGNALS, result["signals"].tolist(), strict=True)),
                **{name: ranked.prior * float(v[result["document"]]) for name, v in static.items()},
                "crowding": float(result["crowding"]),
            }
