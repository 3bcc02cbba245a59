"""The spider that hands imported documents to the pipelines, and what they make to the disk."""

import asyncio
import time
from collections.abc import AsyncIterator, Callable, Iterable
from typing import Any

from scrapy import Spider
from scrapy.settings import BaseSettings, default_settings

from crawler.failures import describe
from crawler.importing.entries import Arrival, Entry, Fault, RecordArrival, Skip
from crawler.importing.reading import ReadAhead
from crawler.importing.tally import Tally
from crawler.ledger import Ledger
from crawler.middleware import VisitMiddleware
from crawler.readers import media_type
from crawler.visit import current_visit
from pagestore.crawllog import Event, Fate
from pagestore.page import Kind, Page
from pagestore.segment import Record
from pagestore.warc import Capture

_BATCH_EVENTS, _BATCH_BYTES, _BATCH_SECONDS = 5000, 32 << 20, 2.0
_FAULTS_SHOWN, _PROGRESS_SECONDS = 20, 10.0
_FATES = {
    Kind.REDIRECT: Fate.REDIRECTED,
    Kind.REMOVED: Fate.GONE,
    Kind.DISALLOWED: Fate.DISALLOWED,
}


class ImportSpider(Spider):
    """It makes no request, so it leaves the frontier, and any unfinished crawl, as they are."""

    name = "import"

    def __init__(
        self, entries: Iterable[Entry], ledger: Ledger, tally: Tally, say: Callable[[str], None]
    ) -> None:
        super().__init__()
        self._entries, self._ledger, self._tally, self._say = entries, ledger, tally, say
        self._records: list[Record] = []
        self._events: list[Event] = []
        self._size = self._remarks = 0
        self._flushed = self._reported = time.monotonic()

    @classmethod
    def update_settings(cls, settings: BaseSettings) -> None:
        for name in "SCHEDULER", "DOWNLOADER":
            settings.set(name, getattr(default_settings, name), "cmdline")
        feeds = {"scrapy.extensions.feedexport.FeedExporter": 0}
        for name in "DOWNLOADER_MIDDLEWARES", "SPIDER_MIDDLEWARES", "DOWNLOAD_HANDLERS":
            settings.setdict({name: {}, f"{name}_BASE": {}}, "cmdline")
        settings.set("EXTENSIONS_BASE", feeds, "cmdline")

    async def start(self) -> AsyncIterator[Any]:
        self._listener = VisitMiddleware(self.crawler)  # notes each drop or crash in its visit
        reading = ReadAhead(self.crawler)
        try:
            async for entry in reading.in_order(self._entries):
                await self._take(entry)
                if (
                    len(self._events) >= _BATCH_EVENTS
                    or self._size >= _BATCH_BYTES
                    or time.monotonic() - self._flushed >= _BATCH_SECONDS
                ):
                    await self._flush()
                    if not self.crawler.crawling:
                        break
            else:
                await self._flush()
                self._tally.finished = True
        except Exception as error:
            self._tally.error = error
        finally:
            await reading.close()
        return
        yield

    async def _take(self, entry: Entry) -> None:
        if isinstance(entry, Fault):
            self._fail(entry.place, entry)
        elif isinstance(entry, Skip):
            self._events.append(Event(entry.url, time.time(), Fate.UNREADABLE, 0, entry.media_type))
        elif isinstance(entry, Page):
            self._keep(entry, _FATES[entry.kind], entry.target)
        else:
            await self._arrive(entry)

    async def _arrive(self, arrival: Arrival) -> None:
        url, moment = arrival.row.url, arrival.time
        if arrival.response is not None:
            if arrival.error:
                self._fail(url, Fault(arrival.place, describe(arrival.error)))
                return
            if arrival.document is None:
                await self._take(Skip(url, media_type(arrival.response)))
                return
            if target := arrival.document.refresh:
                await self._take(Page(url, moment, Kind.REDIRECT, target, private=arrival.private))
                return
            if "noindex" in arrival.directives:
                self._keep(Page(url, moment, Kind.REMOVED), Fate.NOINDEX)
                return
        elif isinstance(arrival, RecordArrival) and arrival.remark:
            self._remark(f"{arrival.place}: {arrival.remark}.")
        current_visit.set(arrival)
        await self.crawler.engine.scraper.start_itemproc_async(
            arrival.item(), response=arrival.response
        )
        if arrival.dropped:
            self._keep(Page(url, moment, Kind.REMOVED), Fate.DROPPED, arrival.dropped)
            return
        fate = Fate.STORED if arrival.records else Fate.CRASHED if arrival.crashed else Fate.FETCHED
        self._events.append(Event(url, moment, fate, 0, arrival.crashed, arrival.row.depth))
        for page, _ in arrival.records:
            page.first_seen, page.changed, page.changes = arrival.history
        self._records += arrival.records
        self._size += sum(len(capture.body) for _, capture in arrival.records)

    def _keep(self, page: Page, fate: Fate, detail: str = "") -> None:
        self._records.append((page, Capture()))
        self._events.append(Event(page.url, page.time, fate, 0, detail))

    def _fail(self, url: str, fault: Fault) -> None:
        self._events.append(Event(url, time.time(), Fate.FAILED, 0, fault.cause))
        self._remark(f"Left out {fault.place}: {fault.cause}.")

    def _remark(self, message: str) -> None:
        self._remarks += 1
        if self._remarks <= _FAULTS_SHOWN:
            self._say(message)
        elif self._remarks == _FAULTS_SHOWN + 1:
            self._say(f"There is more. All that was left out is in {self._ledger.folder.log}.")

    async def _flush(self) -> None:
        records, events = self._records, self._events
        self._records, self._events, self._size = [], [], 0
        await self._ledger.write(records, events)
        await asyncio.sleep(0)  # lets Ctrl-C in
        self._tally.fates.update(event.fate for event in events)
        self._flushed = time.monotonic()
        if self._flushed - self._reported > _PROGRESS_SECONDS and self.settings.getbool("PROGRESS"):
            self._reported = self._flushed
            self._say(f"{self._tally.fates[Fate.STORED]:,} pages so far")
