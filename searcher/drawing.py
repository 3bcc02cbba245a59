"""Which candidates are scored next: those that could still be the next result.

A candidate whose host already crowds the results needs a higher estimate for that. It is set aside
unscored, and looked at again when the bar has fallen.
"""

from typing import NamedTuple

from indexer.kernels import Array, as_index, as_int, inline
from indexer.weights import Tuning
from searcher.candidates import SCALE, take_best
from searcher.pool import Pool, kept_share
from searcher.terms import Query, is_named

DOCUMENT, ESTIMATE, HOST = range(3)


class Queue(NamedTuple):
    tree: Array
    aside: Array  # rows of DOCUMENT, ESTIMATE and HOST, best first
    batch: Array  # the same
    rows: Array
    sites: Array  # by host


@inline
def draw(
    queue: Queue,
    aside: int,
    most_aside: int,
    most_drawn: int,
    bar: float,
    slack: float,
    query: Query,
    pool: Pool,
    tuning: Tuning,
) -> tuple[int, int]:
    """Fill the batch with those that pass `bar`, given `slack`.

    Returns their number, and the number now aside.
    """
    drawn = kept = looked = 0
    most_drawn = min(most_drawn, len(queue.batch))
    while looked < aside or (drawn < most_drawn and kept < most_aside):
        if looked < aside:
            document, estimate, host = _row(queue.aside, looked)
            looked, share = looked + 1, kept_share(pool, host, tuning)
        else:
            document, estimate = take_best(queue.tree, int((bar - slack) * SCALE))
            if document < 0:
                break
            row = queue.rows[as_index(document)]
            host = as_int(row.host)
            host = -1 if len(queue.sites) == 1 or is_named(query, queue.sites[host]) else host
            # A page with copies does not wait, lest a copy on another host take its place.
            share = 1.0 if row.copies else kept_share(pool, host, tuning)
        if drawn < most_drawn and (estimate / SCALE + slack) * share > bar:
            drawn = _append(queue.batch, drawn, document, estimate, host)
        else:
            kept = _append(queue.aside, kept, document, estimate, host)
    return drawn, kept


@inline
def _row(rows: Array, i: int) -> tuple[int, int, int]:
    return rows[as_index(i), DOCUMENT], rows[as_index(i), ESTIMATE], rows[as_index(i), HOST]


@inline
def _append(rows: Array, count: int, document: int, estimate: int, host: int) -> int:
    row = as_index(count)
    rows[row, DOCUMENT], rows[row, ESTIMATE], rows[row, HOST] = document, estimate, host
    return count + 1
