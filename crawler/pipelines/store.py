import logging
import time
from typing import Any, Self

import msgspec
from itemadapter import ItemAdapter, is_item
from scrapy.crawler import Crawler

from crawler.outcome import capture
from crawler.pipelines.edits import Removed, remark
from crawler.pipelines.fields import Fields
from crawler.pipelines.urls import as_links
from crawler.readers import media_type
from crawler.readers.dates import as_date, parse_date
from crawler.scheduler import scheduler_of
from crawler.visit import Visit, current_visit
from pagestore.page import NOFOLLOW, Link, Links, Page
from pagestore.text import one_line, pack_text
from pagestore.urls import normalise
from pagestore.warc import Capture

logger = logging.getLogger(__name__)

_DEEPEST_FIELD = 100
_LINES = ("title", "description", "keywords", "authors", "language")
_BUILT_IN = {
    "url",
    "text",
    "links",
    "canonical",
    "date",
    "depth",
    "referrer",
    "anchor_text",
    *_LINES,
}


class StorePage:
    """Makes a Page of each item that has a `url`. It is durable before the URL counts as done."""

    def __init__(self, crawler: Crawler) -> None:
        self._crawler = crawler
        self._warned = False

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        return cls(crawler)

    def process_item(self, item: Any) -> Any:
        if not (isinstance(item, dict) or is_item(item)):
            raise TypeError(f"an earlier pipeline returned {type(item).__name__}, not the item")
        fields, visit = Fields(item), current_visit.get()
        values = fields.all()
        url = fields.visit.row.url if fields.visit else normalise(str(values.get("url")))
        if url is None:
            self._warn_once()
        elif visit is None:
            page = _page(url, values, None)
            scheduler_of(self._crawler).committer.store((page, Capture(_json(values))))
        elif raw := visit.source or visit.response:
            if fields.visit and "noindex" in visit.directives:
                return item
            page = _page(url, values, visit)
            body = (raw if isinstance(raw, bytes) else raw.body) if fields.visit else _json(values)
            visit.records.append((page, capture(visit, fields.visit is not None, body)))
        return item

    def _warn_once(self) -> None:
        if not self._warned:
            self._warned = True
            logger.warning("Items without an http or https `url` field are not stored for search.")


def _page(url: str, values: dict[str, Any], visit: Visit | None) -> Page:
    page = Page(url, visit.time if visit else time.time(), date=_seconds(values.get("date")))
    for name in _LINES:
        setattr(page, name, one_line(_text(values.get(name), ", ")))
    page.language = page.language.lower().replace("_", "-").partition("-")[0]
    if canonical := values.get("canonical"):
        page.target = normalise(str(canonical), url) or ""
    if added := {name: value for name, value in values.items() if name not in _BUILT_IN}:
        page.fields = _storable(msgspec.json.decode(_json(added)))
    text, links = _text(values.get("text"), "\n"), values.get("links") or []
    if visit is None or visit.document is None:
        marked = remark(text, "")
        links = links if visit and links == visit.links else as_links(links, normalise(url), visit)
    else:
        marked, links = _with_edits(page, text, links, visit)
    as_read = visit and visit.document and (marked, links) == (visit.document.text, visit.resolved)
    packed = visit.packed if visit and as_read else None  # by a worker
    page.text, page.links = packed or (pack_text(marked), Links.pack(links))
    if visit:
        page.depth, page.private = visit.row.depth, visit.private
        if visit.response is not None:
            page.media_type = media_type(visit.response) or page.media_type
        page.nosnippet = "nosnippet" in visit.directives
        page.noarchive = "noarchive" in visit.directives
    return page


def _with_edits(page: Page, text: str, links: Any, visit: Visit) -> tuple[str, list[Link]]:
    """The marked text and the links of an item that was made from a parsed page."""
    assert visit.document
    document = visit.document
    if links != visit.links:
        nofollow = NOFOLLOW if "nofollow" in visit.directives else 0
        links = [
            Link(url, anchor, flags | nofollow)
            for url, anchor, flags in as_links(links, None, visit)
        ]
    if text == visit.text:
        return document.text, links
    removed = Removed(visit.text, text)
    links = [Link(url, removed.strip(anchor), flags) for url, anchor, flags in links]
    assert visit.response is not None
    # Other formats often take their title from their text.
    title = () if "html" in media_type(visit.response) else ("title",)
    for name in "description", "keywords", "authors", *title:
        if getattr(page, name) == getattr(document, name):
            setattr(page, name, removed.strip(getattr(page, name)))
    return remark(text, document.text), links


def _text(value: Any, separator: str) -> str:
    """Item loaders and `getall` leave lists of strings."""
    if isinstance(value, list | tuple):
        return separator.join(map(str, value))
    return "" if value is None else str(value)


def _seconds(value: Any) -> float | None:
    """A `date` field as seconds since 1970: a number, a date, or ISO 8601 text. Else no date."""
    if isinstance(value, int | float):
        return as_date(value)
    return parse_date(str(value)) if value else None


def _storable(value: Any, depth: int = 0) -> Any:
    """A JSON value within the bounds of MessagePack and its readers."""
    if depth > _DEEPEST_FIELD:
        raise ValueError(f"a field is nested more than {_DEEPEST_FIELD} deep")
    if isinstance(value, dict):
        return {name: _storable(member, depth + 1) for name, member in value.items()}
    if isinstance(value, list):
        return [_storable(member, depth + 1) for member in value]
    return str(value) if isinstance(value, int) and not -(1 << 63) <= value < 1 << 64 else value


def _json(values: dict[str, Any]) -> bytes:
    return msgspec.json.encode(
        values, enc_hook=lambda value: ItemAdapter(value).asdict() if is_item(value) else str(value)
    )
