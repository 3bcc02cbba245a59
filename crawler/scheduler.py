"""The Scrapy scheduler: it leases rows as their servers fall due, and settles them in groups."""

import asyncio
import json
import time
from contextlib import suppress
from math import inf
from typing import Any, Self, cast

from scrapy import Request, Spider
from scrapy.core.scheduler import BaseScheduler
from scrapy.crawler import Crawler
from twisted.internet.defer import Deferred

from crawler.backlog import Backlog
from crawler.downloader import PoliteDownloader
from crawler.frontier import Pace, Role, Row, Settled
from crawler.frontier.requests import RequestRows
from crawler.ledger import Ledger, storage_errors
from crawler.outcome import Judge, Outcome, denial
from crawler.politeness import Server, Site, Turn
from crawler.readers import ReadOptions
from crawler.spiders import RowSpider
from crawler.summary import CrawlSummary
from crawler.visit import Visit, current_visit
from pagestore.crawllog import Event, Fate
from pagestore.errors import FirkinError
from pagestore.segment import Record
from pagestore.urls import origin

_WORKER = "0"
_COMMIT_SECONDS = 0.1
# Fetching pauses when this many visits are not yet settled, which bounds memory.
_MAX_VISITS = 256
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
        self._options = ReadOptions(
            settings["CONTENT_SELECTOR"], settings["IGNORE_SELECTOR"], downloader.sites.agent
        )
        self._judge = Judge(settings)
        self._requests = RequestRows(crawler)
        self._seen: set[int] = set()
        self._skipped: list[Settled] = []
        self._events: list[Event] = []
        self._loose: list[Record] = []
        self._timer: asyncio.TimerHandle | None = None
        self._commit_now = asyncio.Event()
        self._closing = False
        self.visits = downloader.visits
        self.ledger = Ledger(settings["DATA_DIR"])
        self.frontier = self.ledger.frontier
        self.summary = CrawlSummary(self.ledger.folder.root)
        self.backlog = Backlog(self.frontier, downloader.sites, _WORKER, self._site_prepared)
        downloader.sites.saved_pace = self._saved_pace
        downloader.on_free = self._server_freed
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
            self.summary.resumed = self._spider.begin(self.ledger, self.backlog, self._downloader)
        else:
            spider = cast(Spider, self._crawler.spider)
            self.summary.resumed = self.frontier.begin(json.dumps({"spider": spider.name}))
            self.frontier.forget_versions()
        self.frontier.release(_WORKER)

    def _saved_pace(self, site: str) -> Pace:
        delay, due = self.frontier.pace(site)
        # A run that was killed may have asked again after it last saved.
        return Pace(delay, max(due, time.time() + delay) if self._cut_short else due)

    def open(self, spider: Spider) -> None:
        self._committer = asyncio.create_task(self._keep_committing())

    def resume(self) -> None:
        """Take up the waiting rows, once the owner's seeds have been named to the guard."""
        if not self._closing:
            self.backlog.wake(self.frontier.origins(waiting=True))
            self._wake_engine()

    def name_seed(self, url: str) -> None:
        self._downloader.name_seed(url)

    def store(self, record: Record) -> None:
        """Keep a page that no visit led to, such as an item from a spider's `start`."""
        self._loose.append(record)
        self._events.append(Event(record[0].url, record[0].time, Fate.STORED))

    def has_pending_requests(self) -> bool:
        # The engine asks only when it has nothing else to do.
        unsettled = bool(self.visits or self._skipped)
        if unsettled:
            self._commit_now.set()
        return unsettled or bool(self.backlog)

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
        if row := self._requests.row(key, request, visit.row.url if visit else ""):
            self.backlog.add([row])
        return row is not None

    def next_request(self) -> Request | None:
        # A download inherits this context, which may be that of the page that woke the engine.
        current_visit.set(None)
        try:
            with storage_errors(self.summary.folder):
                while len(self.visits) + len(self._skipped) < self._room():
                    if (taken := self.backlog.take()) is None:
                        self._wake_when_due()
                        return None
                    site, row = taken
                    if request := self._request_for(row):
                        self.visits[request] = Visit(row, Turn(site), self._options)
                        return request
                    self._pass_over(row)
        except FirkinError as error:
            self._fail(error)
        self._commit_now.set()
        return None

    def _pass_over(self, row: Row) -> None:
        settled = Settled(row.key, row.version)
        if row.version and self._spider and self._spider.denies(row.url):
            event, records, settled = denial(row)
            self._events.append(event)
            self._loose += records
        self._skipped.append(settled)

    def _room(self) -> int:
        return _MAX_VISITS + self._downloader.total_concurrency

    def _request_for(self, row: Row) -> Request | None:
        if row.role != Role.REQUEST:
            return self._spider.request_for(row) if self._spider else None
        try:
            return self._requests.request(row)
        except ValueError as error:  # the spider has changed since the row was saved
            self._events.append(Event(row.url, time.time(), Fate.CRASHED, detail=str(error)))
            return None

    def _site_prepared(self, site: Site) -> None:
        if self._closing:
            return
        if site.parked:
            self._note_parked(site)
        elif self._spider:
            self._spider.site_ready(site)
        if site.server and not site.server.own and site.server.gap > site.delay:
            self.summary.gentle = True
        self._wake_engine()

    def _note_parked(self, site: Site) -> None:
        if site.origin not in self.summary.parked:
            self.summary.parked[site.origin] = site.parked
            self._events.append(Event(f"{site.origin}/", time.time(), Fate.PARKED, 0, site.parked))

    def _server_freed(self, server: Server) -> None:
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
                    await self._commit()
                await self._commit()
        except Exception as error:
            self._fail(error)

    async def _commit(self) -> None:
        """Pages reach the disk, then their links the frontier, and only then are they done."""
        busy = self._slot.inprogress
        finished = {request: v for request, v in self.visits.items() if request not in busy}
        # A cancelled download keeps its lease, which the next run releases.
        judged = [(v, self._judge(v)) for v in finished.values() if v.concluded]
        skipped, self._skipped = self._skipped, []
        events, self._events = self._events + [outcome.event for _, outcome in judged], []
        loose, self._loose = self._loose, []
        if paces := self._downloader.sites.take_paces():
            self.frontier.save_paces(paces)
        if not (finished or skipped or events):
            return
        await self.ledger.write(loose + [r for _, o in judged for r in o.records], events)
        self.backlog.save()
        self._settle(judged, skipped)
        self.summary.count(events)
        for request in finished:
            del self.visits[request]
        self._wake_engine()

    def _settle(self, judged: list[tuple[Visit, Outcome]], skipped: list[Settled]) -> None:
        for visit, outcome in judged:
            if visit.turn.site.parked:
                self._note_parked(visit.turn.site)
            if self._spider and visit.row.depth == 0 and visit.row.role == Role.PAGE:
                self._spider.seed_settled(outcome.event)
        self.frontier.settle(skipped + [outcome.settled for _, outcome in judged])
        if not self._closing:
            self.backlog.wake({origin(v.row.url) for v, outcome in judged if outcome.settled.again})

    def _fail(self, error: Exception) -> None:
        if self.summary.error is None:
            self.summary.error = error
            closing = self._crawler.engine.close_spider_async(
                reason="storage_error", mode="fast", error=True
            )
            self._stopper = asyncio.create_task(closing)

    def close(self, reason: str) -> Deferred[None]:
        return Deferred.fromFuture(asyncio.create_task(self._close(reason)))

    async def _close(self, reason: str) -> None:
        self._closing = True
        self._commit_now.set()
        if self._timer:
            self._timer.cancel()
        summary = self.summary
        try:
            await self._committer
            with storage_errors(summary.folder):
                self.backlog.save()
                summary.end(reason, len(self.frontier))
                if reason == "finished" and summary.error is None:
                    self.frontier.finish()
        except FirkinError as error:
            summary.error = summary.error or error
        try:
            self.ledger.close()
        except FirkinError as error:
            summary.error = summary.error or error
