"""The Page record: what the repository knows of a URL at one moment.

Records are stored as MessagePack arrays, so fields may be added at the end and never reordered.
"""

from collections.abc import Sequence
from enum import IntEnum
from struct import pack
from typing import Any, NamedTuple

import lz4.block
from msgspec import Struct, field

from pagestore.urls import url_key

# Bits of Link.flags.
NAVIGATION = 1  # in a menu, sidebar or footer, or hidden
NOFOLLOW = 2  # passes neither rank nor anchor text


class Link(NamedTuple):
    url: str  # in normal form
    text: str = ""  # one line
    flags: int = 0


class Links(Struct, array_like=True, frozen=True, gc=False):
    """A page's outgoing links in columns, which the indexer reads with no step per link."""

    keys: bytes = b""  # url_key of each target, 8 bytes, little-endian
    flags: bytes = b""
    texts: bytes = b""  # LZ4 of the anchor texts, each ended by a line feed
    urls: bytes = b""  # the same for the targets

    @classmethod
    def pack(cls, links: Sequence[tuple[str, str, int]]) -> "Links":
        if not links:
            return cls()
        urls, texts, flags = zip(*links, strict=True)
        keys = pack(f"<{len(urls)}Q", *map(url_key, urls))
        return cls(keys, bytes(flags), _pack_lines(texts), _pack_lines(urls))

    def unpack(self) -> list[Link]:
        urls, texts = self.url_lines().decode(), self.text_lines().decode()
        return list(map(Link, urls.split("\n"), texts.split("\n"), self.flags))

    def text_lines(self) -> bytes:
        return _lines(self.texts)

    def url_lines(self) -> bytes:
        return _lines(self.urls)


def _pack_lines(lines: Sequence[str]) -> bytes:
    text = "\n".join(lines) + "\n"
    if text.count("\n") != len(lines):
        raise ValueError("a link's URL and anchor text must each be one line")
    packed: bytes = lz4.block.compress(text.encode())
    return packed


def _lines(packed: bytes) -> bytes:
    return lz4.block.decompress(packed) if packed else b""


class Kind(IntEnum):
    CONTENT = 0
    REDIRECT = 1  # to Page.target, which inherits the links to it
    REMOVED = 2  # gone, noindex or dropped: never a result
    DISALLOWED = 3  # in scope but closed by robots.txt: found by anchor text alone


class Page(Struct, array_like=True, gc=False):
    """Of the records for one URL, the one with the latest `time` holds."""

    url: str  # in normal form
    time: float  # of the fetch, in seconds since 1970
    kind: Kind = Kind.CONTENT
    target: str = ""  # where a redirect leads, or the canonical URL that content names
    title: str = ""  # one line, as are the description, keywords and authors
    text: list[bytes] = field(default_factory=list)  # pagestore.text.pack_text of marked text
    links: Links = Links()
    description: str = ""
    keywords: str = ""
    authors: str = ""
    language: str = ""  # a primary subtag in lower case, such as "pt"; empty if not declared
    media_type: str = "text/html"
    date: float | None = None  # when the page says it was published or last changed
    depth: int = 0  # links from a seed; 0 only for what the owner named
    nosnippet: bool = False
    noarchive: bool = False
    private: bool = False  # fetched with credentials or read from disk
    fields: dict[str, Any] = field(default_factory=dict)  # added by pipelines; JSON values
    warc_offset: int = 0  # its record in the segment's WARC file
    warc_length: int = 0
    # How recently and how often the crawler has found its text changed. 0 is unknown, or never.
    first_seen: float = 0
    changed: float = 0
    changes: int = 0  # since `first_seen`
