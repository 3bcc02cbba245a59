"""Which site is due next, in time logarithmic in the number of sites."""

import time
from heapq import heappop, heappush, heapreplace
from itertools import count
from math import inf

from crawler.politeness import Server, Site

# A site may be parked while it waits, so even a long wait is looked at this often.
_RECHECK_SECONDS = 5.0


class Rota:
    """A heap of servers, and for each a heap of its sites that have work.

    Due times only grow, so an entry is checked when it comes up and put back if it is early. A
    busy server is in no heap until it is offered again.
    """

    def __init__(self) -> None:
        self._servers: list[tuple[float, int, Server]] = []
        self._listed: dict[Server, float] = {}  # the time of each server's one valid entry
        self._sites: dict[Server, list[tuple[float, int, Site]]] = {}
        self._order = count()

    def add(self, site: Site) -> None:
        assert site.server
        heappush(self._sites.setdefault(site.server, []), self._entry(site, time.monotonic()))
        self.offer(site.server)

    def _entry(self, site: Site, now: float) -> tuple[float, int, Site]:
        return min(max(site.due, now), now + _RECHECK_SECONDS), next(self._order), site

    def offer(self, server: Server) -> None:
        if (sites := self._sites.get(server)) and not server.busy:
            due = max(server.due, sites[0][0])
            if due < self._listed.get(server, inf):
                self._listed[server] = due
                heappush(self._servers, (due, next(self._order), server))

    def pop(self) -> Site | None:
        """Remove and return a site that is due now or has been parked."""
        now = time.monotonic()
        while self._servers and self._servers[0][0] <= now:
            listed, _, server = heappop(self._servers)
            if self._listed.get(server) != listed:
                continue
            del self._listed[server]
            sites = self._sites[server]
            site = sites[0][2]
            if site.parked or site.due_at() <= now:
                heappop(sites)
                self.offer(server)
                return site
            if site.due > now:
                heapreplace(sites, self._entry(site, now))
            self.offer(server)
        return None

    def next_due(self) -> float:
        return self._servers[0][0] if self._servers else inf
