"""The spider that crawls from seeds, within their scope."""

import logging
from collections import Counter
from collections.abc import AsyncIterator, Iterator
from typing import Any, Self

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.http import Response
from scrapy.settings import BaseSettings
from twisted.python.failure import Failure

from crawler import freshness, sitemaps
from crawler.backlog import Backlog
from crawler.diagnosis import Diagnosis, is_login_gate
from crawler.discovery import Discovery
from crawler.downloader import PoliteDownloader
from crawler.frontier import Role, Row
from crawler.ledger import Ledger
from crawler.plan import Plan, choose_seeds
from crawler.politeness import Site
from crawler.rules import record_rules
from crawler.scope import DENIED, SCOPES, Scope, carried
from crawler.seeds import Seed, read_seeds, remember, remembered, seed_urls
from crawler.spiders import RowSpider
from crawler.summary import CrawlSummary
from crawler.traps import Traps
from crawler.visit import Visit, current_visit
from pagestore import inbox
from pagestore.crawllog import Event, Fate
from pagestore.errors import FirkinError
from pagestore.folder import DataFolder
from pagestore.ranks import Ranks
from pagestore.urls import hostname, normalise, origin

logger = logging.getLogger(__name__)

# Rows have their own scope, depth, retries and redirects, so these would only cost time.
_NOT_NEEDED: dict[str, tuple[str, ...]] = {
    "DOWNLOADER_MIDDLEWARES_BASE": ("Offsite", "Retry", "MetaRefresh", "Redirect"),
    "SPIDER_MIDDLEWARES_BASE": ("HttpError", "Referer", "UrlLength", "Depth", "StickyMetaParams"),
}
# Besides those that shape pages, the settings on which a crawl's workers must agree.
_COMMON = ("ROBOTSTXT_OBEY", "SERVER_DELAY", "SERVER_CONCURRENCY", "OWN_SERVERS", "DOWNLOAD_DELAY")
_PAGE_META = {"verbatim_url": True, "readable_only": True}
_SITEMAP_META = {"verbatim_url": True, "download_maxsize": sitemaps.MAX_BYTES}


