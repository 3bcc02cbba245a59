"""Readers turn a response into a Document. Each is registered by media type."""

from collections.abc import Callable

from scrapy.http import HtmlResponse, Response

from crawler.readers.document import Document, RawLink, ReadOptions, UnreadableError
from crawler.readers.html import read_html, read_xhtml
from crawler.readers.resolver import resolve_links

__all__ = [
    "READERS",
    "Document",
    "RawLink",
    "ReadOptions",
    "UnreadableError",
    "media_type",
    "read",
    "readable",
    "resolve_links",
]

READERS: dict[str, Callable[[Response, ReadOptions], Document]] = {
    "text/html": read_html,
    "application/xhtml+xml": read_xhtml,
}


def media_type(response: Response) -> str:
    """The declared type, in lower case and without parameters; else HTML if Scrapy says so."""
    declared = _essence((response.headers.get(b"Content-Type") or b"").decode("latin-1"))
    return declared or ("text/html" if isinstance(response, HtmlResponse) else "")


def readable(media_type: str) -> bool:
    return _essence(media_type) in READERS


def read(response: Response, options: ReadOptions) -> Document | None:
    """None if no reader takes the media type. Raises UnreadableError past a reader's limits."""
    reader = READERS.get(media_type(response))
    return reader(response, options) if reader else None


def _essence(content_type: str) -> str:
    return content_type.partition(";")[0].partition(",")[0].strip().lower()
