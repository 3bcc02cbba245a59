"""Words that name a site, on an index of several.

In "postgres data types" the first word says where to look. Every page of that site is about it,
whether or not it says so, and saying it often makes no page a better answer.
"""

from collections import Counter
from collections.abc import Callable, Iterable
from math import log

import numpy as np

from indexer.index import Index
from indexer.kernels import Array

MOST_SITES = 63  # the largest; a set of them is one integer
_SMALLEST = 20  # pages
_TITLES_READ = 12
_COMMON = 0.25  # the least share of a site's pages that have its name somewhere


class Sites:
    """A site's name is in its host name, its front page's title, or many of its titles."""

    def __init__(self, index: Index, stems: Callable[[str], Iterable[str]]) -> None:
        hosts = index.rows["host"]
        firsts = np.flatnonzero(np.r_[len(hosts) > 0, hosts[1:] != hosts[:-1]])
        lengths = np.diff(firsts, append=len(hosts))
        sizes = np.bincount(hosts[firsts], lengths, len(index.hosts)).astype(np.int64)
        largest = np.argsort(-sizes, kind="stable")[: MOST_SITES * (len(sizes) > 1)]
        largest = largest[sizes[largest] >= _SMALLEST]
        self.of_host = np.full(len(sizes), MOST_SITES, np.uint8)
        self.of_host[largest] = np.arange(len(largest))
        # A segment's pages are in order of URL, so a site is a few runs: first docID, end, site.
        runs = np.column_stack((firsts, firsts + lengths, self.of_host[hosts[firsts]]))
        self.runs = runs[runs[:, 2] < MOST_SITES]
        self._sizes, self._documents = sizes[largest], len(index)
        self._named: dict[str, list[int]] = {}
        self._runs_of = [runs[runs[:, 2] == site, :2].tolist() for site in range(len(largest))]
        for number, own in enumerate(self._runs_of):
            pages = np.concatenate([np.arange(first, end) for first, end in own])
            # Checksums choose the same sample whatever order the pages were crawled in.
            sample = pages[np.argpartition(index.rows["key"][pages], _TITLES_READ)[:_TITLES_READ]]
            counts = Counter(stems("\n".join(index.name(page)[1] for page in sample)))
            names = {stem for stem, count in counts.items() if count * 3 >= _TITLES_READ}
            front = pages[np.argmax(index.rows["trust"][pages])]
            names.update(stems(f"{index.hosts[largest[number]]} {index.name(front)[1]}"))
            for name in filter(str.isalpha, names):
                self._named.setdefault(name, []).append(number)

    def named_by(self, stem: str, having: Callable[[], Array]) -> tuple[int, float]:
        """The sites as a set of bits, and the share of the word's information that they explain.

        `having` gives the mask of the documents that have the word.
        """
        if stem not in self._named:
            return 0, 0.0
        mask = having()
        counts = {
            site: sum(np.count_nonzero(mask[first:end]) for first, end in self._runs_of[site])
            for site in self._named[stem]
        }
        sites = [site for site, count in counts.items() if count >= _COMMON * self._sizes[site]]
        anywhere = np.count_nonzero(mask) / self._documents
        there = sum(counts[site] for site in sites) / max(self._sizes[sites].sum(), 1)
        if there <= anywhere:
            return 0, 0.0
        return sum(1 << site for site in sites), log(there / anywhere) / -log(anywhere)
