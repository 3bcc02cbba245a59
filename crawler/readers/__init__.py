"""Readers turn a response into a Document. Each is registered by media type."""

import asyncio
import logging
import os
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from posixpath import basename, splitext
from typing import TypeVar
from urllib.parse import unquote

from scrapy.http import HtmlResponse, Response

from crawler.readers.document import Document, RawLink, ReadOptions, UnreadableError
from crawler.readers.html import read_html, read_xhtml
from crawler.readers.language import served_language
from crawler.readers.resolver import most_links, resolve_links
from crawler.readers.text import read_text
from crawler.readers.worker import read_apart
from pagestore.text import one_line

__all__ = [
    "READERS",
    "Document",
    "RawLink",
    "ReadOptions",
    "UnreadableError",
    "in_reading_thread",
    "is_slow",
    "media_type",
    "read",
    "readable",
    "resolve_links",
    "type_by_name",
]

logger = logging.getLogger(__name__)

_HTML, _TEXT, _MARKDOWN = "text/html", "text/plain", "text/markdown"
_DOCX = "application/vnd.openxmlformats-officedocument.wordprocessingml.document"
_XLSX = "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet"

# A reader that is named by its import path may be slow, and runs in a worker process.
READERS: dict[str, Callable[[Response, ReadOptions], Document] | str] = {
    _HTML: read_html,
    "application/xhtml+xml": read_xhtml,
    _TEXT: read_text,
    _MARKDOWN: "crawler.readers.markdown.read_markdown",
    "application/pdf": "crawler.readers.pdf.read_pdf",
    _DOCX: "crawler.readers.office.read_docx",
    _XLSX: "crawler.readers.office.read_xlsx",
}
EXTENSIONS = {
    **dict.fromkeys((".html", ".htm"), _HTML),
    **dict.fromkeys((".txt", ".text", ".rst"), _TEXT),
    **dict.fromkeys((".md", ".markdown"), _MARKDOWN),
    ".xhtml": "application/xhtml+xml",
    ".pdf": "application/pdf",
    ".docx": _DOCX,
    ".xlsx": _XLSX,
}
_OTHER_NAMES = {"text/x-markdown": _MARKDOWN, "application/x-pdf": "application/pdf"}
# What servers say of a file whose type they do not know, or that they want saved.
_VAGUE = {"", "application/zip", "application/force-download", "application/download"}
_VAGUE |= {"application/octet-stream", "binary/octet-stream"}

_threads = ThreadPoolExecutor(min(4, max(2, os.cpu_count() or 1)), "reader")
T = TypeVar("T")


def type_by_name(name: str) -> str:
    return EXTENSIONS.get(splitext(name)[1].lower(), "")


def media_type(response: Response) -> str:
    """The declared type, in lower case and without parameters; if vague, the file name's."""
    declared = (response.headers.get(b"Content-Type") or b"").decode("latin-1")
    if not declared and isinstance(response, HtmlResponse):
        return _HTML
    return _essence(declared, response.url)


def readable(content_type: str, url: str = "") -> bool:
    return _essence(content_type, url) in READERS


def is_slow(response: Response) -> bool:
    return isinstance(READERS.get(media_type(response)), str)


async def in_reading_thread(reading: Callable[[], T]) -> T:
    """These threads only wait for workers, and their number bounds that of the workers."""
    return await asyncio.get_running_loop().run_in_executor(_threads, reading)


def read(response: Response, options: ReadOptions) -> Document | None:
    """None if no reader takes the media type. Raises UnreadableError past a reader's limits."""
    kind = media_type(response)
    if (reader := READERS.get(kind)) is None:
        return None
    if isinstance(reader, str):
        document = read_apart(reader, response, options)
    else:
        document = reader(response, options)
    if len(document.links) > (most := most_links(document.base)):
        logger.warning(
            "%s has %d links. Only the first %d are taken.", response.url, len(document.links), most
        )
        del document.links[most:]
    document.language = document.language or served_language(response)
    if not document.title and "html" not in kind:
        document.title = one_line(unquote(basename(response.url.partition("?")[0])))
    return document


def _essence(content_type: str, url: str) -> str:
    kind = content_type.partition(";")[0].partition(",")[0].strip().lower()
    if kind in _VAGUE or kind == _TEXT:
        named = type_by_name(url.partition("?")[0])
        if named and (kind != _TEXT or named == _MARKDOWN):
            return named
    return _OTHER_NAMES.get(kind, kind)
