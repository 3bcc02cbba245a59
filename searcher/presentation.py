"""From ranked documents to hits: URL, title, fields and snippet."""

from indexer.documents import DESCRIBED, NOSNIPPET, THIN, UNCACHED, WITH_FIELDS
from indexer.index import Index
from indexer.kernels import Array
from searcher.analyser import Analyser
from searcher.results import Hit
from searcher.snippets import LENGTH, Passages


class Presenter:
    def __init__(self, index: Index, analyser: Analyser) -> None:
        self._index, self._analyser = index, analyser
        # Memory views index several times faster than arrays.
        self._flags, self._copies, self._dates = (
            index.rows[column].data for column in ("flags", "copies", "date")
        )

    def hits(self, results: Array) -> list[Hit]:
        hits = []
        documents, scores = results["document"].tolist(), results["score"].tolist()
        for document, score in zip(documents, scores, strict=True):
            url, title = self._index.name(document)
            flags, date = self._flags[document], self._dates[document]
            date = date if date == date else None  # not NaN
            hit = Hit(url, title, score, date, self._copies[document], not flags & UNCACHED)
            if flags & THIN:
                hit.thin = True
                hit.title = "".join(text for text, _ in self._index.anchors(document, 1))
            if flags & WITH_FIELDS:
                hit.fields = self._index.extras(document).fields
            hits.append(hit)
        return hits

    def passages(self, terms: Array, documents: Array, sections: Array) -> Passages:
        return Passages(self._index, terms, documents.copy(), sections.copy())

    def add_snippets(self, hits: list[Hit], terms: Array, results: Array) -> None:
        passages = self.passages(terms, results["document"], results["section"])
        for number, (hit, document) in enumerate(zip(hits, passages.documents, strict=True)):
            flags = self._flags[document]
            if flags & NOSNIPPET:
                continue
            if flags & DESCRIBED and not passages.is_in_text(number):
                description = self._index.extras(document).description
                hit.snippet = description[:LENGTH] + "…" * (len(description) > LENGTH)
                hit.highlights = self._analyser.highlights(hit.snippet, terms, document)
            else:
                hit.snippet, hit.highlights, hit.fragment = passages.snippet(number)
