"""What a page says about itself."""

import re

from scrapy.http import Response
from selectolax.lexbor import LexborNode

from crawler.readers.dates import parse_date
from crawler.readers.document import Document
from crawler.readers.html.elements import Elements
from crawler.readers.html.marks import visible
from crawler.readers.language import primary_subtag
from pagestore.text import one_line
from pagestore.urls import normalise, resolve

FIELD_CHARACTERS = 1000
REDIRECT_SECONDS = 10  # a page that stays longer before it refreshes is there to be read

_WRAPPERS = 64  # that are measured, which bounds the cost where they nest
_DESCRIPTIONS = ("description", "og:description", "dc.description", "twitter:description")
_KEYWORDS = ("keywords", "citation_keywords", "dc.subject", "article:tag")
_AUTHORS = ("citation_author", "author", "dc.creator")
_LANGUAGES = ("content-language", "dc.language", "og:locale")
_DATES = (
    *("article:modified_time", "datemodified", "dcterms.modified", "last-modified"),
    *("article:published_time", "datepublished", "citation_publication_date", "citation_date"),
    *("dcterms.issued", "dcterms.date", "dc.date", "date", "time"),
)
_DRAWINGS = (
    *("svg", "g", "symbol", "a", "use", "defs", "text", "image"),
    *("path", "rect", "circle", "ellipse", "line", "polyline", "polygon"),
)
_FEEDS = ("application/rss+xml", "application/atom+xml")
_REFRESH = re.compile(r"\s*+([\d.]++)\s*+[;,]?\s*+(?:url\s*=\s*)?(['\"]?)(.*)", re.I | re.S | re.A)
_DIRECTIVE = re.compile(r"[\w-]+(?:\s*:\s*[^\s,;]+)?")

Meta = dict[str, list[str]]


def read_head(root: LexborNode, elements: Elements, response: Response, agent: str) -> Document:
    """A Document with everything but the text and the links of the body."""
    meta = _gather(elements.metadata)
    url = response.url.partition("#")[0]
    base = resolve(meta["<base>"][0], url) if "<base>" in meta else None
    if not base or base.startswith(("data:", "javascript:")):
        base = url
    declared = _language(root)
    if not declared and (b"lang=" in response.body or b"LANG=" in response.body):  # saves a walk
        declared = _wrapper_language(root)
    declared = declared or _field(meta, _LANGUAGES)
    dates = (parse_date(meta[name][0]) for name in _DATES if name in meta)
    document = Document(
        base=base,
        title=_field(meta, ("<title>", "og:title")),
        description=_field(meta, _DESCRIPTIONS),
        keywords=_field(meta, _KEYWORDS, ", "),
        authors=_field(meta, _AUTHORS, "; "),
        language=primary_subtag(declared),
        date=next(filter(None, dates), None),
        canonical=next(iter(_urls(meta.get("<canonical>", []), base)), ""),
        robots=_directives(meta.get("robots", []) + meta.get(agent.lower(), [])),
        feeds=_urls(meta.get("<feed>", []), base),
    )
    if header := response.headers.get("Refresh"):
        meta["refresh"] = [header.decode("latin-1")]
    for name in ("refresh", "<noscript refresh>"):
        delay, target = _refresh(meta.get(name, [""])[0], base)
        if not target or target == normalise(url):
            continue
        # A page that turns away readers without scripts may still have text of its own.
        if delay <= REDIRECT_SECONDS and name == "refresh":
            document.refresh = target
        else:
            document.links.append((target, "", 0))
    return document


def _language(node: LexborNode) -> str:
    return node.attrs.get("lang") or node.attrs.get("xml:lang") or ""


def _wrapper_language(root: LexborNode) -> str:
    """That of an element which holds most of the page, and so is no quotation or menu entry."""
    if declaring := root.css(r"[lang], [xml\:lang]")[:_WRAPPERS]:
        size, wrapper = max((len(node.text()), -at) for at, node in enumerate(declaring))
        unseen = sum(len(node.text()) for node in root.css("script, style"))
        if 2 * size > len(root.text()) - unseen:
            return _language(declaring[-wrapper])
    return ""


def _gather(nodes: list[LexborNode]) -> Meta:
    """Values by the lower-case name of their meta tag, or by another element's name in brackets."""
    meta: Meta = {}
    for node in nodes:
        tag, get = node.tag, node.attributes.get
        if tag == "meta":
            name = get("name") or get("property") or get("http-equiv") or get("itemprop") or ""
            name, value = name.strip().lower(), get("content")
            if name == "refresh" and _parent(node) == "noscript":
                name = "<noscript refresh>"
        elif tag == "link":
            rel, value = (get("rel") or "").lower().split(), get("href")
            if "canonical" in rel:
                name = "<canonical>"
            elif "alternate" in rel and (get("type") or "").lower().startswith(_FEEDS):
                name = "<feed>"
            else:
                continue
        elif tag == "base":
            name, value = "<base>", get("href")
        elif tag == "time":
            name, value = (get("itemprop") or "time").lower(), get("datetime")
        elif _parent(node) not in _DRAWINGS:
            name, value = "<title>", node.text()
        else:
            continue
        if value and not value.isspace():
            meta.setdefault(name, []).append(value)
    return meta


def _parent(node: LexborNode) -> str | None:
    return parent.tag if (parent := node.parent) else None


def _field(meta: Meta, names: tuple[str, ...], separator: str = "") -> str:
    """The first value of the first name present, or with a separator all its values."""
    for name in names:
        if values := meta.get(name):
            text = separator.join(values) if separator else values[0]
            return one_line(visible(text))[:FIELD_CHARACTERS]
    return ""


def _urls(references: list[str], base: str) -> list[str]:
    return list(dict.fromkeys(filter(None, (normalise(href, base) for href in references))))


def _directives(values: list[str]) -> frozenset[str]:
    found = {"".join(word.split()) for word in _DIRECTIVE.findall(",".join(values).lower())}
    return frozenset(found - {"none"} | {"noindex", "nofollow"} if "none" in found else found)


def _refresh(content: str, base: str) -> tuple[float, str | None]:
    """The delay in seconds and the target."""
    if not (match := _REFRESH.match(content)) or not match[3]:
        return 0, None
    delay, quote, reference = match.groups()
    reference = reference.partition(quote)[0] if quote else reference
    return float(delay.partition(".")[0] or 0), normalise(reference, base)
