"""The spider that crawls from seeds, within their scope."""

import logging
import re
from collections import Counter
from collections.abc import AsyncIterator, Iterator
from typing import Any, Self

import msgspec
from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.http import Response
from scrapy.settings import BaseSettings
from twisted.python.failure import Failure

from crawler import freshness, sitemaps
from crawler.backlog import Backlog
from crawler.discovery import Discovery
from crawler.downloader import PoliteDownloader
from crawler.frontier import Role, Row
from crawler.ledger import Ledger
from crawler.politeness import Site
from crawler.rules import record_rules
from crawler.scope import DENIED, SCOPES, Scope, carried
from crawler.seeds import Seed, read_seeds, remember, remembered, seed_urls
from crawler.spiders import RowSpider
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
_LOGIN_PAGE = re.compile(r"(?<![a-z])(?:(?:log|sign)[-_]?[io]n|sso|oauth|saml)(?![a-z])", re.I)
_SIGN_IN = "which looks like a login page. Put a signed-in browser's Cookie in SITE_HEADERS"
_SHELL_CHARACTERS = 200  # a page with no more text than this may be waiting for its scripts
_PAGE_META = {"verbatim_url": True, "readable_only": True}
_SITEMAP_META = {"verbatim_url": True, "download_maxsize": sitemaps.MAX_BYTES}


class Plan(msgspec.Struct):
    """What makes two runs one crawl: each seed with its scope."""

    seeds: list[tuple[str, str]] = []
    fast: bool = False
    submitted: list[str] = []  # those of the seeds that came from the inbox


