"""A page's place in the link graph, for `firkin links`."""

import os

import numpy as np
from msgspec import Struct

from firkin.arguments import file_url
from indexer.index import Index
from indexer.pagerank import FARTHEST
from pagestore.current import current_pages
from pagestore.folder import DataFolder
from pagestore.page import NOFOLLOW
from searcher.filters import find_page


class Anchor(Struct):
    text: str
    count: int


class Source(Struct):
    url: str
    title: str
    depth: int | None  # clicks from the nearest seed; None from FARTHEST on


class Target(Struct):
    url: str
    text: str
    nofollow: bool


class LinkReport(Struct):
    url: str
    title: str
    depth: int | None
    pagerank: float  # the mean is 1
    anchors: list[Anchor]
    incoming: list[Source]
    outgoing: list[Target]
    totals: dict[str, int]  # the length of each list before any limit


def depth_of(index: Index, document: int) -> int | None:
    clicks = int(index.rows["clicks"][document])
    return None if clicks >= FARTHEST else clicks


def link_report(
    folder: DataFolder, index: Index, address: str, limit: int | None
) -> LinkReport | None:
    document = find_page(index, os.fsencode(address).decode(errors="replace"))
    if document is None:
        document = index.find(file_url(address))
    if document is None:
        return None
    url, title = index.name(document)
    anchors = [Anchor(text, count) for text, count in index.anchors(document) if text]
    sources = np.unique(index.links_to(document))
    rows = index.rows[sources]
    sources = sources[np.lexsort((-rows["pagerank"], rows["clicks"]))]
    # The index has only the links among its own pages; the repository has those that leave too.
    targets: dict[str, Target] = {}
    for page in current_pages(folder, url):
        for target, text, flags in page.links.unpack() if page.url == url else ():
            known = targets.setdefault(target, Target(target, text, True))
            known.text = known.text or text
            known.nofollow &= bool(flags & NOFOLLOW)
    return LinkReport(
        url,
        title,
        depth_of(index, document),
        float(f"{index.rows['pagerank'][document]:.6g}"),
        anchors[:limit],
        [Source(*index.name(source), depth_of(index, source)) for source in sources[:limit]],
        list(targets.values())[:limit],
        {"anchors": len(anchors), "incoming": len(sources), "outgoing": len(targets)},
    )
