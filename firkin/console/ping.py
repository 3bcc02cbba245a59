"""/ping?sitemap=URL: anyone may ask that the next crawl read a sitemap of a site in scope."""

from typing import Annotated

from msgspec import Meta, Struct
from starlette.concurrency import run_in_threadpool
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import Response

from firkin.config import Config
from pagestore.inbox import Queued, enqueue, queued
from pagestore.urls import normalise, origin
from searcher.web.limits import RateLimit
from searcher.web.parameters import parameters
from searcher.web.responses import json_response

# These hold on trusted networks too, since a ping is work for the disk and for the crawler.
_MOST_WAITING, _MOST_PER_SITE = 1000, 20


class Pinged(Struct):
    sitemap: Annotated[str, Meta(max_length=2000)]


class Ping:
    def __init__(self, config: Config) -> None:
        self._config = config
        self._all = RateLimit(per_second=5, burst=30)
        self._per_site = RateLimit(per_second=0.1, burst=5)

    async def ping(self, request: Request) -> Response:
        if (url := normalise(parameters(request, Pinged).sitemap)) is None:
            raise HTTPException(400, "The sitemap must be an http or https URL.")
        self._all.spend("")
        self._per_site.spend(origin(url))
        await run_in_threadpool(self._queue, Queued("sitemap", url))
        return json_response({"queued": url})

    def _queue(self, entry: Queued) -> None:
        from firkin.owner.crawl import open_crawl

        site = origin(entry.url)
        with open_crawl(self._config) as crawl:
            # With the whole web in scope, a ping must still not bring in a new site.
            visited = crawl.robots_text(site) is not None
            if not (visited and crawl.scope.has_site(site)) or crawl.scope.denies(entry.url):
                raise HTTPException(403, "That sitemap is not on a site that is crawled here.")
        others = [origin(e.url) for e in queued(crawl.folder) if e != entry and e.kind == "sitemap"]
        if len(others) >= _MOST_WAITING or others.count(site) >= _MOST_PER_SITE:
            raise HTTPException(429, "Too many sitemaps are waiting. Try after the next crawl.")
        enqueue(crawl.folder, entry)
