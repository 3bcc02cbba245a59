"""The owner's pins, boosts and bans."""

import numpy as np

from indexer.index import Index
from indexer.kernels import Array
from indexer.ragged import frozen
from indexer.stems import fold
from searcher.filters import find_page, mask_of, on_site

_PIN = 10.0  # beyond any score


class Rules:
    def __init__(self, index: Index) -> None:
        self._index, options = index, index.options
        self._pins = {_plain(query): urls for query, urls in options.pin.items()}
        self.signals: dict[str, Array] = {}
        self.static = index.static  # with boosts; negative for a banned page
        if options.boost:
            boosts = np.zeros(len(index), np.float32)
            for pattern, amount in options.boost.items():
                boosts[self._pages(pattern)] += amount
            self.signals["boost"] = boosts - boosts.min(initial=0)
            self.static = frozen(self.static + self.signals["boost"])
        if options.ban:
            banned = np.any([self._pages(pattern) for pattern in options.ban], axis=0)
            self.static = frozen(np.where(banned, np.float32(-1), self.static))

    def pins(self, query: str) -> Array | None:
        """What puts pages first for a query: those pinned to it, or the one whose URL it is."""
        urls = self._pins.get(_plain(query), []) if self._pins else []
        if "/" in query and " " not in (address := query.strip()):
            urls = [*urls, address]
        pages = [page for url in urls if (page := find_page(self._index, url)) is not None]
        if not pages:
            return None
        lift = np.zeros(len(self._index), np.float32)
        lift[pages[::-1]] = _PIN * np.arange(1, len(pages) + 1)
        return lift

    def _pages(self, pattern: str) -> Array:
        """A host, a folder that ends in a slash, or else one page."""
        is_site = pattern.endswith("/") or "/" not in pattern.rpartition("://")[2]
        if is_site and (mask := on_site(self._index, pattern)).any():
            return mask
        page = find_page(self._index, pattern)
        return mask_of(self._index, np.array([] if page is None else [page], np.int64))


def _plain(query: str) -> str:
    return " ".join(fold(query).split())
