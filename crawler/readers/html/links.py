"""A page's links and their anchor text."""

from collections.abc import Container
from urllib.parse import quote

from scrapy.http import TextResponse
from selectolax.lexbor import LexborNode

from crawler.readers.document import RawLink
from crawler.readers.html.marks import visible
from pagestore.page import NAVIGATION, NOFOLLOW
from pagestore.text import one_line

ANCHOR_CHARACTERS = 300  # a link around a whole card or article is named by how it begins

_PERMALINKS = frozenset("¶§#🔗⚓")
_UNENDORSED = frozenset({"nofollow", "ugc", "sponsored"})
_ASCII = bytes(range(128))

# By the element's identity: its reference, anchor text and flags.
Labels = dict[int, RawLink]


def label_links(nodes: list[LexborNode]) -> Labels:
    """Name each link, and take permalink signs out of the tree."""
    labels = {}
    for node in nodes:
        attributes = node.attributes
        if href := attributes.get("href"):
            text = node.text_lexbor()  # which starts sooner than `text`, and goes slower
            if not text.isidentifier():
                text = " ".join(text[: 8 * ANCHOR_CHARACTERS].replace("\0", "").split())
        elif node.tag in ("frame", "iframe") and (href := attributes.get("src")):
            node.attrs["href"], text = href, ""  # so that one selector finds a zone's links
        else:
            continue
        if text in _PERMALINKS and "#" in href:
            while sign := node.first_child:  # the element stays, since it may hold the id
                sign.decompose(False)
            continue
        if not text or not text.isprintable():
            text = one_line(visible(text or _name(attributes)))
        flags = 0
        if (rel := attributes.get("rel")) and not _UNENDORSED.isdisjoint(rel.lower().split()):
            flags = NOFOLLOW
        labels[node.mem_id] = href, text[:ANCHOR_CHARACTERS], flags
    return labels


def _name(attributes: dict[str, str | None]) -> str:
    return attributes.get("alt") or attributes.get("aria-label") or attributes.get("title") or ""


def raw_links(
    labels: Labels, aside: Container[int], response: TextResponse, base: str
) -> list[RawLink]:
    """The links that leave the page, each once."""
    url = response.url.partition("#")[0]
    here = ("#", f"{url}#", f"{url.rpartition('/')[2]}#") if base == url else (f"{url}#",)
    links = [
        (href, text, flags | NAVIGATION if key in aside else flags)
        for key, (href, text, flags) in labels.items()
        if not href.startswith(here)
    ]
    if not (encoding := response.encoding).startswith("utf"):
        links = [(_encode_query(href, encoding), text, flags) for href, text, flags in links]
    return list(dict.fromkeys(links))


def _encode_query(href: str, encoding: str) -> str:
    """A browser sends a query in the page's own encoding, and the rest of a URL in UTF-8."""
    if href.isascii():
        return href
    path, mark, query = href.partition("#")[0].partition("?")
    return path + mark + quote(query, _ASCII, encoding, "xmlcharrefreplace")
