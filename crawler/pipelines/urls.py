from typing import Any

from crawler.pipelines.fields import Fields
from crawler.readers.resolver import locate
from crawler.visit import Visit
from pagestore.page import Link
from pagestore.text import one_line
from pagestore.urls import normalise


class ResolveUrls:
    """Makes `links` absolute and normal, leaving out what is no web page, and adds `canonical`."""

    def process_item(self, item: Any) -> Any:
        fields = Fields(item)
        links, document = fields.get("links"), fields.document
        if document:
            fields.fill("canonical", document.canonical)
        if fields.visit and links == (document or fields.visit).links:
            fields.set("links", fields.visit.links.copy())
        elif links:
            base = document.base if document else normalise(str(fields.get("url")))
            fields.set("links", as_links(links, base, fields.visit))
        return item


def as_links(entries: Any, base: str | None, visit: Visit | None) -> list[Link]:
    """Links from what a user's code may leave in the field: URLs, or (URL, text[, flags])."""
    links, known = [], {link.url for link in visit.links} if visit else ()  # ids among them
    for entry in [entries] if isinstance(entries, str) else entries:
        link = Link(entry) if isinstance(entry, str) else Link(*entry)
        if url := link.url if link.url in known else locate(link.url, base):
            links.append(Link(url, one_line(link.text), link.flags))
    return links
