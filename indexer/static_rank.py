"""What a document is worth before any query: its rank, its depth and, on request, its age."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np

from indexer.documents import DOCUMENT, FULL_BELIEF, Documents
from indexer.duplicates import find_originals
from indexer.kernels import Array
from indexer.options import Ranking
from indexer.pagerank import FARTHEST, Graph, click_distances, pagerank

_TOLERANCE = 1e-6
_HALF_LIFE = 365 * 86400.0
_TRUSTED_SITE = 4.0  # a site with the trust of so many average pages is half trusted
_INFLATION = 6.0  # how far honest PageRank may run ahead of trust
_COPY_PENALTY = 0.02


def rank_documents(documents: Documents, graph: Graph, ranking: Ranking) -> Array:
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
    seeded = np.bincount(hosts, seeds)
    restart = seeds * (np.bincount(hosts) / np.maximum(seeded, 1))[hosts]
    # What lies on a seed's site but far from the seed is vouched for by that site's sitemap.
    rows["clicks"] = click_distances(graph, seeds)
    restart += (rows["clicks"] == FARTHEST) & (seeded > 0)[hosts]
    with ThreadPoolExecutor(1) as pool:
        trust = pool.submit(pagerank, graph, restart, _TOLERANCE)
        rows["pagerank"] = pagerank(graph, tolerance=_TOLERANCE) * count
        rows["trust"] = trust.result() * count
    rows["belief"] = FULL_BELIEF * (1 - ranking.distrust * (1 - _credit(rows, seeds)))
    return rows


def _credit(rows: Array, seeds: Array) -> Array:
    """From 0 to 1: the site's trust, less what the page's rank owes to pages that nobody trusts."""
    hosts = rows["host"]
    seeded = np.bincount(hosts, seeds) > 0
    # In shares of the seeds' own pages, which no one else can add to.
    received = np.bincount(hosts, rows["trust"]) * seeded[hosts].sum() / max(len(rows), 1)
    site = np.where(seeded, 1, received / (received + _TRUSTED_SITE))
    earned = _INFLATION * (1 + _INFLATION * rows["trust"]) / rows["pagerank"]
    credit: Array = site[hosts] * np.minimum(1, earned)
    return credit


def mark_copies(documents: Documents, rows: Array) -> None:
    # The URL's length and checksum break ties, so the choice does not depend on the crawl's order.
    tie = documents.rows["url_length"] + rows["key"] / 2.0**64
    merit = np.round(np.log(rows["pagerank"], dtype=np.float64), 2) - tie * 1e-7
    merit[documents.canonicals != np.arange(len(rows))] -= 100
    originals = find_originals(documents.rows, documents.sketches, merit)
    rows["original"] = originals = originals[documents.canonicals]
    rows["copies"] = np.bincount(originals, minlength=len(rows))[originals].clip(max=1 << 16) - 1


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
        "language": ranking.language / 2 * (languages / len(rows))[rows["language"]],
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
    signals = np.array(list(static_signals(rows, ranking).values()), np.float32)
    total: Array = signals.sum(axis=0)
    return total
