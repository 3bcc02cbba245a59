"""The downloader. Every request, whoever made it, passes the guard, robots.txt and its turn."""

import asyncio
import time
from collections.abc import Callable
from functools import partial

from scrapy import Request, Spider
from scrapy.core.downloader import Downloader
from scrapy.crawler import Crawler
from scrapy.exceptions import IgnoreRequest
from scrapy.http import Headers, Response
from twisted.internet.defer import Deferred

from crawler.convoy import Convoy
from crawler.credentials import Credentials
from crawler.failures import Disallowed, Parked
from crawler.frontier import Role
from crawler.http import current_guard, current_turn, tls_context
from crawler.politeness import Site, Turn, wait_for_turn
from crawler.sites import Sites
from crawler.visit import Visit
from crawler.workers import Workers
from pagestore.urls import hostname, normalise, origin


class PoliteDownloader(Downloader):
    """Scrapy's middlewares and handlers, with turns at servers in place of its slots."""

    def __init__(self, crawler: Crawler) -> None:
        super().__init__(crawler)
        settings = crawler.settings
        self.sites = Sites(settings, self._fetch)
        self.credentials = Credentials(settings)
        self.visits: dict[Request, Visit] = {}
        self.unread_bytes = self.unsettled_bytes = 0  # of bodies that wait for a reader; the rest
        self.workers = Workers(settings)
        self.on_end: Callable[[Turn], None] = lambda turn: None
        self._convoy = Convoy()
        self._tasks: set[asyncio.Task[Response | Request]] = set()
        contact = settings["CONTACT_URL"]
        agent = f"{settings['USER_AGENT']} (+{contact})" if contact else settings["USER_AGENT"]
        defaults = Headers({"User-Agent": agent})
        defaults.update(settings.getdict("DEFAULT_REQUEST_HEADERS"))
        self._headers = [(name, values) for name, values in defaults.items() if values]
        if settings["CA_FILE"]:
            tls_context(settings)  # so that a bad file is reported once, and now

    def name_seed(self, seed: str) -> None:
        """The owner named this URL, so its host may be private and may get credentials."""
        if url := normalise(seed):
            self.sites.guard.named.add(hostname(url))
            self.credentials.name_seed(seed)

    def needs_backout(self) -> bool:
        return len(self.active) >= self.total_concurrency

    def fetch(self, request: Request, spider: Spider | None = None) -> Deferred[Response | Request]:
        self.active.add(request)
        task = asyncio.create_task(self._fetch(request))
        self._tasks.add(task)
        task.add_done_callback(self._tasks.discard)
        return Deferred.fromFuture(task)

    async def _fetch(self, request: Request) -> Response | Request:
        visit = self.visits.get(request)
        try:
            result = await self.middleware.download_async(partial(self._send, visit), request)
        except Exception as error:
            if visit:
                visit.error = error
            raise
        finally:
            self.active.discard(request)
            if visit:
                self._end(visit.turn)
        if visit and isinstance(result, Request):
            visit.successor = result
        elif visit and isinstance(result, Response):
            visit.response = result
            await self._read(visit, len(result.body))
        return result

    async def _read(self, visit: Visit, size: int) -> None:
        self.unread_bytes += size
        try:
            await self.workers.read(visit)
            await visit.read_ahead()
            if visit.row.role == Role.PAGE:
                await self._convoy.join(size)
                visit.document  # noqa: B018 (read here, with the rest of its convoy)
        except asyncio.CancelledError:
            visit.response = None  # no spider will see it, so it must not count as done
            raise
        finally:
            self.unread_bytes -= size
        self.unsettled_bytes += size

    def forget(self, request: Request) -> None:
        """The request's visit is settled."""
        if (response := self.visits.pop(request).response) is not None:
            self.unsettled_bytes -= len(response.body)

    async def _send(self, visit: Visit | None, request: Request) -> Response:
        if visit:
            self._check_robots(visit.turn.site, visit.row.url, request)
            visit.private = self._is_private(request, visit.turn.site)
            return await self._transfer(request, visit.turn)
        turn = await wait_for_turn(await self._admit(request))
        try:
            return await self._transfer(request, turn)
        finally:
            self._end(turn)

    async def _admit(self, request: Request) -> Site:
        """The checks for a request that did not come from the frontier."""
        if not (url := normalise(request.url)):
            raise IgnoreRequest("only http and https are fetched")
        site = self.sites[origin(url)]
        await self.sites.locate(site)
        if not request.meta.get("dont_obey_robotstxt") and site.robots_expire < time.monotonic():
            await asyncio.shield(self.sites.prepare(site))
        self.sites.review(site)
        if site.parked:
            raise Parked(site.parked)
        self._check_robots(site, url, request)
        return site

    @staticmethod
    def _check_robots(site: Site, url: str, request: Request) -> None:
        if request.meta.get("dont_obey_robotstxt"):
            return
        if site.robots is None or not site.robots.allows(url):
            raise Disallowed("robots.txt disallows it")

    def _is_private(self, request: Request, site: Site) -> bool:
        return bool(self.credentials.headers(site.origin)) or any(
            name in request.headers for name in (b"Authorization", b"Cookie")
        )

    async def _transfer(self, request: Request, turn: Turn) -> Response:
        for name, values in self._headers:
            request.headers.setdefault(name, values)
        if secrets := self.credentials.headers(turn.site.origin):
            # On a copy, since redirects and retries are made from the original.
            request = request.copy()
            request.headers.update(secrets)
        current_turn.set(turn)
        current_guard.set(self.sites.guard)
        turn.sent = True
        response = await self.handlers.download_request_async(request)
        if turn.latency is None:  # a handler other than Firkin's
            turn.answered(response.status, response.headers)
        return response

    def _end(self, turn: Turn) -> None:
        turn.end()
        self.sites.review(turn.site)
        self.on_end(turn)

    async def stop(self) -> int:
        for task in self._tasks:
            task.cancel()
        return len(self._tasks)

    def close(self) -> None:
        if hasattr(self, "sites"):
            self.sites.close()
        super().close()
