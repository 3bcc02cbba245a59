import os
from pathlib import Path

import networkx as nx
import numpy as np
import pytest

from indexer.pagerank import FARTHEST, NAVIGATION_WEIGHT, Graph, click_distances, pagerank


def reference(pages, sources, targets, navigation=None, restart=None):
    graph = nx.MultiDiGraph()
    graph.add_nodes_from(range(pages))
    weights = (
        np.where(navigation, NAVIGATION_WEIGHT, 1) if navigation is not None else sources * 0 + 1
    )
    graph.add_weighted_edges_from(
        zip(sources.tolist(), targets.tolist(), weights.tolist(), strict=True)
    )
    restart = None if restart is None else dict(enumerate(restart))
    ranks = nx.pagerank(graph, personalization=restart, tol=1e-14, max_iter=2000)
    return np.array([ranks[page] for page in range(pages)])


@pytest.mark.parametrize("seed", range(4))
def test_agrees_with_networkx_on_dead_ends_self_links_and_repeats(seed):
    chance = np.random.default_rng(seed)
    pages, links = 400, 300 * (seed + 1) ** 2
    sources = chance.integers(0, pages * 3 // 4, links)
    targets = (pages * chance.random(links) ** 3).astype(int)
    targets[:20] = sources[:20]
    sources[20:60], targets[20:60] = sources[60:100], targets[60:100]
    ours = pagerank(Graph.from_links(pages, sources, targets))
    assert np.abs(ours - reference(pages, sources, targets)).sum() < 1e-6

    navigation, restart = chance.integers(0, 2, links), 1.0 * (np.arange(pages) % 40 == 0)
    ours = pagerank(Graph.from_links(pages, sources, targets, navigation), restart)
    assert np.abs(ours - reference(pages, sources, targets, navigation, restart)).sum() < 1e-6


def test_agrees_with_networkx_on_wikispeedia():
    if not (root := os.environ.get("FIRKIN_REFERENCE_DATA")):
        pytest.skip("FIRKIN_REFERENCE_DATA is not set")
    lines = Path(root, "conformance/graph-wikispeedia/links.tsv").read_text().splitlines()
    pairs = np.array([line.split("\t") for line in lines if line[:1] not in "#"])
    names, numbers = np.unique(pairs, return_inverse=True)
    sources, targets = numbers.reshape(-1, 2).T
    ours = pagerank(Graph.from_links(len(names), sources, targets))
    assert np.abs(ours - reference(len(names), sources, targets)).sum() < 1e-6


def test_click_distance_is_capped():
    chain = Graph.from_links(12, np.arange(10), np.arange(1, 11))
    clicks = click_distances(chain, np.arange(12) == 0)
    assert clicks.tolist() == [*range(FARTHEST), *[FARTHEST] * 4]