class SiteSpider(RowSpider):
    """`start` is URLs separated by white space. Without it, the data folder's seeds are used."""

    name = "site"

    def __init__(self, start: str | list[str] = "", **unknown: Any) -> None:
        super().__init__()
        if unknown:
            raise FirkinError(f"The site spider takes -a start=URL, not -a {next(iter(unknown))}.")
        self._typed = seed_urls(start.split() if isinstance(start, str) else start)
        self._seed_events: dict[str, Event] = {}
        self._list_events: dict[str, Event] = {}  # of the sitemaps that the owner named
        self._doubts: dict[str, str] = {}  # of seeds that answered, but perhaps not with the site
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
        self._frontier = frontier = ledger.frontier
        self._team, self._downloader = ledger.team, downloader
        self._sitemap_urls = seed_urls(self.settings.getlist("SITEMAP_URLS"))
        self._scope = Scope(self.settings)
        self._folder, self._backlog = ledger.folder, backlog
        self._inbox = inbox.queued(ledger.folder)
        self._seeds = self._choose_seeds()
        named = self._typed or [seed.url for seed in self._seeds if not seed.submitted]
        for url in [*named, *self._sitemap_urls]:
            downloader.name_seed(url)
        for seed in self._seeds:
            login = bool(downloader.credentials.headers(origin(seed.url)))
            if seed.login and not login and not self._typed:
                raise FirkinError(
                    f"{seed.url} was crawled with credentials, which Firkin does not keep. "
                    "Give them again, or name the URL to crawl it without them."
                )
            seed.login = login
            self._scope.add(seed)
        self._seed_at = {url: seed for seed in self._seeds for url in (seed.url, seed.moved)}
        self._discovery = Discovery(self.settings, self._scope, backlog, Ranks(ledger.folder))
        self._traps = Traps() if self.settings.getbool("DETECT_TRAPS") else None
        seeds = sorted((seed.url, seed.scope) for seed in self._seeds)
        self.recipe = freshness.recipe_of(self.settings, seeds)
        submitted = sorted(seed.url for seed in self._seeds if seed.submitted)
        plan = Plan(seeds, self.settings.getbool("FAST"), submitted)
        resumed = frontier.begin(msgspec.json.encode(plan).decode(), plan.fast)
        logins = sorted(seed.url for seed in self._seeds if seed.login)
        terms = {name: self.settings[name] for name in _COMMON} | {"credentials": logins}
        self._team.agree(terms | freshness.shaping(self.settings))
        self.awaits_seeds = not self._seeds
        record_rules(frontier, self.settings)
        self._revisit()
        self._host_limit = self.settings.getint("MAX_PAGES_PER_HOST")
        for site, census in frontier.census().items() if self._host_limit else ():
            # A fast round leaves most stored pages alone, and they count all the same.
            self._fetched[hostname(site)] += census.stored if plan.fast else census.checked
        self._fast = plan.fast
        return resumed

    def _revisit(self) -> None:
        sites = list(filter(self._scope.has_site, self._frontier.origins(waiting=False)))
        self._frontier.revisit(sites, self._discovery.priority)

    def _choose_seeds(self) -> list[Seed]:
        """Those typed, or else the unfinished crawl's, or else all that are remembered.

        Submitted sites join them, but a new one waits rather than restart an unfinished crawl.
        """
        known = remembered(self._frontier)
        running = self._frontier.unfinished_plan()
        plan = msgspec.json.decode(running or "{}", type=Plan)
        planned = dict(plan.seeds)
        unfinished = [url for url in planned if url not in plan.submitted]
        typed = [url for url in map(normalise, self._typed) if url]
        own = typed or unfinished or [url for url, seed in known.items() if not seed.submitted]
        # A shared crawl may have begun with no seeds but those pushed to it.
        joining = self._team.shared and running is not None and not typed
        own = unfinished if joining else own
        submitted = plan.submitted
        if not (planned or joining) or set(own) != set(unfinished):
            queued = [e.url for e in self._inbox if e.kind == "site" and e.url not in known]
            submitted = [*submitted, *queued, *(url for url in known if known[url].submitted)]
        seeds = [known.get(url) or Seed(url) for url in dict.fromkeys([*own, *submitted])]
        if not (seeds or self._team.shared):
            raise FirkinError("There is nothing to crawl yet. Name a URL: `firkin crawl URL`.")
        named = set(own)
        for seed in seeds:
            seed.submitted = seed.url not in named
            if not seed.submitted:
                seed.scope = self.settings["SCOPE"] or planned.get(seed.url, seed.scope)
        return seeds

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
                seed.login = bool(self._downloader.credentials.headers(origin(url)))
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
        bare = not (row.depth or visit.redirect or visit.links)
        if bare and len(visit.text) < _SHELL_CHARACTERS and b"<script" in response.body:
            self._doubts[row.url] = "has no links and little text. Firkin runs no JavaScript"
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
            remember(self._frontier, seed)
        if seed and _LOGIN_PAGE.search(target) and not _LOGIN_PAGE.search(source):
            self._doubts[source] = f"redirects to {target}, {_SIGN_IN}"
        visit.leaves_scope = bool(self._scope.refusal(target))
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

    def notes(self) -> list[str]:
        doubts = [f"{url} {doubt}." for url, doubt in self._doubts.items()]
        return doubts + [
            f"The sitemap {url} gave nothing: {event.detail}."
            for url, event in self._list_events.items()
            if event.fate is not Fate.SITEMAP
            or not 0 < event.status < 400
            or event.detail == "0 URLs"
        ]

    def judged(self, row: Row, event: Event) -> None:
        if row.role == Role.FEED and not row.referrer:
            self._list_events[row.url] = event
        if row.depth or row.role != Role.PAGE:
            return
        self._seed_events[event.url] = event
        # A mistyped URL is not remembered, or every later crawl would fail on it.
        answered = event.fate not in (Fate.RETRIED, Fate.FAILED, Fate.GONE, Fate.DISALLOWED)
        if answered and (seed := self._seed_at.get(event.url)):
            remember(self._frontier, seed)

    def seed_failures(self, parked: dict[str, str]) -> list[str]:
        causes = ((seed.url, self._failure(seed.url, parked)) for seed in self._seeds)
        return [f"Cannot crawl {url}: {cause}." for url, cause in causes if cause]

    def _failure(self, url: str, parked: dict[str, str]) -> str | None:
        passed: list[str] = []
        while (event := self._seed_events.get(url)) and event.fate is Fate.REDIRECTED:
            passed.append(url)
            url = event.detail
            if url in passed:
                return "its redirects go round in a loop"
            if refusal := self._scope.refusal(url):
                if passed[-1] in self._doubts:
                    return f"it {self._doubts[passed[-1]]}"
                return (
                    f"it redirects to {url}, which is {refusal}. Crawl that URL, or widen --scope"
                )
        if event is None or event.fate is Fate.RETRIED:
            cause = parked.get(origin(url))
            return cause and f"{cause}. Check the URL, or try again later"
        if event.fate is Fate.DISALLOWED:
            return "its robots.txt disallows it. The site's owner can allow the agent Firkin"
        if event.fate is Fate.UNREADABLE:
            return f"Firkin does not read {event.detail or 'its format'}. Name an HTML page"
        if event.status in (401, 403):
            return f"{event.detail}. Give credentials with HTTPAUTH_USER or SITE_HEADERS"
        if event.fate in (Fate.GONE, Fate.FAILED):
            return f"{event.detail}. Check the URL, or try again later"
        return None
