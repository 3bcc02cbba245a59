"""Which candidates are scored next: those that could still be the next result.

A candidate whose host already crowds the results needs a higher estimate for that. It is set aside
unscored, and gets what room the pages of other hosts leave.
"""

from typing import NamedTuple

from indexer.intrinsics import prefetch
from indexer.kernels import Array, as_index, inline
from indexer.weights import Tuning
from searcher.candidates import SCALE, take_best
from searcher.pool import UNCROWDED, Pool, crowding_host, kept_share
from searcher.terms import Query

# To settle the first result, and more for each after it.
MOST_ASIDE, ASIDE_PER_RESULT = 120, 10


class Queue(NamedTuple):
    tree: Array
    aside: Array  # rows of docID and estimate, best first
    batch: Array  # the same
    rows: Array
    sites: Array  # by host


@inline
def draw(
    queue: Queue,
    aside: int,
    settled: int,
    room: int,
    bar: float,
    slack: float,
    query: Query,
    pool: Pool,
    tuning: Tuning,
) -> tuple[int, int]:
    """Fill the batch with up to `room` candidates that pass `bar`, given `slack`.

    Returns their number, and the number now aside.
    """
    drawn, room = 0, min(room, len(queue.batch))
    while drawn < room and aside < MOST_ASIDE + ASIDE_PER_RESULT * settled:
        document, estimate = take_best(queue.tree, int((bar - slack) * SCALE))
        if document < 0:
            break
        prefetch(queue.rows, document)
        if settled >= UNCROWDED and _share(queue, document, query, pool, tuning) < 1:
            aside = _append(queue.aside, aside, document, estimate)
        else:
            drawn = _append(queue.batch, drawn, document, estimate)
    if drawn >= room:
        return drawn, aside
    kept = 0
    for i in range(aside):
        document, estimate = queue.aside[as_index(i), 0], queue.aside[as_index(i), 1]
        reach = (estimate / SCALE + slack) * _share(queue, document, query, pool, tuning)
        if drawn < room and reach > bar:
            drawn = _append(queue.batch, drawn, document, estimate)
        else:
            kept = _append(queue.aside, kept, document, estimate)
    return drawn, kept


@inline
def _share(queue: Queue, document: int, query: Query, pool: Pool, tuning: Tuning) -> float:
    """A page with copies does not wait, lest a copy on another host take its place."""
    row = queue.rows[as_index(document)]
    return kept_share(
        pool, -1 if row.copies else crowding_host(query, queue.sites, row.host), tuning
    )


@inline
def _append(rows: Array, count: int, document: int, estimate: int) -> int:
    rows[as_index(count), 0], rows[as_index(count), 1] = document, estimate
    return count + 1
