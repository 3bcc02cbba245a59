"""The paper's URL resolver: from references as written to URLs in normal form."""

import re
from collections.abc import Iterable
from functools import lru_cache
from itertools import repeat
from urllib.parse import quote, unquote_to_bytes

from crawler.readers.document import RawLink
from pagestore.page import Link
from pagestore.urls import normalise, resolve

_FOLDER = re.compile(r"[^?#]*/")
# Most references mean the same on every page of a folder. Those that may not are the ones with no
# path, such as "?page=2" and "http:?page=2".
_SAME_IN_FOLDER = re.compile(r"(?:https?://|(?![^/]*:)[\w./])[^\t\n\r]*(?<![\0- ])").fullmatch

_CACHED_CHARACTERS = 300  # longer references stay out, which bounds the cache's memory

# A relative link repeats its base, so a small page with a long one could fill the memory.
_MOST_LINKS, _MOST_BASE_CHARACTERS = 250_000, 50_000_000


def most_links(base: str) -> int:
    """How many links are taken from one page."""
    return min(_MOST_LINKS, _MOST_BASE_CHARACTERS // max(1, len(base)))


@lru_cache(maxsize=1 << 16)
def _in_folder(reference: str, folder: str) -> str | None:
    return normalise(reference, folder) if _SAME_IN_FOLDER(reference) else None


def locate(reference: str, base: str | None) -> str | None:
    """The normal form, or, from a file on disk, the URL under which another would be imported."""
    url = normalise(reference, base)
    if url or not base or not base.startswith("file:"):
        return url
    url = (resolve(reference, base) or "").partition("#")[0].partition("?")[0]
    return "file:" + quote(unquote_to_bytes(url[5:])) if url.startswith("file:///") else None


def resolve_links(links: Iterable[RawLink], base: str) -> list[Link]:
    """The links in order, without repeats."""
    folder = match[0] if (match := _FOLDER.match(base)) else base
    resolved: dict[RawLink, None] = {}
    for href, text, flags in links:
        reference = href.partition("#")[0]
        url = _in_folder(reference, folder) if len(reference) < _CACHED_CHARACTERS else None
        if url := url or locate(href, base):
            resolved[url, text, flags] = None
    return list(map(tuple.__new__, repeat(Link), resolved))  # `Link._make`, with no Python call
