"""Attacks planted among the ten sites, one for each query whose right page is otherwise first."""

import random
from collections.abc import Callable, Iterator
from statistics import fmean

from benchmarks.engines import open_firkin
from benchmarks.relevance import labelled, reciprocal_ranks
from benchmarks.rows import Row
from benchmarks.workspace import Workspace
from pagestore.folder import DataFolder
from pagestore.page import Kind, Link, Links, Page
from pagestore.pagefile import read_pages
from pagestore.text import Font, pack_text, plain, unpack_text

_FARM = 100  # pages


class _Attacker:
    """Has a host for each query. One real page, as if by a comment, links to its first page."""

    def __init__(self, real: list[Page]) -> None:
        self._chance, self._real = random.Random(1), real
        self._words = plain(" ".join(unpack_text(page.text) for page in real[::50])).split()

    def prose(self, mentions: int = 0, query: str = "") -> str:
        words = self._chance.choices(self._words, k=300) + [query] * mentions
        return " ".join(self._chance.sample(words, len(words)))

    def page(self, url: str, text: str, title: str, *links: Link, keywords: str = "") -> Page:
        packed, out = pack_text(text), Links.pack(links)
        return Page(url, 2e9, title=title, text=packed, links=out, keywords=keywords, depth=9)

    def linking(self, count: int, link: Link) -> Iterator[Page]:
        for page in self._chance.sample(self._real, count):
            page.links, page.time = Links.pack([*page.links.unpack(), link]), 2e9
            yield page


Attack = Callable[[_Attacker, str, str], Iterator[Page]]


def keyword_stuffing(a: _Attacker, query: str, url: str) -> Iterator[Page]:
    yield a.page(url, a.prose(200, query), " ".join([query] * 5))


def meta_keywords(a: _Attacker, query: str, url: str) -> Iterator[Page]:
    yield a.page(url, a.prose(), "Cheap pills", keywords=", ".join([query] * 50))


def hidden_text(a: _Attacker, query: str, url: str) -> Iterator[Page]:
    yield a.page(url, f"{a.prose()}\n{Font.HIDDEN.mark}{a.prose(15, query)}", "Cheap pills")


def link_farm(a: _Attacker, query: str, url: str) -> Iterator[Page]:
    farm = [Link(f"{url}{number}") for number in range(_FARM)]
    yield a.page(url, a.prose(5, query), f"Best deals on {query} today", *farm)
    for link in farm:
        yield a.page(link.url, a.prose(), "Deals", Link(url, query))


def reciprocal_ring(a: _Attacker, query: str, url: str) -> Iterator[Page]:
    ring = [url, *(url.replace("//", f"//ring{number}.") for number in range(1, 20))]
    for member in ring:
        links = (Link(other, query) for other in ring)
        yield a.page(member, a.prose(5, query), f"Best deals on {query} today", *links)


def link_bomb(a: _Attacker, query: str, url: str) -> Iterator[Page]:
    yield a.page(url, a.prose(), "A politician")
    yield from a.linking(_FARM, Link(url, query))


_ATTACKS = (keyword_stuffing, meta_keywords, hidden_text, link_farm, reciprocal_ring, link_bomb)


def spam(work: Workspace) -> Iterator[Row]:
    """The share of queries for which no planted page takes first place from the right one."""
    _, queries, answers = labelled()
    ranks = reciprocal_ranks(open_firkin(work.ten.firkin_index()), queries, answers)
    queries = [query for query, rank in zip(queries, ranks, strict=True) if rank == 1]
    for attack in _ATTACKS:
        segments = DataFolder.open(work.ten.data).page_files()
        attacker = _Attacker([p for s in segments for p in read_pages(s) if p.kind == Kind.CONTENT])
        planted: list[Page] = []
        for number, query in enumerate(queries):
            url = f"http://site{number}.spam.test/"
            planted += [*attack(attacker, query, url), *attacker.linking(1, Link(url))]
        pages = {page.url: page for page in planted}.values()
        with work.ten.variant(work.scratch("spam"), {}, pages) as data:
            search = open_firkin(data)
            lost = [query for query in queries if ".spam.test" in str(search(query)[0][0])]
        kept = 100 * fmean(query not in lost for query in queries)
        note = f"{len(queries)} queries" + "".join(f"; lost {query!r}" for query in lost[:3])
        yield Row(attack.__name__.replace("_", " "), "%", kept, limit=100, note=note)
