"""Getting a site ready to be crawled: its server, its robots.txt and its pace."""

import asyncio
import time
from collections.abc import Awaitable, Callable
from functools import partial

from scrapy import Request
from scrapy.http import Response
from scrapy.http.request import NO_CALLBACK
from scrapy.settings import BaseSettings
from scrapy.utils.python import to_unicode

from crawler.addresses import AddressGuard, Networks
from crawler.failures import describe, is_transient
from crawler.frontier import Pace
from crawler.http import redirect_target
from crawler.politeness import Server, Site
from crawler.robots import MAX_BYTES, Robots, product_token
from crawler.team import Rules, Team
from pagestore.urls import hostname

_ROBOTS_LIFE = 23 * 3600.0
_ROBOTS_REDIRECTS = 5
_MAX_FAILURES = 7


class Unavailable(Exception):
    """robots.txt could not be read, so nothing may be fetched."""


class Sites:
    def __init__(
        self, settings: BaseSettings, fetch: Callable[[Request], Awaitable[Response | Request]]
    ) -> None:
        self.guard = AddressGuard(Networks("ALLOW_NETWORKS", settings.getlist("ALLOW_NETWORKS")))
        self.agent = product_token(
            to_unicode(settings["ROBOTSTXT_USER_AGENT"] or settings["USER_AGENT"] or "")
        )
        self.saved_pace: Callable[[str], Pace] = lambda origin: Pace()
        self.team = Team()
        self.repaced: set[Site] = set()  # since the paces were last saved
        self.servers: dict[str, Server] = {}
        self._own = Networks("OWN_SERVERS", settings.getlist("OWN_SERVERS"))
        self._settings = settings
        self._max_delay = settings.getfloat("MAX_CRAWL_DELAY")
        self._fetch = fetch
        self._started = time.monotonic()
        self._sites: dict[str, Site] = {}
        self._preparing: dict[Site, asyncio.Task[None]] = {}
        self._room = asyncio.Semaphore(settings.getint("CONCURRENT_REQUESTS"))

    def __getitem__(self, origin: str) -> Site:
        if (site := self._sites.get(origin)) is None:
            delay, due = self.saved_pace(origin)
            site = self._sites[origin] = Site(origin, delay, due - time.time() + time.monotonic())
        return site

    def take_paces(self) -> dict[str, Pace]:
        clock = time.time() - time.monotonic()
        paces = {site.origin: Pace(site.delay, site.due + clock) for site in self.repaced}
        self.repaced.clear()
        return paces

    def review(self, site: Site) -> None:
        """Park a site that asks for too long a wait or keeps failing, and note its pace."""
        wait = site.due - time.monotonic()
        if wait > self._max_delay + 1:
            site.parked = f"it asks for a pause of {wait:.0f} s, more than MAX_CRAWL_DELAY"
        elif site.failures >= _MAX_FAILURES:
            site.parked = "it has stopped answering"
        if wait > 0:
            self.repaced.add(site)

    async def locate(self, site: Site) -> None:
        """Find the site's server. Raises if it has no address that the guard permits."""
        if site.server is not None:
            return
        host = hostname(site.origin)
        try:
            address = (await self.guard.addresses(host))[0]
            name, own = str(address), address in self._own
        except OSError:
            # A proxy may know a name that this machine does not. Else the request will say so.
            if host not in self.guard.named:
                raise
            name, own = host, False
        if name not in self.servers:
            number = self._settings.getfloat
            gap = max(number("DOWNLOAD_DELAY"), 0 if own else number("SERVER_DELAY"))
            limit = number("CONCURRENT_REQUESTS_PER_DOMAIN" if own else "SERVER_CONCURRENCY")
            # The last run may have asked it just before this one began.
            self.servers[name] = Server(name, gap, int(limit), own, due=self._started + gap)
            self.servers[name].gate = self.team.gate
        site.server = self.servers[name]

    def prepare(self, site: Site) -> asyncio.Task[None]:
        """When the task ends, the site has fresh rules or is parked."""
        if site not in self._preparing:
            task = self._preparing[site] = asyncio.create_task(self._prepare(site))
            task.add_done_callback(lambda _: self._preparing.pop(site))
        return self._preparing[site]

    async def _prepare(self, site: Site) -> None:
        try:
            async with self._room:
                await self.locate(site)
                rules = Rules(b"", _ROBOTS_LIFE, True)
                if self._settings.getbool("ROBOTSTXT_OBEY"):
                    fetch = partial(self._robots_text, site)
                    rules = await self.team.rules(site, fetch, _ROBOTS_LIFE)
                site.robots = Robots(rules.text, self.agent)
        except Exception as error:
            site.robots = None
            site.retry = not site.parked and (isinstance(error, Unavailable) or is_transient(error))
            site.parked = site.parked or describe(error)
            return
        site.robots_expire, site.robots_fetched = time.monotonic() + rules.life, rules.fetched
        if (delay := site.robots.delay) > self._max_delay:
            site.parked = f"its robots.txt asks for {delay:g} s a page, more than MAX_CRAWL_DELAY"
        else:
            site.delay, site.due = delay, max(site.due, time.monotonic() + delay)
            self.repaced.add(site)
            if not rules.fetched:  # another worker may have been told to stay away
                self.review(site)

    async def _robots_text(self, site: Site) -> bytes:
        for _ in range(self._settings.getint("RETRY_TIMES")):
            try:
                return await self._ask_for_robots(site)
            except Exception as error:
                if not (isinstance(error, Unavailable) or is_transient(error)):
                    raise
        return await self._ask_for_robots(site)

    async def _ask_for_robots(self, site: Site) -> bytes:
        url = f"{site.origin}/robots.txt"
        meta = dict.fromkeys(
            ("dont_obey_robotstxt", "dont_redirect", "dont_retry", "allow_offsite"), True
        )
        for _ in range(1 + _ROBOTS_REDIRECTS):
            answer: Request | Response
            answer = Request(url, NO_CALLBACK, meta=meta | {"download_truncate": 2 * MAX_BYTES})
            while isinstance(answer, Request):
                answer = await self._fetch(answer)
            if answer.status == 429 or answer.status >= 500:
                raise Unavailable(
                    f"its robots.txt answers HTTP {answer.status}, which forbids crawling for now"
                )
            if not (url := redirect_target(answer) or ""):
                return answer.body if answer.status < 300 else b""
        return b""

    def close(self) -> None:
        for task in self._preparing.values():
            task.cancel()
