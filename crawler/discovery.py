"""Turning the URLs that a crawl meets into frontier rows, with no Request for each link."""

import logging
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import islice
from math import log1p

from scrapy.settings import BaseSettings
from xxhash import xxh3_64

from crawler import traps
from crawler.backlog import Backlog
from crawler.frontier import Role, Row
from crawler.scope import TOO_LONG, Scope
from crawler.sitemaps import Entry, Leads
from pagestore.page import NOFOLLOW
from pagestore.ranks import Ranks
from pagestore.urls import origin, url_key

logger = logging.getLogger(__name__)

# Most links repeat a recent one. The frontier catches the repeats that this cache has forgotten.
_MAX_SEEN = 1 << 17
_UNSEEN = 1 << 29  # as a depth
_MAX_ANCHOR_TEXT = 200
# In units of depth, since priority is minus the depth.
_INLINK_GAIN, _LISTED_GAIN = 0.25, 1.0
_BATCH = 2000
# Some sites have a feed for the comments on each page.
_MAX_FEEDS = 8
_MAX_EMPTY_PARTS = 1000
_MAX_WARNINGS = 10
_SEED_PRIORITY, _SITEMAP_PRIORITY = 2000.0, 1000.0


class Discovery:
    def __init__(
        self, settings: BaseSettings, scope: Scope, backlog: Backlog, ranks: Ranks
    ) -> None:
        self._scope = scope
        self._backlog = backlog
        self._ranks = ranks
        self._max_depth = settings.getint("DEPTH_LIMIT")
        self._max_hops = settings.getint("REDIRECT_MAX_TIMES")
        # The order matters only if the crawl may not get to everything.
        self._budgeted = any(
            settings.getfloat(f"CLOSESPIDER_{limit}")
            for limit in ("PAGECOUNT", "ITEMCOUNT", "TIMEOUT")
        ) or bool(settings.getint("MAX_PAGES_PER_HOST"))
        self._unnamed_sitemaps = settings.getbool("SITEMAPS_ENABLED")
        self._feeds: Counter[str] = Counter()  # by origin
        self._seen: dict[str, int] = {}  # at its least depth, since a slow page may show a shortcut
        self._warned: set[str] = set()

    def admits(self, row: Row) -> bool:
        """Whether a row, which may date from a crawl with other limits, is to be fetched."""
        if row.role != Role.PAGE:
            return row.role == Role.SITEMAP or self._unnamed_sitemaps or not row.referrer
        return not (0 < self._max_depth < row.depth or self._scope.refusal(row.url))

    def _refuses(self, url: str, source: Row) -> bool:
        refusal = self._scope.refusal(url)
        warned = self._warned
        if refusal == TOO_LONG and source.url not in warned and len(warned) < _MAX_WARNINGS:
            warned.add(source.url)
            logger.warning("%s leads to a URL %s: %.100s...", source.url, refusal, url)
        return bool(refusal)

    def priority(self, url: str, depth: int) -> float:
        return log1p(self._ranks.of(url)) - depth

    def rescope(self) -> None:
        self._seen.clear()

    def seeds(self, urls: Iterable[str]) -> None:
        self._backlog.add([Row(url_key(url), url, priority=_SEED_PRIORITY) for url in urls])

    def links(self, links: Iterable[tuple[str, str, int]], source: Row, drift: int = 0) -> int:
        """Returns how many links were left because they lead further into a trap."""
        depth, seen, trapped = source.depth + 1, self._seen, 0
        if 0 < self._max_depth < depth:
            return 0
        if len(seen) > _MAX_SEEN:
            seen.clear()
        if self._budgeted:
            links = list(links)
            for url in {url for url, _, flags in links if not flags & NOFOLLOW}:
                self._backlog.gains[url_key(url)] += _INLINK_GAIN
        rows = []
        for url, text, flags in links:
            if seen.get(url, _UNSEEN) > depth and not flags & NOFOLLOW:
                own_drift = drift if drift and traps.in_series(url, source.url) else 0
                if own_drift > traps.LIMIT:
                    trapped += 1
                    continue
                seen[url] = depth
                if not self._refuses(url, source):
                    row = Row(url_key(url), url, Role.PAGE, self.priority(url, depth), depth)
                    row.referrer, row.anchor_text = source.url, text[:_MAX_ANCHOR_TEXT]
                    row.drift = own_drift
                    rows.append(row)
        if rows:
            self._backlog.add(rows)
        return trapped

    def listed(self, entries: Iterator[Entry], source: Row) -> int:
        """Take in a sitemap's entries, a batch at a time. Returns how many there were."""
        count, content = 0, xxh3_64()
        while batch := list(islice(entries, _BATCH)):
            count += len(batch)
            pages = [entry for entry in batch if entry.leads is Leads.PAGE]
            content.update("".join(entry.url for entry in pages).encode())
            self._listed_pages(pages, source)
            self.sitemaps((entry.url for entry in batch if entry.leads is Leads.SITEMAP), source)
            for url, *_ in (entry for entry in batch if entry.leads is Leads.ONWARD):
                # Keyed by what came before it, so that a list that repeats itself ends.
                # `hops` counts the parts in a row that named no page.
                hops = 0 if count > 1 else source.hops + 1
                key = url_key(f"after {content.hexdigest()} {url if hops else origin(url)}")
                if hops <= _MAX_EMPTY_PARTS:
                    row = Row(key, url, Role.SITEMAP, _SITEMAP_PRIORITY, 0, hops, source.url)
                    self._backlog.add([row])
        return count

    def _listed_pages(self, entries: list[Entry], source: Row) -> None:
        rows, site = [], origin(source.url)
        for url, _, lastmod, period, priority in entries:
            if not self._refuses(url, source):
                row = Row(url_key(url), url, Role.PAGE, self.priority(url, 1), 1)
                row.referrer = row.sitemap = source.url
                row.lastmod, row.period = lastmod, period
                rows.append(row)
                if priority != 0.5 and origin(url) == site:
                    self._backlog.gains[row.key] += _LISTED_GAIN * (priority - 0.5)
        self._backlog.add(rows)

    def feeds(self, urls: Iterable[str], source: Row) -> None:
        """The feeds that a seed, or a page one link from it, announces."""
        for url in urls if self._unnamed_sitemaps and source.depth <= 1 else ():
            site, name = origin(url), f"feed {url}"
            if name in self._seen or self._feeds[site] >= _MAX_FEEDS:
                continue
            self._seen[name] = 0
            if self._scope.has_site(site) and not self._scope.denies(url):
                self._feeds[site] += 1
                self._backlog.add([_list_row(url, Role.FEED, 0, source.url)])

    def redirect(self, url: str, source: Row) -> None:
        """The target takes the source's place: its depth, priority and anchor text."""
        if source.hops >= self._max_hops:
            return
        if source.role != Role.PAGE:
            self.sitemaps([url], source)
        elif not self._refuses(url, source):
            row = Row(url_key(url), url, Role.PAGE, source.priority, source.depth, source.hops + 1)
            row.referrer, row.anchor_text = source.url, source.anchor_text
            row.drift = source.drift
            self._backlog.add([row])

    def named_sitemaps(self, urls: Iterable[str]) -> None:
        self._backlog.add([_list_row(url, Role.FEED) for url in urls])

    def sitemaps(self, urls: Iterable[str], source: Row | None = None) -> None:
        """A sitemap must be on a site in scope, or on the site of the one that lists it."""
        hops, referrer = (source.hops + 1, source.url) if source else (0, "")
        rows = [
            _list_row(url, Role.SITEMAP, hops, referrer)
            for url in urls
            if hops <= self._max_hops
            and (self._scope.has_site(site := origin(url)) or referrer.startswith(f"{site}/"))
        ]
        self._backlog.add(rows)


def _list_row(url: str, role: Role, hops: int = 0, referrer: str = "") -> Row:
    return Row(url_key(f"sitemap {url}"), url, role, _SITEMAP_PRIORITY, 0, hops, referrer)
