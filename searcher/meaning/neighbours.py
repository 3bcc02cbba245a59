"""How near each document of one index is to a query, by the vectors published so far."""

from typing import NamedTuple

import numpy as np

from indexer.arrayfile import ArrayFile
from indexer.documents import THIN
from indexer.index import Index
from indexer.kernels import Array
from indexer.keysort import locate
from indexer.meaning import graph
from indexer.meaning.vectors import quantised, scale
from searcher.meaning.scan import scan

_FROM_GRAPH = 1000  # passages


class Cosines(NamedTuple):
    """By docID. They are 0 for a document that has no vectors yet, or was not looked at."""

    lead: Array
    best: Array
    passage: Array  # the number of the best


class Neighbours:
    def __init__(self, index: Index, file: ArrayFile, dimensions: int) -> None:
        self._vectors, self._offsets = file["vectors"], file["offsets"]
        # Documents with no vectors have page -1, a spare place at the end that stays 0.
        self._pages = locate(file["pages"], np.ascontiguousarray(index.rows["checksum"]))
        self._pages[index.rows["flags"] & THIN > 0] = -1
        self._all = np.arange(len(self._offsets) - 1)
        self._unit = np.float32(scale(dimensions) ** -2)
        self._graph = graph.Graph(file["graph"], dimensions) if len(file["graph"]) else None

    def cosines(self, vector: Array, allowed: Array | None) -> Cosines:
        query = quantised(vector)
        products = np.zeros((2, len(self._offsets)), np.int32)
        nearest = np.zeros(len(self._offsets), np.uint8)
        scan(self._vectors, self._offsets, self._likely(query, allowed), query, products, nearest)
        lead, best = products.take(self._pages, axis=1).astype(np.float32) * self._unit
        return Cosines(lead, best, nearest[self._pages])

    def _likely(self, query: Array, allowed: Array | None) -> Array:
        """The pages worth scanning: all that are allowed, unless they are too many."""
        if self._graph is None:
            return self._all
        if allowed is not None:
            pages = self._pages[allowed & (self._pages >= 0)]
            if (self._offsets[pages + 1] - self._offsets[pages]).sum() <= graph.MOST_SCANNED:
                return pages
        return self._offsets.searchsorted(self._graph.nearest(query, _FROM_GRAPH), "right") - 1
