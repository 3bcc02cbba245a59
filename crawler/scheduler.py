"""The Scrapy scheduler: it leases rows as their servers fall due, and settles them in groups."""

import asyncio
import json
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from math import inf
from typing import Any, Self, cast

from scrapy import Request, Spider
from scrapy.core.scheduler import BaseScheduler
from scrapy.crawler import Crawler
from twisted.internet.defer import Deferred

from crawler.backlog import Backlog
from crawler.committer import Committer
from crawler.downloader import PoliteDownloader
from crawler.frontier import Pace, Role, Row
from crawler.frontier.requests import RequestRows
from crawler.ledger import Ledger, storage_errors
from crawler.politeness import Server, Site, Turn
from crawler.readers import ReadOptions
from crawler.seeds import pushed_urls
from crawler.spiders import RowSpider
from crawler.visit import Visit, current_visit
from pagestore.crawllog import Fate
from pagestore.errors import FirkinError

_COMMIT_SECONDS = _BEAT_SECONDS = 0.1
# Fetching pauses when this many visits, or bytes of their bodies, are not yet settled.
_MAX_VISITS, _MAX_BYTES = 512, 16 << 20
# More may wait for a reader, so that one large document holds up no other page.
_MAX_UNREAD_BYTES = 96 << 20
_MAX_SEEN = 1 << 18


def scheduler_of(crawler: Crawler) -> "FrontierScheduler":
    return cast(FrontierScheduler, crawler.engine.scheduler)


