"""Making finished visits durable, in groups."""

import time
from collections.abc import Container, Iterator

from msgspec.structs import replace
from scrapy import Request
from scrapy.settings import BaseSettings

from crawler import removals
from crawler.backlog import Backlog
from crawler.downloader import PoliteDownloader
from crawler.frontier import Hold, Row, Settled
from crawler.ledger import Ledger
from crawler.outcome import Judge, Outcome, denial
from crawler.politeness import Site
from crawler.spiders import RowSpider
from crawler.summary import CrawlSummary
from crawler.visit import Visit
from pagestore.crawllog import Event, Fate
from pagestore.segment import Record

_RELEASE_BYTES = 4 << 20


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
        self.judge = Judge(settings)
        self._confirmed = settings.getbool("CONFIRM_REMOVALS")
        self._suspects = removals.Suspects()
        self._downloader = downloader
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

    def note_robots(self, site: Site) -> None:
        assert site.server
        assert site.robots
        if not site.robots_fetched:
            return
        event = Event(f"{site.origin}/robots.txt", time.time(), Fate.ROBOTS)
        event.server, event.delay = site.server.name, site.delay
        self._events.append(event)
        self._ledger.frontier.save_note(f"robots {site.origin}/", site.robots.text)

    def save_paces(self) -> None:
        if paces := self._sites.take_paces():
            self._ledger.frontier.save_paces(paces)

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
        self.save_paces()
        finished = {request: v for request, v in self._visits.items() if request not in busy}
        if not (finished or self._settled or self._events):
            return False
        # A cancelled download keeps its lease, which the next run releases.
        judged = {visit: self._outcome(visit) for visit in finished.values() if visit.concluded}
        outcomes: list[Outcome] = []
        holds: list[Hold] = []
        for visit, outcome in judged.items():
            if not self._confirmed and (hold := self._suspects.hold(visit, outcome)):
                holds.append(hold)
            else:
                outcomes.append(outcome)
        records = self._records + [record for outcome in outcomes for record in outcome.records]
        events = self._events + [outcome.event for outcome in outcomes]
        settled = self._settled + [outcome.settled for outcome in outcomes]
        self._records, self._events, self._settled = [], [], []
        await self._ledger.write(records, events)
        self._backlog.save()
        frontier.settle(settled)
        if holds:
            frontier.hold(holds)
        self._backlog.wake({v.turn.site.origin for v in judged if judged[v].settled.again})
        self.summary.count(events)
        for request in finished:
            self._downloader.forget(request)
        return True

    async def conclude(self, finished: bool) -> None:
        """Give the held outcomes their verdict. Those that an unfinished round keeps stay held."""
        frontier = self._ledger.frontier
        if not (held := frontier.held()):
            return
        verdicts = removals.verdicts(held, frontier.census(), finished)
        for site, release, keep, alarm, checked in verdicts:
            if self._confirmed:
                release, keep = release + keep, []
            for outcomes in self._held_outcomes(release):
                await self._close_held(outcomes)
            if keep and alarm:
                self.summary.held[site] = len(keep), checked
            if keep and finished:
                # All at once: a crash must not leave so few held that they would be let go.
                await self._close_held(list(map(self._kept, keep)))

    def _held_outcomes(self, keys: list[int]) -> Iterator[list[Outcome]]:
        outcomes, size = [], 0
        for key in keys:
            packed = self._ledger.frontier.held_outcome(key)
            outcomes.append(removals.unpack(packed))
            if (size := size + len(packed)) > _RELEASE_BYTES:
                yield outcomes
                outcomes, size = [], 0
        yield outcomes

    def _kept(self, key: int) -> Outcome:
        frontier = self._ledger.frontier
        event, row = removals.unpack(frontier.held_outcome(key)).event, frontier.find(key)
        assert row
        cause = f"{event.fate}: {event.detail}" if event.detail else "the same as many other pages"
        return Outcome(
            replace(event, fate=Fate.HELD, detail=cause), [], Settled(row.key, row.version)
        )

    async def _close_held(self, outcomes: list[Outcome]) -> None:
        records = [record for outcome in outcomes for record in outcome.records]
        events = [outcome.event for outcome in outcomes]
        await self._ledger.write(records, events)
        self._ledger.frontier.settle([outcome.settled for outcome in outcomes])
        self.summary.count(events)

    def _outcome(self, visit: Visit) -> Outcome:
        outcome = self.judge(visit)
        if visit.turn.site.parked:
            self.note_parked(visit.turn.site)
        if self._spider:
            self._spider.judged(visit.row, outcome.event)
        return outcome
