"""PageRank and click distance over the links database."""

from typing import NamedTuple

import numpy as np

from indexer.kernels import Array, as_index, as_int, kernel
from indexer.ragged import offsets_of

DAMPING = 0.85
NAVIGATION_WEIGHT = 0.2  # of a link in a menu, beside 1 for a link in the text
FARTHEST = 8  # clicks; pages beyond it, or out of reach, count as this far

_MOST_SWEEPS = 500


class Graph(NamedTuple):
    """The links into page `i` are `sources[offsets[i]:offsets[i + 1]]`: `docID << 1 | in menu`."""

    offsets: Array
    sources: Array

    @classmethod
    def from_links(
        cls, pages: int, sources: Array, targets: Array, navigation: Array | int = 0
    ) -> "Graph":
        """Every link counts, repeats and self-links too."""
        edges = np.sort(edges_of(sources, targets, navigation))
        return cls(offsets_of(np.bincount(targets, minlength=pages)), edges.astype(np.uint32))

    @property
    def pages(self) -> int:
        return len(self.offsets) - 1


def edges_of(sources: Array, targets: Array, navigation: Array | int) -> Array:
    """Links as integers that sort by target."""
    edges: Array = targets.astype(np.int64) << 32 | sources.astype(np.int64) << 1 | navigation
    return edges


def pagerank(graph: Graph, restart: Array | None = None, tolerance: float = 1e-8) -> Array:
    """Ranks that sum to 1. A surfer who is bored or at a dead end goes where `restart` weighs.

    Sweeps end when one changes the ranks by less than `tolerance` in all.
    """
    restart = np.ones(graph.pages) if restart is None else restart.astype(np.float64)
    restart /= restart.sum()
    ranks: Array = restart.copy()
    shares = np.zeros(graph.pages)
    _add_out_weights(graph.sources, shares)
    dead_ends = np.flatnonzero(shares == 0)
    np.divide(DAMPING, shares, out=shares, where=shares > 0)
    for _ in range(_MOST_SWEEPS if graph.pages else 0):
        restarting = 1 - DAMPING + DAMPING * ranks[dead_ends].sum()
        change = _sweep(graph, shares, restart, restarting, ranks, ranks * shares)
        ranks /= ranks.sum()
        if change < tolerance:
            break
    return ranks


@kernel
def _add_out_weights(sources: Array, totals: Array) -> None:
    for source in sources:
        totals[as_index(source >> 1)] += NAVIGATION_WEIGHT if source & 1 else 1.0


@kernel
def _sweep(
    graph: Graph, shares: Array, restart: Array, restarting: float, ranks: Array, passed: Array
) -> float:
    """Gauss-Seidel: a new rank is used at once, which about halves the number of sweeps."""
    change = 0.0
    for page in range(len(ranks)):
        total = in_menus = 0.0
        for link in range(graph.offsets[page], graph.offsets[page + 1]):
            source = as_int(graph.sources[as_index(link)])
            total += passed[as_index(source >> 1)]
            in_menus += passed[as_index(source >> 1)] * (source & 1)
        rank = total - (1 - NAVIGATION_WEIGHT) * in_menus + restarting * restart[page]
        change += abs(rank - ranks[page])
        ranks[page], passed[page] = rank, rank * shares[page]
    return change


def click_distances(graph: Graph, seeds: Array) -> Array:
    clicks = np.where(seeds, 0, FARTHEST).astype(np.uint8)
    _spread(graph, clicks)
    return clicks


@kernel
def _spread(graph: Graph, clicks: Array) -> None:
    for distance in range(1, FARTHEST):
        for page in range(len(clicks)):
            if clicks[page] == FARTHEST:
                for link in range(graph.offsets[page], graph.offsets[page + 1]):
                    if clicks[as_index(graph.sources[as_index(link)] >> 1)] < distance:
                        clicks[page] = distance
                        break
