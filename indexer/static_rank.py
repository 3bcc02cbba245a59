"""What a document is worth before any query: its rank, its depth and, on request, its age."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np

from indexer.documents import DOCUMENT, Documents
from indexer.duplicates import find_originals
from indexer.kernels import Array
from indexer.options import Ranking
from indexer.pagerank import FARTHEST, Graph, click_distances, pagerank

_TOLERANCE = 1e-6
_HALF_LIFE = 365 * 86400.0
_COPY_PENALTY = 0.02


def rank_documents(documents: Documents, graph: Graph) -> Array:
    """The rows of the document index."""
    pages, count = documents.rows, len(documents.rows)
    rows = np.zeros(count, DOCUMENT)
    for column in set(DOCUMENT.names or ()) & set(pages.dtype.names or ()):
        rows[column] = pages[column]
    rows["segment"] = np.searchsorted(documents.first_records, documents.records, "right") - 1
    rows["page"] = documents.records - documents.first_records[rows["segment"]]

    seeds = pages["depth"] == pages["depth"].min(initial=255)
    # Each site's seeds share out a weight equal to its size, so large sites are not starved.
    hosts = pages["host"]
    restart = seeds * (np.bincount(hosts) / np.maximum(np.bincount(hosts, seeds), 1))[hosts]
    with ThreadPoolExecutor(1) as pool:
        trust = pool.submit(pagerank, graph, restart, _TOLERANCE)
        rows["pagerank"] = pagerank(graph, tolerance=_TOLERANCE) * count
        rows["trust"] = trust.result() * count
    rows["clicks"] = click_distances(graph, seeds)
    return rows


def mark_copies(documents: Documents, rows: Array) -> None:
    # The URL's length and checksum break ties, so the choice does not depend on the crawl's order.
    tie = documents.rows["url_length"] + rows["key"] / 2.0**64
    merit = np.round(np.log(rows["pagerank"], dtype=np.float64), 2) - tie * 1e-7
    merit[documents.canonicals != np.arange(len(rows))] -= 100
    originals = find_originals(documents.rows, documents.sketches, merit)
    rows["original"] = originals = originals[documents.canonicals]
    rows["copies"] = np.bincount(originals, minlength=len(rows))[originals] - 1


def static_signals(rows: Array, ranking: Ranking) -> dict[str, Array]:
    """Each is at least 0, in units of a query's full weight."""
    # A farm can raise its PageRank at will, but its trust only as far as honest pages link to it.
    rank = np.minimum(rows["pagerank"], 1 + 4 * rows["trust"]) ** 0.6
    steps = np.minimum(rows["url_depth"], FARTHEST) + rows["clicks"]
    languages = np.bincount(rows["language"])
    signals = {
        "pagerank": ranking.pagerank * rank / (1 + rank),
        "depth": ranking.depth * (2 * FARTHEST - steps) / 4,
        # Among translations that match alike, the index's main language is the best guess.
        "language": ranking.language / 4 * (languages / len(rows))[rows["language"]],
        "original": _COPY_PENALTY * (rows["original"] == np.arange(len(rows))),
    }
    if ranking.freshness:
        # Age counts from the newest page, so that an index ranks alike on any day.
        ages = np.nanmax(rows["date"], initial=0) - rows["date"]
        recent = np.nan_to_num(0.5 ** (ages / _HALF_LIFE))
        often = rows["changes"] / (rows["changes"] + 12.0)
        signals["freshness"] = ranking.freshness * (2 * recent + often) / 3
    return signals


def static_rank(rows: Array, ranking: Ranking) -> Array:
    total: Array = np.sum(list(static_signals(rows, ranking).values()), axis=0, dtype=np.float32)
    return total
