"""Counts of a query's matches by site, type and language."""

from collections import Counter

import numpy as np

from indexer.index import Index
from indexer.kernels import Array
from searcher.filters import file_type, sites_of

_MOST_VALUES = 30


def count_facets(index: Index, matches: Array) -> dict[str, dict[str, int]]:
    """Under the name of each filter, commonest value first. Copies of a page count once.

    A count is what that filter would leave, so a site's includes its subdomains.
    """
    documents = np.flatnonzero(matches)
    is_copy = index.rows["copies"][documents] > 0
    originals = index.rows["original"][documents[is_copy]].astype(np.int64)
    facets = {}
    for name, column, values in (
        ("site", "host", index.hosts),
        ("filetype", "media_type", list(map(file_type, index.media_types))),
        ("lang", "language", index.languages),
    ):
        numbers = index.rows[column][documents]
        once = np.unique(originals << 32 | numbers[is_copy]) & 0xFFFFFFFF
        counts = np.bincount(np.concatenate((numbers[~is_copy], once)))
        totals = Counter[str]()
        for number in np.argsort(-counts, kind="stable")[: 2 * _MOST_VALUES].tolist():
            if counts[number] and values[number]:
                totals[values[number]] += int(counts[number])
        if name == "site":
            _add_subdomains(totals, values, counts)
        facets[name] = dict(totals.most_common(_MOST_VALUES))
    return facets


def _add_subdomains(totals: Counter[str], hosts: list[str], counts: Array) -> None:
    endings = tuple(f".{site}" for site in totals)
    for number in np.flatnonzero(counts).tolist():
        host = hosts[number]
        if ":" in host or host.endswith(endings):
            for site in sites_of(host) & totals.keys() - {host}:
                totals[site] += int(counts[number])