class FrontierScheduler(BaseScheduler):
    supports_skip_dupefilter_once = True

    def __init__(self, crawler: Crawler) -> None:
        settings = crawler.settings
        self._crawler = crawler
        self._downloader = downloader = cast(PoliteDownloader, crawler.engine.downloader)
        self._spider = crawler.spider if isinstance(crawler.spider, RowSpider) else None
        self._options = ReadOptions.from_settings(settings, downloader.sites.agent)
        self._requests = RequestRows(crawler)
        self._seen: set[int] = set()
        self._timer: asyncio.TimerHandle | None = None
        self._commit_now = asyncio.Event()
        self._closing = self._idle = False
        self.visits = downloader.visits
        self.ledger = Ledger(settings["DATA_DIR"], settings, crawler.spider)
        self.frontier = self.ledger.frontier
        self._team = downloader.sites.team = self.ledger.team
        self._team.on_seeds, self._team.on_lapse = self._take_seeds, self._lapsed
        self._team.on_pause = downloader.sites.review
        self.backlog = Backlog(self.frontier, downloader.sites, self._site_prepared)
        self.committer = Committer(settings, self.ledger, self.backlog, downloader, self._spider)
        self.summary = self.committer.summary
        downloader.sites.saved_pace = self._saved_pace
        downloader.on_end = self._turn_ended
        try:
            with storage_errors(self.summary.folder):
                self._begin()
        except BaseException:
            self.ledger.close()
            raise

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        return cls(crawler)

    def _begin(self) -> None:
        self._cut_short = self.frontier.unfinished_plan() is not None
        if self._spider:
            self._spider.log_fate = self.committer.log
            self.summary.resumed = self._spider.begin(self.ledger, self.backlog, self._downloader)
            self.committer.judge.recipe = self._spider.recipe
        else:
            spider = cast(Spider, self._crawler.spider)
            self.summary.resumed = self.frontier.begin(json.dumps({"spider": spider.name}))
            self.frontier.forget_versions()
        self.frontier.release(self._team.name)

    def _take_seeds(self, pushed: list[tuple[int, bytes]]) -> None:
        entries = list(pushed_urls(pushed))
        if self._spider:
            self._spider.take_seeds([url for *_, url in entries])
            return
        for entry in entries:
            for key, request in self._requests.pushed(*entry):
                self._downloader.name_seed(request.url)
                if row := self._requests.row(key, request, ""):
                    self.backlog.add([row])

    def _lapsed(self) -> None:
        self._seen.clear()
        self.backlog.drop_leases()
        if self._spider:
            self._spider.forget_links()

    def _saved_pace(self, site: str) -> Pace:
        delay, due = self.frontier.pace(site)
        # A run that was killed may have asked again after it last saved.
        return Pace(delay, max(due, time.time() + delay) if self._cut_short else due)

    def open(self, spider: Spider) -> None:
        self._committing = asyncio.create_task(self._keep_committing())
        self._downloader.workers.start()
        self._beating = asyncio.create_task(self._keep_beating()) if self._team.shared else None

    async def _keep_beating(self) -> None:
        try:
            while True:
                self.backlog.save()
                self._idle = False
                if not self._slot.closing:
                    self._crawler.engine.spider_is_idle()  # sets `_idle`, if all else is quiet
                self.backlog.wake(self._team.beat(self._idle))
                self._wake_engine()
                await asyncio.sleep(_BEAT_SECONDS)
        except Exception as error:
            self._fail(error)

    def resume(self) -> None:
        """Take up the waiting rows, once the owner's seeds have been named to the guard."""
        if not self._closing:
            self.backlog.wake(self.frontier.origins(waiting=True))
            self._wake_engine()

    def name_start(self, request: Request) -> None:
        self._downloader.name_seed(request.url)
        if self._team.shared:
            self._requests.note_start(request)

    def has_pending_requests(self) -> bool:
        # The engine asks only when it has nothing else to do.
        unsettled = bool(self.committer.unsettled)
        if unsettled:
            self._commit_now.set()
        self._idle = not (unsettled or self.backlog or (self._spider and self._spider.awaits_seeds))
        return not (self._idle and self._team.over)

    def __len__(self) -> int:
        return len(self.frontier)

    def enqueue_request(self, request: Request) -> bool:
        key = self._requests.key(request)
        if key in self._seen:
            return False
        if len(self._seen) > _MAX_SEEN:
            self._seen.clear()
        self._seen.add(key)
        visit = current_visit.get()
        with self._guarded():
            if row := self._requests.row(key, request, visit.row.url if visit else ""):
                self.backlog.add([row])
                return True
        return False

    def next_request(self) -> Request | None:
        # A download inherits this context, which may be that of the page that woke the engine.
        current_visit.set(None)
        with self._guarded():
            while self._has_room():
                if (taken := self.backlog.take()) is None:
                    self._wake_when_due()
                    return None
                site, row = taken
                if request := self._request_for(row):
                    self.visits[request] = Visit(row, Turn(site, self._offer), self._options)
                    return request
                if site.gate:
                    Turn(site).end()
                self.committer.pass_over(row)
        self._commit_now.set()
        return None

    def _has_room(self) -> bool:
        downloader = self._downloader
        return (
            self.committer.unsettled < _MAX_VISITS + downloader.total_concurrency
            and downloader.unsettled_bytes < _MAX_BYTES
            and downloader.unread_bytes < _MAX_UNREAD_BYTES
        )

    def _request_for(self, row: Row) -> Request | None:
        if row.role != Role.REQUEST:
            return self._spider.request_for(row) if self._spider else None
        try:
            return self._requests.request(row)
        except ValueError as error:  # the spider has changed since the row was saved
            self.committer.log(row.url, Fate.CRASHED, str(error))
            return None

    def _site_prepared(self, site: Site) -> None:
        if self._closing:
            return
        with self._guarded():
            self.committer.save_paces()
            if site.parked:
                self.committer.note_parked(site)
            elif site.robots:
                self.summary.parked.pop(site.origin, None)
                self.committer.note_robots(site)
                self._team.site_ready(site)
                if self._spider:
                    self._spider.site_ready(site)
        if site.server and not site.server.own and site.server.gap > site.delay:
            self.summary.gentle = True
        self._wake_engine()

    def _turn_ended(self, turn: Turn) -> None:
        # A Retry-After must be on disk before a kill can come between it and the next run.
        if turn.site.due > time.monotonic() + turn.site.delay and not self._closing:
            with self._guarded():
                self.committer.save_paces()
        self._offer(turn.server)

    def _offer(self, server: Server) -> None:
        self.backlog.rota.offer(server)
        self._wake_engine()

    def _wake_when_due(self) -> None:
        if self._timer:
            self._timer.cancel()
        if (wait := self.backlog.rota.next_due() - time.monotonic()) < inf:
            self._timer = asyncio.get_running_loop().call_later(wait + 0.001, self._wake_engine)

    @property
    def _slot(self) -> Any:
        """Scrapy has no public way to wake the engine, nor to learn that a request is finished."""
        return self._crawler.engine._slot

    def _wake_engine(self) -> None:
        if self._slot and not self._slot.closing:
            self._slot.nextcall.schedule()

    async def _keep_committing(self) -> None:
        try:
            with storage_errors(self.summary.folder):
                while not self._closing:
                    with suppress(TimeoutError):
                        await asyncio.wait_for(self._commit_now.wait(), _COMMIT_SECONDS)
                    self._commit_now.clear()
                    if await self.committer.commit(self._slot.inprogress):
                        self._wake_engine()
                await self.committer.commit(self._slot.inprogress)
        except Exception as error:
            self._fail(error)

    @contextmanager
    def _guarded(self) -> Iterator[None]:
        """In a callback, a failed write must stop the crawl: nobody would catch it."""
        try:
            with storage_errors(self.summary.folder):
                yield
        except FirkinError as error:
            self._fail(error)

    def _fail(self, error: Exception) -> None:
        if self.summary.error is None:
            self.summary.error = error
            closing = self._crawler.engine.close_spider_async(
                reason="storage_error", mode="fast", error=True
            )
            self._stopper = asyncio.create_task(closing)

    def close(self, reason: str) -> Deferred[None]:
        return Deferred.fromFuture(asyncio.create_task(self._close(reason)))

    async def _conclude(self, finished: bool) -> None:
        self.frontier.release(self._team.name, stored=False)
        last, finished = self._team.retire(finished)
        if last:
            await self.committer.conclude(finished)
            self.ledger.recover()
            if finished:
                self.frontier.finish()

    async def _close(self, reason: str) -> None:
        self._closing = self.backlog.closed = True
        self._commit_now.set()
        if self._timer:
            self._timer.cancel()
        if self._beating:
            self._beating.cancel()
        summary = self.summary
        summary.shared = self._team.met_others
        try:
            await self._committing
            await self._downloader.workers.stop()
            with storage_errors(summary.folder):
                self.backlog.save()
                if summary.error is None:
                    await self._conclude(reason == "finished")
                summary.end(reason, len(self.frontier))
        except FirkinError as error:
            summary.error = summary.error or error
        try:
            self.ledger.close()
        except FirkinError as error:
            summary.error = summary.error or error
