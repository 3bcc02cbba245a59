"""USearch's HNSW graph, for more passages than a query has time to scan."""

from collections.abc import Iterable

import numpy as np
from usearch.index import Index

from indexer.kernels import Array

MOST_SCANNED = 400_000


def build_graph(chunks: Iterable[Array], dimensions: int, threads: int) -> Array:
    """As bytes. A passage is known by its row."""
    graph = Index(ndim=dimensions, metric="cos", dtype="i8", enable_key_lookups=False)
    for chunk in chunks:
        graph.add(np.arange(len(graph), len(graph) + len(chunk)), chunk, threads=threads)
    return np.frombuffer(graph.save() or b"", np.uint8)


class Graph:
    """Reads the mapped bytes in place."""

    def __init__(self, stored: Array, dimensions: int) -> None:
        self._stored = stored
        self._graph = Index(ndim=dimensions, metric="cos", dtype="i8", enable_key_lookups=False)
        self._graph.view(stored.data)

    def nearest(self, vector: Array, count: int) -> Array:
        return np.asarray(self._graph.search(vector, count, threads=1).keys, np.int64)
