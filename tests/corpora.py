"""Builds small indexes in this process, from pages written by hand or at random."""

import time
from concurrent.futures import ThreadPoolExecutor
from itertools import count

import firkin
from indexer.build import build_index
from indexer.options import IndexOptions
from pagestore.folder import DataFolder
from pagestore.page import Link, Links, Page
from pagestore.pagefile import HEADER, SEAL, encode_page
from pagestore.text import pack_text

SITE = "http://s.test/"
_clock = count(int(time.time()))


def address(name):
    return name if "://" in name else SITE + name


def page(name, text="", title="", links=(), **fields):
    """`links` are names, or tuples of a name, a text and perhaps flags."""
    links = [Link(link) if isinstance(link, str) else Link(*link) for link in links]
    links = Links.pack([link._replace(url=address(link.url)) for link in links])
    if "target" in fields:
        fields["target"] = address(fields["target"])
    return Page(
        address(name), next(_clock), title=title, text=pack_text(text), links=links, **fields
    )


def add_segment(data, pages):
    folder = DataFolder.create(data)
    path = folder.repository / f"{len(folder.page_files()):06}.pages"
    path.write_bytes(b"".join([HEADER, *map(encode_page, pages), SEAL]))
    return folder


def index(data, *segments, **options):
    """Add a segment for each list of pages, build the index and open it."""
    for pages in segments:
        add_segment(data, pages)
    with ThreadPoolExecutor(2) as pool:
        build_index(DataFolder.open(data), IndexOptions(**options), executor=pool)
    return firkin.open(data)


def found(searcher, query, **options):
    hits = searcher.search(query, **{"limit": 1000, "snippets": False, **options}).hits
    return [hit.url.removeprefix(SITE) for hit in hits]


def marked(hit):
    return [hit.snippet[start:end] for start, end in hit.highlights]
