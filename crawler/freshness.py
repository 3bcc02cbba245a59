"""Crawling again cheaply: conditional requests, and when each page is likely to have changed."""

import inspect
from contextlib import suppress
from importlib.metadata import PackageNotFoundError, version
from math import log
from pathlib import Path

from msgspec.structs import replace
from scrapy.http import Headers
from scrapy.settings import BaseSettings
from scrapy.utils.conf import build_component_list
from scrapy.utils.misc import load_object
from xxhash import xxh3_64, xxh3_64_intdigest

from crawler.frontier import History, Row
from crawler.readers import READERS
from pagestore.page import Kind, Page

_DAY = 86400.0
_LONGEST_REST = 30 * _DAY
_SHAPING = (
    *("CONTENT_SELECTOR", "IGNORE_SELECTOR", "USER_AGENT", "DEFAULT_REQUEST_HEADERS"),
    *("ALLOW_URLS", "DENY_URLS", "DEPTH_LIMIT", "URLLENGTH_LIMIT", "DETECT_TRAPS"),
    "SITEMAPS_ENABLED",
)


def shaping(settings: BaseSettings) -> dict[str, object]:
    """The settings that decide a page's item and which of its links are followed."""
    values = ((name, settings[name]) for name in _SHAPING)
    return {name: dict(v) if isinstance(v, BaseSettings) else v for name, v in values}


def recipe_of(settings: BaseSettings, seeds: object) -> int:
    """A checksum of all but the page itself that decides its item and which links are followed.

    A 304 brings no body, so it will do only while this stays the same. 0 asks for every body.
    """
    if settings.getdict("FEEDS") or not settings.getbool("CONDITIONAL_REQUESTS"):
        return 0
    plain = list(shaping(settings).values())
    checksum = xxh3_64(repr((seeds, plain, sorted(READERS))).encode())
    with suppress(PackageNotFoundError):
        checksum.update(version("firkin").encode())
    for name in build_component_list(settings.getwithbase("ITEM_PIPELINES")):
        checksum.update(str(name).encode())
        with suppress(OSError, TypeError):
            checksum.update(Path(inspect.getfile(load_object(name))).read_bytes())
    return checksum.intdigest() or 1


def conditions(row: Row, recipe: int) -> dict[str, bytes]:
    """The headers that let the server answer 304. A second attempt asks for the whole page."""
    history = row.history
    if not recipe or history.recipe != recipe or row.version <= 0 or row.attempts:
        return {}
    headers = {"If-None-Match": history.etag, "If-Modified-Since": history.modified}
    return {name: value for name, value in headers.items() if value}


def robots_tag(headers: Headers) -> bytes:
    return b",".join(headers.getlist(b"X-Robots-Tag"))


def text_checksum(page: Page) -> int:
    """Of what a reader sees, so that a token or a timestamp in the markup is no change."""
    if page.kind is not Kind.CONTENT:
        return 0
    return xxh3_64_intdigest(b"\n".join([page.title.encode(), *page.text])) or 1


def title_checksum(page: Page) -> int:
    return xxh3_64_intdigest(page.title.encode())


def observed(row: Row, time: float, text: int) -> History:
    """The row's history after a fetch that found this text, or 0 for none."""
    old = row.history
    if old.checked:
        changed = text != old.text
        new = replace(old, checked=time, text=text, revisits=old.revisits + 1)
        if changed:
            new = replace(new, changed=time, changes=old.changes + 1)
    else:
        new = History(first_seen=time, checked=time, text=text)
    return new if text else replace(new, etag=b"", modified=b"")


def validated(history: History, headers: Headers, recipe: int) -> History:
    modified = headers.get(b"Last-Modified") or b""
    if modified == headers.get(b"Date"):  # it may change again within that second
        modified = b""
    etag = headers.get(b"ETag") or b""
    return replace(history, etag=etag, modified=modified, robots=robots_tag(headers), recipe=recipe)


def next_due(row: Row, history: History) -> float:
    """When the page is as likely as not to have changed.

    The rate is Cho and Garcia-Molina's estimate for changes that are seen only at visits.
    """
    span, visits, changes = history.checked - history.first_seen, history.revisits, history.changes
    if not changes:
        rest = row.period or max(span, _DAY)
    elif changes == visits:
        rest = 0
    else:
        rest = span / visits * log(2) / log((visits + 0.5) / (visits - changes + 0.5))
        rest = min(rest, row.period or rest)
    return history.checked + min(rest, _LONGEST_REST)