class SiteSpider(RowSpider):
    """`start` is URLs separated by white space. Without it, the data folder's seeds are used."""

    name = "site"

    def __init__(self, start: str | list[str] = "", **unknown: Any) -> None:
        super().__init__()
        if unknown:
            raise FirkinError(f"The site spider takes -a start=URL, not -a {next(iter(unknown))}.")
        self._typed = seed_urls(start.split() if isinstance(start, str) else start)
        self._fetched: Counter[str] = Counter()  # pages by host, in this round

    @classmethod
    def update_settings(cls, settings: BaseSettings) -> None:
        super().update_settings(settings)
        for table, names in _NOT_NEEDED.items():
            # This one is slow to load even when it is off.
            names += () if settings.getbool("COOKIES_ENABLED") else ("Cookies",)
            endings = tuple(f".{name}Middleware" for name in names)
            kept = {p: order for p, order in settings[table].items() if not p.endswith(endings)}
            settings.set(table, kept, "spider")

    @classmethod
    def from_crawler(cls, crawler: Crawler, *args: Any, **kwargs: Any) -> Self:
        spider = super().from_crawler(crawler, *args, **kwargs)
        if crawler.settings["SCOPE"] not in (None, *SCOPES):
            raise FirkinError(f"SCOPE must be one of: {', '.join(SCOPES)}.")
        if path := crawler.settings["SEEDS_FILE"]:
            spider._typed += read_seeds(path)
        if not (spider._typed or crawler.settings["REDIS_URL"]):
            DataFolder.open(crawler.settings["DATA_DIR"])
        return spider

    def begin(self, ledger: Ledger, backlog: Backlog, downloader: PoliteDownloader) -> bool:
        settings = self.settings
        self._frontier, self._team, self._folder = ledger.frontier, ledger.team, ledger.folder
        self._backlog, self._downloader = backlog, downloader
        self._sitemap_urls = seed_urls(settings.getlist("SITEMAP_URLS"))
        self._inbox = inbox.queued(self._folder)
        self._scope = Scope(settings)
        self._discovery = Discovery(settings, self._scope, backlog, Ranks(self._folder))
        self._diagnosis = Diagnosis(self._scope, remembered(self._frontier))
        self._traps = Traps() if settings.getbool("DETECT_TRAPS") else None
        self._fast = settings.getbool("FAST")
        self._host_limit = settings.getint("MAX_PAGES_PER_HOST")
        self._plant_seeds()
        plan = Plan.of(self._seeds, self._fast)
        self.recipe = freshness.recipe_of(settings, plan.seeds)
        resumed = self._frontier.begin(plan.encode(), plan.fast)
        logins = sorted(seed.url for seed in self._seeds if seed.login)
        terms = {name: settings[name] for name in _COMMON} | {"credentials": logins}
        self._team.agree(terms | freshness.shaping(settings))
        record_rules(self._frontier, settings)
        self._revisit()
        for site, census in self._frontier.census().items() if self._host_limit else ():
            # A fast round leaves most stored pages alone, and they count all the same.
            self._fetched[hostname(site)] += census.stored if self._fast else census.checked
        return resumed

    def _plant_seeds(self) -> None:
        self._seeds = choose_seeds(
            self._frontier, self._typed, self._inbox, self.settings["SCOPE"], self._team.shared
        )
        named = self._typed or [seed.url for seed in self._seeds if not seed.submitted]
        for url in [*named, *self._sitemap_urls]:
            self._downloader.name_seed(url)
        for seed in self._seeds:
            login = self._has_login(seed)
            if seed.login and not login and not self._typed:
                raise FirkinError(
                    f"{seed.url} was crawled with credentials, which Firkin does not keep. "
                    "Give them again, or name the URL to crawl it without them."
                )
            seed.login = login
            self._scope.add(seed)
        self._seed_at = {url: seed for seed in self._seeds for url in (seed.url, seed.moved)}
        self.awaits_seeds = not self._seeds

    def _has_login(self, seed: Seed) -> bool:
        return bool(self._downloader.credentials.headers(origin(seed.url)))

    def _remember(self, seed: Seed) -> None:
        remember(self._frontier, seed)
        self._diagnosis.remembered.add(seed.url)

    def _revisit(self) -> None:
        sites = list(filter(self._scope.has_site, self._frontier.origins(waiting=False)))
        self._frontier.revisit(sites, self._discovery.priority)

    async def start(self) -> AsyncIterator[Any]:
        self._discovery.seeds(seed.url for seed in self._seeds)
        self._discovery.named_sitemaps(filter(None, map(normalise, self._sitemap_urls)))
        self._empty_inbox()
        return
        yield

    def _empty_inbox(self) -> None:
        """An entry leaves once the frontier has it. The rest wait for a crawl that covers them."""
        for entry in self._inbox:
            if entry.kind == "sitemap" and self._scope.has_site(origin(entry.url)):
                self._discovery.sitemaps([entry.url])
                self._backlog.save()
                inbox.dequeue(self._folder, entry)
            elif entry.kind == "site" and entry.url in self._seed_at:
                inbox.dequeue(self._folder, entry)

    def take_seeds(self, pushed: list[str]) -> None:
        known = remembered(self._frontier)
        for text in pushed:
            self._downloader.name_seed(text)
            if (url := normalise(text)) and url not in self._seed_at:
                seed = self._seed_at[url] = known.get(url) or Seed(url)
                seed.scope, seed.submitted = self.settings["SCOPE"] or seed.scope, False
                seed.login = self._has_login(seed)
                self._seed_at[seed.moved] = seed
                self._seeds.append(seed)
                self._scope.add(seed)
        for seed in self._seeds:
            if (moved := known.get(seed.url, seed).moved) not in ("", seed.moved):
                self._move(seed, moved)
        if urls := [url for url in map(normalise, pushed) if url]:
            self.awaits_seeds = False
            self._discovery.rescope()
            self._discovery.seeds(urls)
            self._revisit()
        elif self.awaits_seeds:
            key = self.settings["REDIS_START_URLS_KEY"].replace("%(name)s", self.name)
            logger.warning("There are no seeds yet. Waiting for `redis-cli lpush %s URL`.", key)

    def forget_links(self) -> None:
        self._discovery.rescope()
        self._discovery.seeds(seed.url for seed in self._seeds)
        self._revisit()

    def _move(self, seed: Seed, moved: str) -> None:
        source, seed.moved, self._seed_at[moved] = seed.moved or seed.url, moved, seed
        self._scope.move(seed, source)
        self._discovery.rescope()

    def site_ready(self, site: Site) -> None:
        if site.robots and self.settings.getbool("SITEMAPS_ENABLED"):
            listed = (normalise(reference, f"{site.origin}/") for reference in site.robots.sitemaps)
            usable = [url for url in listed if url and self._scope.has_site(origin(url))]
            self._discovery.sitemaps(usable or [f"{site.origin}/sitemap.xml"])

    def request_for(self, row: Row) -> Request | None:
        if not self._discovery.admits(row):
            return None
        if row.role != Role.PAGE:
            return Request(row.url, self.parse_sitemap, meta=_SITEMAP_META, errback=self._failed)
        if self._host_limit and not self._within_host_limit(row):
            self.log_fate(row.url, Fate.OVER_LIMIT, "")
            return None
        headers = freshness.conditions(row, self.recipe)
        # Naming the handler spares Scrapy from parsing the URL.
        meta = {**_PAGE_META, "download_handler": row.url.partition(":")[0]}
        return Request(row.url, self.parse, headers=headers, meta=meta, errback=self._failed)

    def _within_host_limit(self, row: Row) -> bool:
        if row.attempts or (self._fast and row.history.text):
            return True
        host = hostname(row.url)
        self._fetched[host] = self._team.count(host, self._fetched[host] + 1)
        return self._fetched[host] <= self._host_limit or not row.depth

    def denies(self, url: str) -> bool:
        return self._scope.refusal(url) == DENIED

    def _failed(self, failure: Failure) -> None:
        """The visit already holds the error, for the crawl log."""

    def parse(self, response: Response, **kwargs: Any) -> Iterator[dict[str, Any]]:
        visit = current_visit.get()
        assert visit
        row, document = visit.row, visit.document
        if document and document.refresh:
            visit.redirect = document.refresh
        if visit.redirect:
            self._follow_redirect(visit, visit.redirect)
        if document is None:
            return
        self._diagnosis.note_page(visit, response.body)
        drift = self._traps.drift(row, visit.text) if self._traps else 0
        if left := self._discovery.links(visit.links, row, drift):
            self.log_fate(row.url, Fate.TRAP, f"{left} of its links were not followed")
        self._discovery.feeds(document.feeds, row)
        if document.canonical:
            self._discovery.links([(document.canonical, "", 0)], row, drift)
        if not visit.redirect and "noindex" not in visit.directives:
            yield {
                "url": row.url,
                "depth": row.depth,
                "referrer": row.referrer,
                "anchor_text": row.anchor_text,
            }

    def _follow_redirect(self, visit: Visit, target: str) -> None:
        source = visit.row.url
        seed = self._seed_at.get(source)
        if seed and source == (seed.moved or seed.url) and (moved := carried(seed, target)):
            self._move(seed, moved)
            self._remember(seed)
        if seed:
            self._diagnosis.note_redirect(source, target)
        visit.leaves_scope = bool(self._scope.refusal(target))
        # Or else an expired login would leave a "Sign in" page for each page that was stored.
        if not (visit.row.history.text and is_login_gate(source, target)):
            self._discovery.redirect(target, visit.row)

    def parse_sitemap(self, response: Response) -> None:
        visit = current_visit.get()
        assert visit
        if visit.redirect:
            self._discovery.redirect(visit.redirect, visit.row)
        if response.status != 200:
            visit.note = f"HTTP {response.status}"
            return
        try:
            found = sitemaps.entries(response.body, response.url)
            visit.note = f"{self._discovery.listed(found, visit.row)} URLs"
        except FirkinError as error:
            visit.error = error

    def judged(self, row: Row, event: Event) -> None:
        self._diagnosis.note_fate(row, event)
        seed = self._seed_at.get(row.url) if row.role == Role.PAGE and not row.depth else None
        # A mistyped URL is not remembered, or every later crawl would fail on it.
        if seed and event.fate not in (Fate.RETRIED, Fate.FAILED, Fate.GONE, Fate.DISALLOWED):
            self._remember(seed)

    def report(self, summary: CrawlSummary) -> None:
        self._diagnosis.report([seed.url for seed in self._seeds], summary)
