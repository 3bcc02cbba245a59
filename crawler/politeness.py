"""When a request may be sent. Times are by `time.monotonic`.

A gap is counted from the moment the previous answer began. The server had that request by then,
so no delay on the way can make two requests arrive closer together than the gap.
"""

import asyncio
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from email.utils import mktime_tz, parsedate_tz
from math import inf
from typing import Protocol

from scrapy.http import Headers

from crawler.failures import Parked
from crawler.robots import Robots

_FIRST_BACKOFF = 0.25
_MAX_LATENCY_GAP = 30.0
_OVERLOADED = (429, 503)


class Gate(Protocol):
    """Holds a server's budget for all the processes of a crawl."""

    def enter(self, site: "Site") -> bool:
        """Take a turn, or else put off the site and its server until one may be free."""

    def report(self, site: "Site") -> None:
        """Tell the others how the site and its server now stand."""


@dataclass(slots=True, eq=False)
class Server:
    """An IP address: the budget that all its host names share."""

    name: str
    gap: float
    limit: int
    own: bool
    due: float = 0
    active: int = 0
    awaiting: bool = False  # an answer from which the next gap will be counted
    freed: asyncio.Event = field(default_factory=asyncio.Event)
    gate: Gate | None = None

    @property
    def busy(self) -> bool:
        return self.awaiting or self.active >= self.limit


@dataclass(slots=True, eq=False)
class Site:
    """An origin: the unit of robots.txt, Crawl-delay and backing off."""

    origin: str
    delay: float = 0
    due: float = 0
    server: Server | None = None
    robots: Robots | None = None
    robots_expire: float = 0
    failures: int = 0  # in a row
    failed_at: float = 0
    parked: str = ""  # why the site is left for the next crawl
    robots_fetched: bool = False  # by this process
    retry: bool = False  # or until its robots.txt can be read, if the crawl lasts

    @property
    def paced(self) -> bool:
        return bool(self.delay or (self.server and (self.server.gap or not self.server.own)))

    @property
    def gate(self) -> Gate | None:
        return self.server.gate if self.server and self.server.gate and self.paced else None

    def claim(self) -> bool:
        """Whether a site that is due here is due for other processes too. If so, make a Turn."""
        return (gate := self.gate) is None or gate.enter(self)

    def due_at(self) -> float:
        server = self.server
        return inf if server is None or server.busy else max(self.due, server.due)


class Turn:
    """One request's hold on its server. Make one only when the site is due and claimed."""

    def __init__(self, site: Site, freed: Callable[[Server], None] | None = None) -> None:
        """`freed` is called if the start of the answer lets the next gap begin."""
        assert site.server
        self.site, self.server = site, site.server
        self.started = time.monotonic()
        self.sent = False
        self.latency: float | None = None
        self._gated = bool(self.server.gap or site.delay)
        self._shared, self._freed = site.gate, freed
        self.server.active += 1
        self.server.awaiting |= self._gated

    def answered(self, status: int, headers: Headers) -> None:
        gated = self._gated
        self._count_gap(failed=status in _OVERLOADED)
        if status >= 300 and (wait := retry_after(headers)):
            self.site.due = max(self.site.due, time.monotonic() + wait)
        if self._shared:
            self._shared.report(self.site)
        if gated and self._freed:
            self._freed(self.server)

    def end(self) -> None:
        if self.sent and self.latency is None:
            self._count_gap(failed=True)
        self._open_gate()
        self.server.active -= 1
        if self._shared:
            self._shared.report(self.site)

    def _count_gap(self, failed: bool) -> None:
        site, server, now = self.site, self.server, time.monotonic()
        self.latency = now - self.started
        # A server that slows down rests for as long as it worked.
        rest = 0 if server.own or failed or not server.gap else min(self.latency, _MAX_LATENCY_GAP)
        server.due = max(server.due, now + max(server.gap, rest))
        site.due = max(site.due, now + site.delay)
        if not failed:
            site.failures = 0
        elif self.started > site.failed_at:  # requests that were out together fail as one
            site.due = max(site.due, now + _FIRST_BACKOFF * 2**site.failures)
            site.failures += 1
            site.failed_at = now
        self._open_gate()

    def _open_gate(self) -> None:
        if self._gated:
            self._gated = self.server.awaiting = False
        self.server.freed.set()


async def wait_for_turn(site: Site) -> Turn:
    """Raises if the site is parked meanwhile, as it may be for asking too long a wait."""
    assert site.server
    while (wait := site.due_at() - time.monotonic()) > 0 or not site.claim():
        site.server.freed.clear()
        with suppress(TimeoutError):
            await asyncio.wait_for(site.server.freed.wait(), None if wait == inf else wait + 0.001)
        if site.parked:
            raise Parked(site.parked)
    return Turn(site)


def retry_after(headers: Headers) -> float:
    """The seconds that a Retry-After header asks for, or 0."""
    value = (headers.get(b"Retry-After") or b"").decode("latin-1").strip()
    if value.replace(".", "", 1).isdecimal():
        return min(float(value), 1e9)
    with suppress(ValueError, OverflowError):
        if date := parsedate_tz(value):
            # The server's clock may be behind ours, and it is by that one that it will judge.
            sent = parsedate_tz((headers.get(b"Date") or b"").decode("latin-1"))
            return max(0, mktime_tz(date) - min(time.time(), mktime_tz(sent) if sent else inf))
    return 0
