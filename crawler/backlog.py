"""The frontier as one process sees it: rows on their way in, and leases on their way out.

Only as many sites are worked on as keep the crawl busy. The rest wait in line, and a site that has
had its stint joins the end of it. So leases and connections do not grow with the number of sites.
"""

import asyncio
import time
from collections import OrderedDict, defaultdict, deque
from collections.abc import Callable, Iterable
from functools import partial

from crawler.frontier import Frontier, Row
from crawler.politeness import Site, Turn
from crawler.rota import Rota
from crawler.sites import Sites
from pagestore.urls import origin

# Rows are leased a stint at a time, to save round trips. A site that is fetched with pauses gets
# fewer, since thousands may be worked on at once, unless the processor is what sets the pace.
_STINT, _SMALL_LEASE = 32, 4
_FEW_SITES, _MANY_SITES = 32, 1000  # the few never wait in line
_MAX_PREPARING = 64
_MAX_UNSAVED, _MAX_GAINS = 10_000, 20_000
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
        self._served: dict[Site, int] = {}  # rows leased in each one's stint
        self._line: OrderedDict[Site, None] = OrderedDict()
        self._ready: OrderedDict[Site, None] = OrderedDict()  # those in line that have their rules
        self._preparing = 0

    def __bool__(self) -> bool:
        return bool(self._leased or self._line or (self._team.shared and self._unsaved))

    def add(self, rows: list[Row]) -> None:
        self._unsaved += rows
        self.wake({origin(row.url) for row in rows})
        if len(self._unsaved) > _MAX_UNSAVED:
            self.save()

    def save(self) -> None:
        if self._unsaved:
            self._frontier.add(self._unsaved)
            self._unsaved = []
        # While sites wait in line, each one's next lease is far off, so gains can add up first.
        if self.gains and (self.closed or not self._line or len(self.gains) > _MAX_GAINS):
            self._frontier.promote(self.gains)
            self.gains.clear()

    def wake(self, origins: Iterable[str]) -> None:
        """These origins may have waiting rows."""
        for site in map(self._sites.__getitem__, filter(self._team.is_mine, origins)):
            if site not in self._leased and not site.parked:
                self._line_up(site)
        self._top_up()

    def _line_up(self, site: Site) -> None:
        self._line[site] = None
        if site.robots:
            self._ready[site] = None

    def _top_up(self) -> None:
        while len(self._leased) < _FEW_SITES and self._admit():
            pass

    def _admit(self) -> bool:
        """Start on the first site in line for which there is room, if there is one."""
        line = self._line if self._preparing < _MAX_PREPARING else self._ready
        if self.closed or not line:
            return False
        site = next(iter(line))
        del self._line[site]
        self._ready.pop(site, None)
        if site not in self._leased and not site.parked:
            self._leased[site], self._served[site] = deque(), 0
            self._enlist(site)
        return True

    def drop_leases(self) -> None:
        for rows in self._leased.values():
            rows.clear()

    def _enlist(self, site: Site) -> None:
        if site.robots_expire < time.monotonic():
            self._preparing += 1
            self._sites.prepare(site).add_done_callback(partial(self._after_preparing, site))
        else:
            self.rota.add(site)

    def _after_preparing(self, site: Site, _: object) -> None:
        self._preparing -= 1
        self._place(site)

    def _place(self, site: Site) -> None:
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
        self._top_up()
        while site := self._next_due():
            if site.parked:
                self._place(site)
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
                if not rows and self._line and self._served[site] >= _STINT:
                    del self._leased[site]
                    self._line_up(site)
                elif rows or self._lease(site):
                    self.rota.add(site)
                else:
                    del self._leased[site]
                return site, row
        return None

    def _next_due(self) -> Site | None:
        while (site := self.rota.pop()) is None and self._admit():
            pass
        return site

    def _lease(self, site: Site) -> deque[Row]:
        self.save()
        paced = site.delay or (site.server and site.server.gap)
        rows = self._leased[site]
        if self._team.is_mine(site.origin):
            flat_out = self._line and len(self._leased) < _MANY_SITES
            limit = _SMALL_LEASE if paced and not flat_out else _STINT
            rows += self._frontier.lease(site.origin, limit, self._team.name)
            self._served[site] += len(rows)
            self._team.catch_up()
        return rows
