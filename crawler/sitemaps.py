"""The URLs in a sitemap or a sitemap index, as XML or plain text, gzipped or not.

The XML is scanned, not parsed, so that one fault in a file costs one URL at most.
"""

import html
import re
from collections.abc import Iterator
from typing import NamedTuple

from isal import isal_zlib

from pagestore.errors import FirkinError
from pagestore.urls import normalise

MAX_BYTES = 52_428_800  # the protocol's limit

_COMMENT = re.compile(r"<!--.*?(?:-->|\Z)", re.DOTALL)
_ROOT = re.compile(r"<([\w.-]{1,40}:)?(urlset|sitemapindex)[\s>]")
# With its semicolon: html.unescape alone would turn "?a=1&copy=2" into "?a=1©=2".
_ENTITY = re.compile(r"&(?:amp|lt|gt|quot|apos|#\d{1,7}|#x[0-9A-Fa-f]{1,6});")
_TEXT_LINE = re.compile(r"^[ \t]*(https?://\S+)[ \t\r]*$", re.MULTILINE)


class Entry(NamedTuple):
    url: str
    is_sitemap: bool


def entries(body: bytes, base: str) -> Iterator[Entry]:
    text = _COMMENT.sub("", _unzipped(body).decode("utf-8-sig", "replace"))
    if root := _ROOT.search(text):
        references = _locations(text, root[1] or "")
    else:
        references = (line[1] for line in _TEXT_LINE.finditer(text) if "<" not in text[:1024])
    for reference in references:
        if reference and (url := normalise(reference, base)):
            yield Entry(url, root is not None and root[2] == "sitemapindex")


def _locations(text: str, prefix: str) -> Iterator[str]:
    """Only in the root's namespace, which leaves out <image:loc> and the like."""
    location = rf"<{re.escape(prefix)}loc\s*>\s*+(?:<!\[CDATA\[([^<]*?)\]\]>|([^<]*+)</)"
    for found in re.finditer(location, text):
        literal, escaped = found.groups("")
        yield (literal or _ENTITY.sub(lambda entity: html.unescape(entity[0]), escaped)).strip()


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
