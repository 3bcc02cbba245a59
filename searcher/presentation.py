"""From ranked documents to hits: URL, title, fields and snippet."""

import numpy as np

from indexer.documents import DESCRIBED, NOSNIPPET, THIN, UNCACHED, WITH_FIELDS
from indexer.index import Index
from indexer.intrinsics import prefetch
from indexer.kernels import Array, as_int, kernel
from indexer.ragged import copy
from searcher.analyser import Analyser
from searcher.results import Hit
from searcher.snippets import LENGTH, Passages

_NAME_BYTES = 400  # the room first tried for a URL and its title


class Presenter:
    def __init__(self, index: Index, analyser: Analyser) -> None:
        self._index, self._analyser = index, analyser
        self._tables = index.rows, index.names, index.name_offsets
        self._flags = index.rows["flags"].data  # A memory view indexes several times faster.

    def hits(self, results: Array) -> list[Hit]:
        numbers, size = np.empty((4, len(results))), _NAME_BYTES * len(results)
        while True:
            text = np.empty(size, np.uint8)
            size, unusual = _describe(*self._tables, results, numbers, text)
            if size <= len(text):
                break
        names = str(text.data[:size], "utf-8").split("\0")
        scores, dates, copies, cached = numbers.tolist()
        known = [date if date == date else None for date in dates]  # not NaN
        columns = names[::2], names[1::2], scores, known, map(int, copies), map(bool, cached)
        hits = list(map(Hit, *columns))
        for hit, document in (
            zip(hits, results["document"].tolist(), strict=True) if unusual else ()
        ):
            if self._flags[document] & THIN:
                hit.thin = True
                hit.title = "".join(text for text, _ in self._index.anchors(document, 1))
            if self._flags[document] & WITH_FIELDS:
                hit.fields = self._index.extras(document).fields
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


@kernel
def _describe(
    rows: Array, names: Array, offsets: Array, results: Array, numbers: Array, text: Array
) -> tuple[int, bool]:
    """The size of the names, which are in `text` if they fit, and whether any hit needs more."""
    size = flags = 0
    for i in range(len(results)):
        document = results[i].document
        prefetch(names, offsets[document])
        prefetch(names, offsets[document + 1])
        row = rows[document]
        numbers[0, i], numbers[1, i], numbers[2, i] = results[i].score, row.date, row.copies
        numbers[3, i], flags = not row.flags & UNCACHED, flags | row.flags
    for result in results:
        start, end = as_int(offsets[result.document]), as_int(offsets[result.document + 1])
        if size + end - start <= len(text):
            copy(names, start, text, size, end - start)
        size += end - start
    return size, flags & (THIN | WITH_FIELDS) != 0
