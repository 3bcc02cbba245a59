"""What a finished visit means for the repository, the frontier and the crawl log."""

import time
from typing import NamedTuple

import msgspec
from scrapy.settings import BaseSettings
from xxhash import xxh3_64

from crawler import freshness
from crawler.failures import Disallowed, describe, is_transient
from crawler.frontier import History, Role, Row, Settled
from crawler.readers import media_type, readable
from crawler.responses import header_lines
from crawler.visit import NO_CONTENT, Visit
from pagestore.crawllog import Event, Fate
from pagestore.page import Kind, Page
from pagestore.segment import Record
from pagestore.text import one_line
from pagestore.warc import Capture

_LISTS = (Role.SITEMAP, Role.FEED)
_GONE = (401, 403, 404, 410)
_KINDS = {
    Fate.REDIRECTED: Kind.REDIRECT,
    Fate.DISALLOWED: Kind.DISALLOWED,
    Fate.DROPPED: Kind.REMOVED,
    Fate.NOINDEX: Kind.REMOVED,
    Fate.GONE: Kind.REMOVED,
    Fate.UNREADABLE: Kind.REMOVED,
}


class Outcome(NamedTuple):
    event: Event
    records: list[Record]
    settled: Settled


class Judge:
    def __init__(self, settings: BaseSettings) -> None:
        self.recipe = 0  # as in crawler.freshness
        self._retries = settings.getint("RETRY_TIMES")
        self._retry_statuses = set(map(int, settings.getlist("RETRY_HTTP_CODES")))

    def __call__(self, visit: Visit) -> Outcome:
        row, response = visit.row, visit.response
        fate, detail = self._fate(visit)
        records, version = visit.records or _bodiless(visit, fate), row.version
        history = self._history(visit, fate, records) if row.role == Role.PAGE else None
        if records and history:
            version = _version(records)
            # A page that is closed or gone has no date.
            for page in (page for page, _ in records if page.kind is Kind.CONTENT):
                page.first_seen, page.changed = history.first_seen, history.changed
                page.changes = history.changes
            if version == row.version:
                records, fate = [], Fate.UNCHANGED if fate is Fate.STORED else fate
        event = Event(row.url, visit.time, fate, 0, detail, row.depth, row.referrer)
        event.seconds = round(visit.turn.latency or 0, 3)
        if response is not None:
            event.status, event.size = response.status, len(response.body)
        again = fate is Fate.RETRIED and visit.successor is None
        due = freshness.next_due(row, history) if history else 0
        return Outcome(event, records, Settled(row.key, version, again, history, due))

    def _history(self, visit: Visit, fate: Fate, records: list[Record]) -> History | None:
        """None if the visit taught nothing about the page."""
        row = visit.row
        if fate is Fate.UNCHANGED:
            return freshness.observed(row, visit.time, row.history.text)
        if fate is Fate.STORED and visit.response is not None:
            page = next((page for page, _ in records if page.url == row.url), records[0][0])
            history = freshness.observed(row, visit.time, freshness.text_checksum(page))
            history = msgspec.structs.replace(history, title=freshness.title_checksum(page))
            return freshness.validated(history, visit.response.headers, self.recipe)
        return freshness.observed(row, visit.time, 0) if fate in _KINDS else None

    def _fate(self, visit: Visit) -> tuple[Fate, str]:
        row, response, error = visit.row, visit.response, visit.error
        # An ordinary spider's requests are retried by Scrapy's middleware.
        spent = row.role == Role.REQUEST or row.attempts >= self._retries
        retried = Fate.FAILED if spent else Fate.RETRIED
        if visit.records:
            return Fate.STORED, ""
        if isinstance(error, Disallowed):
            return Fate.SITEMAP if row.role in _LISTS else Fate.DISALLOWED, str(error)
        if error is not None:
            return retried if is_transient(error) else Fate.FAILED, describe(error)
        if visit.crashed:
            return Fate.CRASHED, visit.crashed
        if response is not None and response.status in self._retry_statuses:
            return retried, f"HTTP {response.status}"
        if row.role in _LISTS:
            return Fate.SITEMAP, visit.redirect or visit.note
        if visit.redirect == row.url:
            return Fate.FAILED, "it redirects to itself"
        if visit.redirect:
            return Fate.REDIRECTED, visit.redirect
        if response is None:
            return Fate.RETRIED, ""
        if response.status == 304 and freshness.conditions(row, self.recipe):
            if freshness.robots_tag(response.headers) != row.history.robots:
                return Fate.RETRIED, "its X-Robots-Tag may have changed"
            return Fate.UNCHANGED, ""
        if response.status >= 300:
            return Fate.GONE if response.status in _GONE else Fate.FAILED, f"HTTP {response.status}"
        if response.status in NO_CONTENT and row.role == Role.PAGE:
            return Fate.GONE, f"HTTP {response.status}"
        if visit.dropped:
            return Fate.DROPPED, visit.dropped
        if row.role == Role.PAGE and not readable(kind := media_type(response)):
            return Fate.UNREADABLE, one_line(kind)
        return Fate.NOINDEX if "noindex" in visit.directives else Fate.FETCHED, ""


def denial(row: Row) -> Outcome:
    """The end of a stored page that the owner no longer wants. It is not fetched."""
    page = Page(row.url, time.time(), Kind.REMOVED, depth=row.depth)
    event = Event(row.url, page.time, Fate.DENIED, depth=row.depth, referrer=row.referrer)
    return Outcome(event, [(page, Capture())], Settled(row.key, 0, history=History()))


def _bodiless(visit: Visit, fate: Fate) -> list[Record]:
    """The record of a redirect, a removal or a disallowed URL."""
    row, response = visit.row, visit.response
    never_stored = row.role == Role.PAGE and not row.version
    if fate not in _KINDS or (never_stored and fate in (Fate.GONE, Fate.UNREADABLE)):
        return []
    page = Page(row.url, visit.time, _KINDS[fate], depth=row.depth, private=visit.private)
    if fate is Fate.REDIRECTED:
        page.target = visit.redirect or ""
    # A success without its body would replay as an empty page, so that gets no HTTP record.
    return [(page, capture(visit, with_response=response is not None and response.status >= 300))]


def capture(visit: Visit, with_response: bool, body: bytes = b"") -> Capture:
    row, response = visit.row, visit.response
    if response is None or not with_response:
        return Capture(body, referrer=row.referrer, anchor_text=row.anchor_text)
    headers = header_lines(response.headers)
    return Capture(body, response.status, headers, row.referrer, row.anchor_text)


def _version(records: list[Record]) -> int:
    """A checksum that changes with the body or with what the pipelines made of it."""
    checksum = xxh3_64()
    for page, source in records:
        # The depth at which a page is met varies with timing; only being a seed matters.
        timeless = msgspec.structs.replace(page, time=0, depth=min(page.depth, 1))
        checksum.update(msgspec.msgpack.encode(timeless))
        checksum.update(source.body)
    return checksum.intdigest() >> 1 or 1
