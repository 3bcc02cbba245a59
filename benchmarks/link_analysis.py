"""PageRank on a seeded graph that each side has already built."""

import time
from collections.abc import Callable, Iterator
from functools import partial

import igraph
import networkx
import numpy as np
from scipy.sparse import csr_array

from benchmarks.processes import in_turn
from benchmarks.rows import Row
from benchmarks.synthetic import link_targets
from benchmarks.workspace import Workspace
from indexer.kernels import Array
from indexer.pagerank import DAMPING, Graph
from indexer.pagerank import pagerank as firkin_pagerank

_TOLERANCE = 1e-10  # igraph's, which cannot be changed


def _links(pages: int, links: int) -> tuple[Array, Array]:
    """No repeats or self-links, which the peers count differently. A tenth are dead ends."""
    chance, drawn = np.random.default_rng(1), 2 * links
    sources = chance.integers(0, pages - pages // 10, drawn)
    targets = link_targets(chance, pages, drawn)
    distinct = np.unique((sources * pages + targets)[sources != targets])
    kept = np.sort(chance.choice(distinct, links, replace=False))
    return kept // pages, kept % pages


def _exact(pages: int, sources: Array, targets: Array) -> Array:
    shares = DAMPING / np.bincount(sources)[sources]
    matrix = csr_array((shares, (targets, sources)), (pages, pages))
    ranks, change = np.full(pages, 1 / pages), 1.0
    while change > _TOLERANCE / 1000:
        passed = matrix @ ranks
        passed += (1 - passed.sum()) / pages
        ranks, change = passed, np.abs(passed - ranks).sum()
    return ranks


def pagerank(work: Workspace) -> Iterator[Row]:
    """PageRank against igraph and NetworkX."""
    pages = work.links // 10
    sources, targets = _links(pages, work.links)
    exact = _exact(pages, sources, targets)
    ours = partial(firkin_pagerank, Graph.from_links(pages, sources, targets), None, _TOLERANCE)
    ours()  # not timed: it loads the kernels

    def race(peer: str, theirs: Callable[[], object], lead: float) -> Row:
        errors = {}

        def timed(rank: Callable[[], object]) -> float:
            started = time.perf_counter()
            ranks = rank()
            seconds = time.perf_counter() - started
            errors[rank] = np.abs(
                exact - (list(ranks.values()) if isinstance(ranks, dict) else ranks)
            )
            return seconds

        firkin, other = in_turn(work.runs, partial(timed, ours), partial(timed, theirs))
        note = f"L1 errors {errors[ours].sum():.0e} and {errors[theirs].sum():.0e}"
        return Row(f"PageRank, {work.links:,} links", "s", firkin, peer, other, lead, note=note)

    graph = igraph.Graph(pages, np.column_stack([sources, targets]), directed=True)
    yield race("igraph", partial(graph.pagerank, damping=DAMPING), 2)
    nodes = list(range(pages))
    graph = networkx.empty_graph(nodes, networkx.DiGraph)
    graph.add_edges_from((nodes[s], nodes[t]) for s, t in zip(sources, targets, strict=True))
    settings = {"max_iter": 1000, "tol": _TOLERANCE / pages, "weight": None}
    yield race("NetworkX", partial(networkx.pagerank, graph, DAMPING, **settings), 20)
