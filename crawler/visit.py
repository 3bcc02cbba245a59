"""One leased URL on its way through the downloader, the spider and the pipelines."""

import logging
import time
from contextvars import ContextVar
from functools import cached_property
from typing import Any

from scrapy import Request
from scrapy.http import Response

from crawler.frontier import Row
from crawler.http import redirect_target
from crawler.politeness import Turn
from crawler.readers import (
    Document,
    ReadOptions,
    UnreadableError,
    in_reading_thread,
    is_slow,
    read,
    resolve_links,
)
from crawler.robots import header_directives
from pagestore.page import NOFOLLOW, Link, Links
from pagestore.segment import Record
from pagestore.text import plain
from pagestore.urls import normalise

logger = logging.getLogger(__name__)

NO_CONTENT = (204, 205)

# The visit whose response is being scraped. It is how pipelines share the one parse.
current_visit: ContextVar["Visit | None"] = ContextVar("current_visit", default=None)


class Visit:
    def __init__(self, row: Row, turn: Turn, options: ReadOptions) -> None:
        self.row = row
        self.turn = turn
        self.time = time.time()
        self.options = options
        # The download ends in one of these three, unless it is cancelled.
        self.response: Response | None = None
        self.successor: Request | None = None  # a middleware's redirect or retry
        self.error: Exception | None = None
        self.private = False
        self.packed: tuple[list[bytes], Links] | None = None  # `document.text` and `resolved`
        self.source = b""  # the JSON of an imported record, which has no response
        # What the spider and the pipelines made of it.
        self.records: list[Record] = []
        self.unheld: dict[str, Any] = {}  # fields that the item's class has no room for
        self.dropped = ""
        self.crashed = ""
        self.note = ""  # for the crawl log
        self.leaves_scope = False  # by a redirect

    @property
    def concluded(self) -> bool:
        return not (self.response is None and self.successor is None and self.error is None)

    @cached_property
    def document(self) -> Document | None:
        """The parsed page; None unless the response is a success that a reader can read."""
        return self._read()

    async def read_ahead(self) -> None:
        """Read a slow format now, off the event loop, so that it holds up no other page."""
        if self.response is not None and is_slow(self.response):
            self.document = await in_reading_thread(self._read)

    def _read(self) -> Document | None:
        response = self.response
        if response is None or response.status in NO_CONTENT or not 200 <= response.status < 300:
            return None
        try:
            return read(response, self.options)
        except UnreadableError as error:
            self.error = error
        except Exception as error:
            logger.exception("The reader failed on %s", self.row.url)
            self.error = error
        return None

    @cached_property
    def text(self) -> str:
        return plain(self.document.text) if self.document else ""

    @cached_property
    def directives(self) -> frozenset[str]:
        """noindex, nofollow and the like, from meta tags and X-Robots-Tag."""
        directives = self.document.robots if self.document else frozenset()
        if self.response and (values := self.response.headers.getlist(b"X-Robots-Tag")):
            return directives | header_directives(values, self.options.agent)
        return directives

    @cached_property
    def resolved(self) -> list[Link]:
        return resolve_links(self.document.links, self.document.base) if self.document else []

    @cached_property
    def links(self) -> list[Link]:
        links = self.resolved
        if "nofollow" in self.directives:
            return [Link(url, text, flags | NOFOLLOW) for url, text, flags in links]
        return links

    @cached_property
    def redirect(self) -> str | None:
        """Where the answer sends its reader, if anywhere. A spider may set it."""
        if self.successor is not None:
            sources = self.successor.meta.get("redirect_urls") or [""]
            moved = normalise(sources[-1]) == self.row.url
            return normalise(self.successor.url) if moved else None
        if self.response is not None and self.response.status >= 300:
            return redirect_target(self.response)
        return None

    def is_page(self, url: object) -> bool:
        """Whether an item with this `url` stands for the fetched page."""
        return url == self.row.url or (isinstance(url, str) and normalise(url) == self.row.url)
