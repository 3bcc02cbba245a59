"""Authority within a topic: Kleinberg's HITS on a small neighbourhood of the link graph."""

import networkx as nx
import numpy as np

from indexer.index import Index
from indexer.kernels import Array
from searcher.filters import mask_of

TOPIC_PAGES = 50  # a query's best results make its topic
_PARENTS = 30  # of each page, the most trusted that link to it
_MOST_LINKS = 2000


def authority_within(index: Index, topic: Array) -> Array:
    """By docID, from 0 to 1: how much those that link into a topic agree on each of its pages."""
    parents = [_parents(index, page) for page in topic]
    targets = np.repeat(topic, list(map(len, parents)))
    return _authorities(index, np.concatenate([targets[:0], *parents]), targets)


def related_to(index: Index, page: int | None) -> Array:
    """By docID, from 0 to 1: the authorities among what is cited with a page, or by it."""
    if page is None:
        return np.zeros(len(index), np.float32)
    graph = index.graph
    hubs = mask_of(index, np.append(_parents(index, page), page))
    links = np.flatnonzero(hubs[graph.sources >> 1])
    in_text = graph.sources[links] & 1 == 0
    links = links[in_text] if in_text.sum() > _PARENTS else links
    sources, targets = graph.sources[links] >> 1, graph.offsets.searchsorted(links, "right") - 1
    scores = _authorities(index, sources, targets)
    scores[index.rows["original"] == index.rows["original"][page]] = 0
    related: Array = scores / max(scores.max(), np.float32(1e-9))
    return related


def _parents(index: Index, page: int) -> Array:
    """Those that link from their text come first."""
    links = index.graph.sources[index.graph.offsets[page] : index.graph.offsets[page + 1]]
    order = np.lexsort((-index.rows["trust"][links >> 1], links & 1))
    parents: Array = (links[order[:_PARENTS]] >> 1).astype(np.int64)
    return parents


def _authorities(index: Index, sources: Array, targets: Array) -> Array:
    scores = np.zeros(len(index), np.float32)
    if not len(sources):
        return scores
    # Unweighted, a table of contents and the page that everyone links to would win every topic.
    _, hubs, fan_out = np.unique(sources, return_inverse=True, return_counts=True)
    fan_in = index.graph.offsets[targets + 1] - index.graph.offsets[targets]
    weights = (fan_out[hubs] * np.sqrt(fan_in)) ** -0.5
    kept = np.argsort(-weights, kind="stable")[:_MOST_LINKS]
    graph = nx.DiGraph()
    graph.add_weighted_edges_from(
        zip(*(c[kept].tolist() for c in (sources, targets, weights)), strict=True)
    )
    # A faint hub for all joins the pieces, of which HITS would otherwise score only one.
    pages = np.unique(targets[kept]).tolist()
    graph.add_weighted_edges_from((-1, page, 0.1 * len(pages) ** -0.5) for page in pages)
    _, found = nx.hits(graph, max_iter=1000, tol=1e-6, nstart=dict.fromkeys(graph, 1.0))
    scores[pages] = [abs(found[page]) + 1e-9 for page in pages]
    scores /= scores.max()
    return scores
