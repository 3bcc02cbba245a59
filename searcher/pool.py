"""The scored candidates of one query, and the order in which they become results."""

from typing import Any, NamedTuple

import numpy as np

from indexer.kernels import Array, as_index, as_int, inline
from indexer.weights import Tuning
from searcher.signals import SIGNALS
from searcher.terms import Query, is_named

GROUP = 10  # results are settled in tens, and sorted within each
RESULT = np.dtype(
    [
        ("document", "i4"),
        ("section", "i4"),
        ("host", "i8"),  # as `crowding_host` gives it
        ("key", "u8"),
        ("score", "f8"),
        ("crowding", "f8"),  # what the score lost to earlier results from its host
        ("signals", "f8", len(SIGNALS)),
    ]
)

UNCROWDED = 4  # results from one host before the next loses anything
_RAMP = 3  # further results over which the loss grows to its full size


class Pool(NamedTuple):
    results: Array
    waiting: Array
    shown: Array  # per host: its results so far


@inline
def crowding_host(query: Query, sites: Array, host: int) -> int:
    """-1 if the host cannot crowd: it is the only one, or the query names it."""
    return -1 if len(sites) == 1 or is_named(query, sites[as_index(host)]) else as_int(host)


@inline
def kept_share(pool: Pool, host: int, tuning: Tuning) -> float:
    """Of its score, if a page of this host is the next result."""
    shown = pool.shown[as_index(host)] if host >= 0 else 0
    share: float = 1 - tuning.crowding * min(max(shown - UNCROWDED + 1, 0), _RAMP) * (1 / _RAMP)
    return share


@inline
def standing(pool: Pool, entry: Any, tuning: Tuning) -> float:
    """The score that a candidate would have as the next result."""
    score: float = entry.score * kept_share(pool, entry.host, tuning)
    return score


@inline
def is_before(score: float, key: int, other_score: float, other_key: int) -> bool:
    """Ties go by the URL's checksum, which unlike the docID is the same in every build."""
    return score > other_score or (score == other_score and key < other_key)


@inline
def best_waiting(pool: Pool, waiting: int, tuning: Tuning) -> tuple[int, float]:
    best, most = 0, -1.0
    for i in range(waiting):
        entry = pool.waiting[as_index(i)]
        if entry.score >= most:
            score = standing(pool, entry, tuning)
            if is_before(score, entry.key, most, pool.waiting[best].key):
                best, most = i, score
    return best, most


@inline
def settle(pool: Pool, settled: int, waiting: int, best: int, score: float) -> None:
    """Move a waiting candidate into the results, with its `standing` as its score."""
    entry, results = pool.waiting[best], pool.results
    entry.crowding, entry.score = score - entry.score, score
    if entry.host >= 0:
        pool.shown[entry.host] += 1
    at = settled
    while at % GROUP and is_before(score, entry.key, results[at - 1].score, results[at - 1].key):
        results[at] = results[at - 1]
        at -= 1
    results[at] = pool.waiting[best]
    pool.waiting[best] = pool.waiting[waiting - 1]


@inline
def forget_hosts(pool: Pool, settled: int) -> None:
    for i in range(settled):
        pool.shown[max(pool.results[i].host, 0)] = 0
