"""The frontier as one process sees it: rows on their way in, and leases on their way out."""

import asyncio
import time
from collections import defaultdict, deque
from collections.abc import Callable, Iterable
from functools import partial

from crawler.frontier import Frontier, Row
from crawler.politeness import Site, Turn
from crawler.rota import Rota
from crawler.sites import Sites
from pagestore.urls import origin

# Rows are leased in batches to save round trips: large for a site that is fetched without a
# pause, and small otherwise, since there may be many thousands of those.
_FAST_LEASE, _SLOW_LEASE = 32, 4
_MAX_UNSAVED = 10_000
_ROBOTS_RETRY_SECONDS = 600.0


class Backlog:
    def __init__(self, frontier: Frontier, sites: Sites, prepared: Callable[[Site], None]) -> None:
        """`prepared` is called when a site has got its rules or has been parked."""
        self.rota = Rota()
        self.closed = False  # no more sites are to be prepared
        self.gains: defaultdict[int, float] = defaultdict(float)  # of priority, by key
        self._frontier = frontier
        self._sites = sites
        self._team = sites.team
        self._prepared = prepared
        self._unsaved: list[Row] = []
        # Each site in here is either in the rota or being prepared.
        self._leased: dict[Site, deque[Row]] = {}

    def __bool__(self) -> bool:
        return bool(self._leased or (self._team.shared and self._unsaved))

    def add(self, rows: list[Row]) -> None:
        self._unsaved += rows
        self.wake({origin(row.url) for row in rows})
        if len(self._unsaved) > _MAX_UNSAVED:
            self.save()

    def save(self) -> None:
        if self._unsaved:
            self._frontier.add(self._unsaved)
            self._unsaved = []
        if self.gains:
            self._frontier.promote(self.gains)
            self.gains.clear()

    def wake(self, origins: Iterable[str]) -> None:
        """These origins may have waiting rows."""
        for site in map(self._sites.__getitem__, filter(self._team.is_mine, origins)):
            if site not in self._leased and not (site.parked or self.closed):
                self._leased[site] = deque()
                self._enlist(site)

    def drop_leases(self) -> None:
        for rows in self._leased.values():
            rows.clear()

    def _enlist(self, site: Site) -> None:
        if site.robots_expire < time.monotonic():
            self._sites.prepare(site).add_done_callback(partial(self._after_preparing, site))
        else:
            self.rota.add(site)

    def _after_preparing(self, site: Site, _: object) -> None:
        if site.parked or site.robots is None:
            rows = self._leased.pop(site)
            if site.retry:
                asyncio.get_running_loop().call_later(
                    _ROBOTS_RETRY_SECONDS, self._retry, site, rows
                )
        else:
            self.rota.add(site)
        self._prepared(site)

    def _retry(self, site: Site, rows: deque[Row]) -> None:
        if not self.closed:
            site.parked, site.retry, site.failures = "", False, 0
            self._leased[site] = rows
            self._enlist(site)

    def take(self) -> tuple[Site, Row] | None:
        """A leased row whose site is due now. The caller must make the site's Turn."""
        while site := self.rota.pop():
            if site.parked:
                self._after_preparing(site, None)
            elif site.robots_expire < time.monotonic():
                self._enlist(site)
            elif not (rows := self._leased[site] or self._lease(site)):
                del self._leased[site]
            elif not site.claim():
                self._sites.review(site)
                self.rota.add(site)
            elif not rows:  # dropped during the claim
                Turn(site).end()
                self.rota.add(site)
            else:
                row = rows.popleft()
                # Looking ahead, so that the crawl does not wait out a delay to find no work.
                if rows or self._lease(site):
                    self.rota.add(site)
                else:
                    del self._leased[site]
                return site, row
        return None

    def _lease(self, site: Site) -> deque[Row]:
        self.save()
        paced = site.delay or (site.server and site.server.gap)
        rows = self._leased[site]
        if self._team.is_mine(site.origin):
            limit = _SLOW_LEASE if paced else _FAST_LEASE
            rows += self._frontier.lease(site.origin, limit, self._team.name)
            self._team.catch_up()
        return rows
