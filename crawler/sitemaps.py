"""The URLs in a sitemap, a sitemap index, a feed or an OAI-PMH list, gzipped or not.

The XML is scanned as bytes and not parsed, so that one fault in a file costs one URL at most and
memory holds little but the file itself.
"""

import html
import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime
from enum import Enum
from functools import lru_cache
from itertools import chain
from typing import NamedTuple
from urllib.parse import urlencode

import msgspec
from isal import isal_zlib

from pagestore.errors import FirkinError
from pagestore.urls import normalise, resolve

MAX_BYTES = 52_428_800  # the protocol's limit

_COMMENT = re.compile(rb"(<!\[CDATA\[.*?(?:\]\]>|\Z))|<!--.*?(?:-->|\Z)", re.DOTALL)
_ROOT = re.compile(rb"<([\w.-]{1,40}:)?(urlset|sitemapindex|rss|RDF|feed|OAI-PMH)(?=[\s>])[^<>]*+")
# With its semicolon: html.unescape alone would turn "?a=1&copy=2" into "?a=1©=2".
_ESCAPED = re.compile(r"<!\[CDATA\[([^<]*?)\]\]>|&(?:amp|lt|gt|quot|apos|#\d{1,7}|#x[\dA-Fa-f]+);")
_TEXT = rb"\s*+((?:[^<]++|<!\[CDATA\[[^<]*?\]\]>)*+)</"
_TEXT_LINE = re.compile(rb"(?:^|(?<=\r))(?:\xef\xbb\xbf)?[ \t]*+((?i:https?)://[^\r\n]+)", re.M)
_ATTRIBUTE = re.compile(rb"""\s([\w:]++)\s*+=\s*+(?:"([^"]*+)"|'([^']*+)')""")
_HOUR = 3600.0
_PERIODS = {
    "always": 0.001,
    "hourly": _HOUR,
    "daily": 24 * _HOUR,
    "weekly": 7 * 24 * _HOUR,
    "monthly": 30 * 24 * _HOUR,
    "yearly": 365 * 24 * _HOUR,
    "never": 3650 * 24 * _HOUR,
}


class Leads(Enum):
    PAGE = 0
    SITEMAP = 1
    ONWARD = 2  # to the next part of the same list


class Entry(NamedTuple):
    url: str
    leads: Leads = Leads.PAGE
    lastmod: float = 0  # seconds since 1970
    period: float = 0  # changefreq in seconds
    priority: float = 0.5


class _JsonItem(msgspec.Struct):
    url: str | None = None
    date_modified: str | None = None
    date_published: str | None = None


class _JsonFeed(msgspec.Struct):
    items: list[_JsonItem] = []


def entries(body: bytes, base: str) -> Iterator[Entry]:
    """Raises FirkinError if the file is too large, or is an OAI-PMH error."""
    body = _unzipped(body)
    if b"<!--" in body:
        body = _COMMENT.sub(lambda found: found[1] or b"", body)
    if body[:1024].lstrip().startswith(b"{"):
        found = _json_feed(body)
    elif root := _ROOT.search(body, 0, 1 << 16):
        base = resolve(_attributes(root[0]).get("xml:base", ""), base) or base
        found = _FORMATS[root[2]](body, root[1] or b"", base)
    elif b"<" in body[:1024]:
        return
    else:
        found = (Entry(_decoded(line[1])) for line in _TEXT_LINE.finditer(body))
    for entry in found:
        if entry.url and (url := normalise(entry.url, base)):
            yield entry._replace(url=url)


def _urlset(body: bytes, prefix: bytes, base: str) -> Iterator[Entry]:
    """Only in the root's namespace, which leaves out <image:loc> and the like."""
    for element in _elements(body, prefix + b"url"):
        lastmod = _first(element, prefix + b"lastmod") or _first(element, b"news:publication_date")
        period = _PERIODS.get(_first(element, prefix + b"changefreq").lower(), 0)
        priority = 0.5
        with suppress(ValueError):
            priority = min(1.0, max(0.0, float(_first(element, prefix + b"priority"))))
        for url in _texts(element, prefix + b"loc"):
            yield Entry(url, Leads.PAGE, _seconds(lastmod), period, priority)


def _index(body: bytes, prefix: bytes, base: str) -> Iterator[Entry]:
    # Some leave out the <loc> around the address.
    for url in chain(_texts(body, prefix + b"loc"), _texts(body, prefix + b"sitemap")):
        yield Entry(url, Leads.SITEMAP)


def _rss(body: bytes, prefix: bytes, base: str) -> Iterator[Entry]:
    for item in _elements(body, b"item"):
        guid = _first(item, b"guid")
        url = _first(item, b"link") or (guid if normalise(guid) else "")
        dates = (_first(item, name) for name in (b"atom:updated", b"pubDate", b"dc:date"))
        yield Entry(url, lastmod=max(map(_seconds, dates)))


