"""Turning the URLs that a crawl meets into frontier rows, with no Request for each link."""

from collections.abc import Iterable
from math import log1p

from scrapy.settings import BaseSettings

from crawler.backlog import Backlog
from crawler.frontier import Role, Row
from crawler.scope import Scope
from pagestore.page import NOFOLLOW
from pagestore.ranks import Ranks
from pagestore.urls import origin, url_key

# Most links repeat a recent one. The frontier catches the repeats that this cache has forgotten.
_MAX_SEEN = 1 << 18
_MAX_ANCHOR_TEXT = 200
# In units of depth, since priority is minus the depth.
_INLINK_GAIN = 0.25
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
        )
        self._seen: set[str] = set()

    def admits(self, row: Row) -> bool:
        """Whether a row, which may date from a crawl with other limits, is to be fetched."""
        if row.role == Role.SITEMAP:
            return True
        return not (0 < self._max_depth < row.depth or self._scope.refusal(row.url))

    def rescope(self) -> None:
        self._seen.clear()

    def seeds(self, urls: Iterable[str]) -> None:
        self._backlog.add([Row(url_key(url), url, priority=_SEED_PRIORITY) for url in urls])

    def links(self, links: Iterable[tuple[str, str, int]], source: Row) -> None:
        depth, seen = source.depth + 1, self._seen
        if 0 < self._max_depth < depth:
            return
        if len(seen) > _MAX_SEEN:
            seen.clear()
        if self._budgeted:
            links = list(links)
            for url in {url for url, _, flags in links if not flags & NOFOLLOW}:
                self._backlog.gains[url_key(url)] += _INLINK_GAIN
        rows = []
        for url, text, flags in links:
            if url not in seen and not flags & NOFOLLOW:
                seen.add(url)
                if not self._scope.refusal(url):
                    priority = log1p(self._ranks.of(url)) - depth
                    anchor_text = text[:_MAX_ANCHOR_TEXT]
                    rows.append(
                        Row(
                            url_key(url),
                            url,
                            Role.PAGE,
                            priority,
                            depth,
                            0,
                            source.url,
                            anchor_text,
                        )
                    )
        if rows:
            self._backlog.add(rows)

    def redirect(self, url: str, source: Row) -> None:
        """The target takes the source's place: its depth, priority and anchor text."""
        if source.hops >= self._max_hops:
            return
        if source.role == Role.SITEMAP:
            self.sitemaps([url], source)
        elif not self._scope.refusal(url):
            row = Row(url_key(url), url, Role.PAGE, source.priority, source.depth, source.hops + 1)
            row.referrer, row.anchor_text = source.url, source.anchor_text
            self._backlog.add([row])

    def sitemaps(self, urls: Iterable[str], source: Row | None = None, named: bool = False) -> None:
        """A sitemap must be on a site in scope, unless the owner `named` it."""
        hops, referrer = (source.hops + 1, source.url) if source else (0, "")
        rows = [
            Row(url_key(f"sitemap {url}"), url, Role.SITEMAP, _SITEMAP_PRIORITY, 0, hops, referrer)
            for url in urls
            if hops <= self._max_hops and (named or self._scope.has_site(origin(url)))
        ]
        self._backlog.add(rows)
