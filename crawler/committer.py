"""Making finished visits durable, in groups."""

import time
from collections.abc import Container

from scrapy import Request
from scrapy.settings import BaseSettings

from crawler.backlog import Backlog
from crawler.downloader import PoliteDownloader
from crawler.frontier import Row, Settled
from crawler.ledger import Ledger
from crawler.outcome import Judge, Outcome, denial
from crawler.politeness import Site
from crawler.spiders import RowSpider
from crawler.summary import CrawlSummary
from crawler.visit import Visit
from pagestore.crawllog import Event, Fate
from pagestore.segment import Record


class Committer:
    """Pages reach the disk, then their links the frontier, and only then are they done."""

    def __init__(
        self,
        settings: BaseSettings,
        ledger: Ledger,
        backlog: Backlog,
        downloader: PoliteDownloader,
        spider: RowSpider | None,
    ) -> None:
        self.summary = CrawlSummary(ledger.folder.root)
        self._judge = Judge(settings)
        self._ledger = ledger
        self._backlog = backlog
        self._visits, self._sites = downloader.visits, downloader.sites
        self._spider = spider
        # What no visit accounts for.
        self._records: list[Record] = []
        self._events: list[Event] = []
        self._settled: list[Settled] = []

    @property
    def unsettled(self) -> int:
        return len(self._visits) + len(self._settled)

    def store(self, record: Record) -> None:
        """Keep a page that no visit led to, such as an item from a spider's `start`."""
        self._records.append(record)
        self.log(record[0].url, Fate.STORED)

    def log(self, url: str, fate: Fate, detail: str = "") -> None:
        self._events.append(Event(url, time.time(), fate, detail=detail))

    def pass_over(self, row: Row) -> None:
        settled = Settled(row.key, row.version)
        if row.version and self._spider and self._spider.denies(row.url):
            event, records, settled = denial(row)
            self._events.append(event)
            self._records += records
        self._settled.append(settled)

    def note_parked(self, site: Site) -> None:
        if site.origin not in self.summary.parked:
            self.summary.parked[site.origin] = site.parked
            self.log(f"{site.origin}/", Fate.PARKED, site.parked)

    async def commit(self, busy: Container[Request]) -> bool:
        """Settle every visit whose request is not `busy`, and say whether there was any work."""
        frontier = self._ledger.frontier
        if paces := self._sites.take_paces():
            frontier.save_paces(paces)
        finished = {request: v for request, v in self._visits.items() if request not in busy}
        if not (finished or self._settled or self._events):
            return False
        # A cancelled download keeps its lease, which the next run releases.
        judged = {visit: self._outcome(visit) for visit in finished.values() if visit.concluded}
        outcomes = judged.values()
        records = self._records + [record for outcome in outcomes for record in outcome.records]
        events = self._events + [outcome.event for outcome in outcomes]
        settled = self._settled + [outcome.settled for outcome in outcomes]
        self._records, self._events, self._settled = [], [], []
        await self._ledger.write(records, events)
        self._backlog.save()
        frontier.settle(settled)
        self._backlog.wake({v.turn.site.origin for v in judged if judged[v].settled.again})
        self.summary.count(events)
        for request in finished:
            del self._visits[request]
        return True

    def _outcome(self, visit: Visit) -> Outcome:
        outcome = self._judge(visit)
        if visit.turn.site.parked:
            self.note_parked(visit.turn.site)
        if self._spider:
            self._spider.judged(visit.row, outcome.event)
        return outcome