def _atom(body: bytes, prefix: bytes, base: str) -> Iterator[Entry]:
    for entry in _elements(body, prefix + b"entry"):
        own_base = resolve(_attributes(entry.partition(b">")[0]).get("xml:base", ""), base)
        date = _first(entry, prefix + b"updated") or _first(entry, prefix + b"published")
        for tag in re.finditer(rb"<%blink\s[^<>]*+" % re.escape(prefix), entry):
            link = _attributes(tag[0])
            if link.get("rel", "alternate") == "alternate" and link.get("href"):
                yield Entry(resolve(link["href"], own_base) or "", lastmod=_seconds(date))


def _oai_pmh(body: bytes, prefix: bytes, base: str) -> Iterator[Entry]:
    """Dublin Core identifiers. A repository's bare address leads to its list of records."""
    endpoint = base.partition("?")[0]
    if "verb=ListRecords" not in base:
        yield Entry(f"{endpoint}?verb=ListRecords&metadataPrefix=oai_dc", Leads.SITEMAP)
        return
    if error := re.search(rb"<%berror\s[^<>]*+" % re.escape(prefix), body):
        if (code := _attributes(error[0]).get("code")) != "noRecordsMatch":
            raise FirkinError(f"the OAI-PMH repository answers {code!r}")
        return
    for record in _elements(body, prefix + b"record"):
        lastmod = _seconds(_first(record, prefix + b"datestamp"))
        for url in filter(normalise, _texts(record, b"dc:identifier")):
            yield Entry(url, lastmod=lastmod)
    if token := _first(body, prefix + b"resumptionToken"):
        query = urlencode({"verb": "ListRecords", "resumptionToken": token})
        yield Entry(f"{endpoint}?{query}", Leads.ONWARD)


_FORMATS: dict[bytes, Callable[[bytes, bytes, str], Iterator[Entry]]] = {
    b"urlset": _urlset,
    b"sitemapindex": _index,
    b"rss": _rss,
    b"RDF": _rss,
    b"feed": _atom,
    b"OAI-PMH": _oai_pmh,
}


def _json_feed(body: bytes) -> Iterator[Entry]:
    with suppress(ValueError, RecursionError):
        for item in msgspec.json.decode(body, type=_JsonFeed).items:
            date = item.date_modified or item.date_published or ""
            yield Entry(item.url or "", lastmod=_seconds(date))


def _elements(body: bytes, name: bytes) -> Iterator[bytes]:
    """From each start tag to the next, so that a missing end tag costs nothing."""
    start = 0
    for tag in re.finditer(rb"<%b[\s>]" % re.escape(name), body):
        if start:
            yield body[start : tag.start()]
        start = tag.start()
    if start:
        yield body[start:]


@lru_cache(64)
def _text_pattern(name: bytes) -> re.Pattern[bytes]:
    return re.compile(rb"<%b(?:\s[^<>]*+)?(?<!/)>%b" % (re.escape(name), _TEXT))


def _texts(element: bytes, name: bytes) -> Iterator[str]:
    return (_unescaped(found[1]) for found in _text_pattern(name).finditer(element))


def _first(element: bytes, name: bytes) -> str:
    found = _text_pattern(name).search(element)
    return _unescaped(found[1]) if found else ""


def _attributes(tag: bytes) -> dict[str, str]:
    return {name.decode(): _unescaped(one or other) for name, one, other in _ATTRIBUTE.findall(tag)}


def _decoded(text: bytes) -> str:
    return text.decode(errors="replace").strip()


def _unescaped(text: bytes) -> str:
    def literal(found: re.Match[str]) -> str:
        return html.unescape(found[0]) if found[1] is None else found[1]

    return _ESCAPED.sub(literal, _decoded(text)).strip()


def _seconds(date: str) -> float:
    """A W3C or an RFC 822 date, or 0."""
    for parse in (datetime.fromisoformat, parsedate_to_datetime) if date else ():
        with suppress(ValueError, OverflowError):
            moment = parse(date)
            return (moment if moment.tzinfo else moment.replace(tzinfo=UTC)).timestamp()
    return 0


def _unzipped(body: bytes) -> bytes:
    if not body.startswith(b"\x1f\x8b"):
        return body
    try:
        body = isal_zlib.decompressobj(31).decompress(body, MAX_BYTES + 1)
    except isal_zlib.error:  # type: ignore[misc]
        raise FirkinError("the sitemap's gzip data is damaged") from None
    if len(body) > MAX_BYTES:
        raise FirkinError("the sitemap is larger than the protocol's 50 MB")
    return body
