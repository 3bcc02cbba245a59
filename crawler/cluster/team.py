"""The workers that share a crawl: who fetches what, when a server is free, and when all is done.

Each host is left to one worker, chosen by a hash, so that workers seldom compete. That only saves
calls: a server's pace is kept by the gate, whoever asks.
"""

import asyncio
import logging
import time
from collections.abc import Awaitable, Callable
from typing import Any

import msgspec
from scrapy import Spider
from xxhash import xxh3_64_intdigest

from crawler.cluster.connection import Connection
from crawler.cluster.frontier import RedisFrontier
from crawler.politeness import Site
from crawler.robots import MAX_BYTES
from crawler.team import Rules, Team
from pagestore.errors import FirkinError
from pagestore.urls import hostname

logger = logging.getLogger(__name__)

_ROBOTS_POLL_SECONDS = 0.1


class RedisGate:
    """Local politeness decides each wait. Redis holds them for all, by its own clock."""

    def __init__(self, connection: Connection) -> None:
        self._call = connection.call

    def enter(self, site: Site) -> bool:
        server = site.server
        assert server
        limit, active = (1 << 20, 0) if server.own else (server.limit, server.active)
        waits = self._call("enter", server.name, site.origin, server.gap, site.delay, limit, active)
        if waits is not True:
            now = time.monotonic()
            server.due, site.due = max(server.due, now + waits[0]), max(site.due, now + waits[1])
        return waits is True

    def report(self, site: Site) -> None:
        server, now = site.server, time.monotonic()
        assert server
        waits, active = (server.due - now, site.due - now), 0 if server.own else server.active
        self._call("report", server.name, site.origin, *waits, active, server.awaiting)


class RedisTeam(Team):
    shared = True

    def __init__(self, frontier: RedisFrontier, spider: Spider) -> None:
        super().__init__()
        settings = spider.settings
        key = getattr(spider, "redis_key", None) or settings["REDIS_START_URLS_KEY"]
        self.start_urls_key = key.replace("%(name)s", spider.name)
        self._frontier, self._connection = frontier, frontier.connection
        self._call = self._connection.call
        self._own_limit = settings.getint("CONCURRENT_REQUESTS_PER_DOMAIN")
        self._open: set[str] = set()  # origins that every worker fetches
        self._unpaced: dict[str, Site] = {}  # those of them that are ready here
        self._seeds_version, self._pushed = -1, 0
        self._epoch = self._news = 0
        self._closer = self.over = False
        self.gate = RedisGate(self._connection)
        self.met_others = bool(self._connection.join())
        self.name = self._connection.worker
        self.run = (self._connection.read("read", "meta", "HGET", "run") or b"").decode()
        self._members: list[str] = []  # known from the first beat
        self._connection.on_lapse = self._lapsed
        if not self._connection.durable:
            logger.warning("Redis would forget this crawl if it restarted. Set its appendonly on.")

    def _lapsed(self) -> None:
        self.name = self._connection.worker
        if int(self._connection.read("read", "meta", "HGET", "round") or 0) < self._frontier.round:
            raise FirkinError(
                "Redis has forgotten this crawl, as after a restart without appendonly. "
                "The stored pages are safe. Name the seeds and crawl again."
            )
        self._members, self._closer, self.over = [], False, False
        self._seeds_version, self._pushed, self._epoch = -1, 0, -1
        self.on_lapse()

    def live_workers(self) -> set[str]:
        return {n.decode() for n in self._connection.read("read", "workers", "ZRANGE", 0, -1)}

    def agree(self, terms: dict[str, Any]) -> None:
        ours = {name: xxh3_64_intdigest(repr(value).encode()) for name, value in terms.items()}
        theirs = msgspec.json.decode(self._call("agree", msgspec.json.encode(ours)))
        if differing := [name for name in ours if theirs.get(name, ours[name]) != ours[name]]:
            raise FirkinError(
                f"This worker differs from those already crawling in {', '.join(differing)}. "
                "Give all of them the same settings."
            )

    def is_mine(self, origin: str) -> bool:
        if origin in self._open:
            return True
        host = hostname(origin)
        draws = ((xxh3_64_intdigest(f"{name} {host}".encode()), name) for name in self._members)
        return max(draws, default=(0, ""))[1] == self.name

    def catch_up(self) -> None:
        if self._seeds_version != self._connection.seeds_version:
            self._seeds_version = self._connection.seeds_version
            entries = self._connection.read("read", "pushed", "LRANGE", self._pushed, -1)
            pushed = list(enumerate(entries, self._pushed))
            self._pushed += len(entries)
            self.on_seeds(pushed)

    async def rules(self, site: Site, fetch: Callable[[], Awaitable[bytes]], life: float) -> Rules:
        while not (found := self._call("robots", site.origin)):
            await asyncio.sleep(_ROBOTS_POLL_SECONDS)
        if found is not True:
            return Rules(found[0], found[1], False)
        try:
            text = await fetch()
        except Exception:
            self._call("share_robots", site.origin, False, 0)
            raise
        # A byte past the limit, so that every worker cuts it at the same line.
        self._call("share_robots", site.origin, text[: MAX_BYTES + 1], life)
        return Rules(text, life, True)

    def site_ready(self, site: Site) -> None:
        if not site.paced:
            self._unpaced[site.origin] = site
            self._open.add(site.origin)
            self._call("open", site.origin)

    def count(self, name: str, own_count: int) -> int:
        return int(self._call("count", name, own_count))

    def beat(self, idle: bool) -> list[str]:
        sites = list(self._unpaced.values())
        known = self._frontier.round, self._epoch, self._news
        asked = self.start_urls_key, list(self._unpaced), self._connection.timeout
        if not (reply := self._call("beat", *known, idle, *asked)):
            self._members, self._closer, self.over = [], False, True
            self._open.clear()
            return []
        self._epoch, self._news, members, woken, waits, self._closer = reply
        self._members, self.over = [name.decode() for name in members], self._closer
        self.met_others |= len(members) > 1
        self._open.update(origin.decode() for origin, is_open in woken if is_open)
        for site, wait in zip(sites, waits, strict=True):
            assert site.server
            if wait > max(0, site.due - time.monotonic()):
                site.due = time.monotonic() + wait
                self.on_pause(site)
            site.server.limit = max(1, self._own_limit // len(members))
        self.catch_up()
        return [origin.decode() for origin, _ in woken]

    def retire(self, finished: bool) -> tuple[bool, bool]:
        last = self._call("retire")
        if self.over and finished:
            return self._closer, True
        return last and not self.over, False

    def leave(self) -> None:
        """Leases that are left may have been stored: a clean stop has released its own."""
        self._connection.read("leave", self._connection.worker)
        self._connection.worker = ""
