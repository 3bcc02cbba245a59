"""Spiders say where pages come from. Any ordinary Scrapy spider placed here works too."""

from collections.abc import Callable

from scrapy import Request, Spider

from crawler.backlog import Backlog
from crawler.downloader import PoliteDownloader
from crawler.frontier import Row
from crawler.ledger import Ledger
from crawler.politeness import Site
from crawler.summary import CrawlSummary
from pagestore.crawllog import Event, Fate


class RowSpider(Spider):
    """A spider that gives the frontier plain rows, and makes a Request only when one is due."""

    recipe = 0  # crawler.freshness.recipe_of this crawl, if its requests are conditional
    awaits_seeds = False  # it has none yet, so its crawl must not end
    log_fate: Callable[[str, Fate, str], None]  # set before `begin`

    def begin(self, ledger: Ledger, backlog: Backlog, downloader: PoliteDownloader) -> bool:
        """Begin or resume the frontier's round, and say whether it was resumed."""
        raise NotImplementedError

    def request_for(self, row: Row) -> Request | None:
        """None passes the row over."""
        raise NotImplementedError

    def take_seeds(self, pushed: list[str]) -> None:
        """URLs have been pushed to the start-URL list, or another worker has moved a seed."""

    def forget_links(self) -> None:
        """The frontier may have lost the latest rows, so none may be skipped as a repeat."""

    def denies(self, url: str) -> bool:
        """Whether a page that was passed over must also leave the results."""
        return False

    def site_ready(self, site: Site) -> None:
        """The site's robots.txt has been read."""

    def judged(self, row: Row, event: Event) -> None:
        """A visit has met its fate."""

    def report(self, summary: CrawlSummary) -> None:
        """After the crawl, add to its notes and failures."""
