"""Undoing a crawl or an import: its seeds are dropped, and its pages are recorded as removed."""

import asyncio
import time
from contextlib import closing, suppress
from typing import NamedTuple

from crawler.ledger import Ledger, storage_errors
from crawler.seeds import drop_seed, remembered, seed_urls
from firkin.arguments import file_url
from firkin.config import Config
from firkin.config.for_scrapy import scrapy_settings
from firkin.owner.crawl import Crawl
from pagestore import inbox
from pagestore.current import current_pages
from pagestore.errors import FirkinError
from pagestore.folder import DataFolder
from pagestore.page import Kind, Page
from pagestore.urls import normalise
from pagestore.warc import Capture


class Forgotten(NamedTuple):
    seeds: list[str]
    pages: int
    returns: bool  # with the next crawl of a seed that is left


def forget(config: Config, address: str) -> Forgotten:
    folder, settings = DataFolder.open(config["DATA_DIR"]), scrapy_settings(config)
    names = _spellings(address.strip())
    with closing(Ledger(str(folder.root), settings)) as ledger, storage_errors(folder.root):
        frontier = ledger.frontier
        seeds = [s for s in remembered(frontier).values() if _under(names, s.url, s.moved)]
        names |= {seed.moved.removesuffix("/") for seed in seeds if seed.moved}
        queued = [entry for entry in inbox.queued(folder) if _under(names, entry.url)]
        live = (page for page in current_pages(folder) if page.kind is not Kind.REMOVED)
        urls = {page.url: page.kind for page in live if _under(names, page.url)}
        if not (seeds or queued or urls):
            raise FirkinError("No seed or stored page is at or below that address.")
        # First, so that if this is cut off, no later crawl takes a removed page for unchanged.
        frontier.forget_versions()
        if seeds:
            frontier.finish()  # or the next crawl would resume them
        for seed in seeds:
            drop_seed(frontier, seed)
        for entry in queued:
            inbox.dequeue(folder, entry)
        removals = [(Page(url, time.time(), Kind.REMOVED), Capture()) for url in urls]
        asyncio.run(ledger.write(removals, []))
        scope = Crawl(folder, settings, frontier).scope
        return Forgotten(
            [seed.url for seed in seeds] + [e.url for e in queued if e.kind == "site"],
            sum(kind is Kind.CONTENT for kind in urls.values()),
            any(normalise(url) and not scope.refusal(url) for url in urls),
        )


def _spellings(address: str) -> set[str]:
    """As an ID, a path and a URL, each without a final slash."""
    if address.rstrip("/:").lower() in ("", "http", "https"):  # as an unset shell variable leaves
        raise FirkinError("Name a site, such as https://example.org/docs/.")
    names = {address, file_url(address)}
    with suppress(FirkinError):
        names.update(filter(None, map(normalise, seed_urls([address]))))
    return {name.removesuffix("/") for name in names}


def _under(names: set[str], *urls: str) -> bool:
    below = tuple(name + mark for name in names for mark in "/?")
    return any(url in names or url.startswith(below) for url in urls if url)
