"""Who links to URLs. The index knows only the links among its own pages; this knows them all."""

from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple

from pagestore.current import current_pages
from pagestore.folder import DataFolder
from pagestore.page import NOFOLLOW, Kind, Page
from pagestore.urls import url_key


class Mention(NamedTuple):
    depth: int
    source: str
    text: str
    nofollow: bool


class Mentions:
    """One pass over the repository. It keeps the `most` links to each URL nearest to a seed."""

    def __init__(self, folder: DataFolder, urls: Iterable[str], most: int) -> None:
        self.counts: defaultdict[str, int] = defaultdict(int)  # of the pages that link to it
        self.followed: set[str] = set()  # has a link without nofollow
        self.nearest: defaultdict[str, list[Mention]] = defaultdict(list)
        self.redirects: defaultdict[str, list[str]] = defaultdict(list)  # from where, by target
        self.records: dict[str, Page] = {}  # of the URLs themselves
        wanted = {url_key(url): url for url in urls}
        keys, named = set(wanted), set(wanted.values())
        for page in current_pages(folder) if wanted else ():
            if page.url in named:
                self.records[page.url] = Page(page.url, page.time, page.kind, page.target)
            if page.kind == Kind.REDIRECT and page.target in named:
                self.redirects[page.target].append(page.url)
            targets = memoryview(page.links.keys).cast("Q")
            if found := keys.intersection(targets) - {url_key(page.url)}:
                self._add(page, {key: wanted[key] for key in found}, most)

    def _add(self, page: Page, urls: dict[int, str], most: int) -> None:
        links: dict[str, tuple[bool, int]] = {}
        for number, key in enumerate(memoryview(page.links.keys).cast("Q")):
            if url := urls.get(key):
                link = bool(page.links.flags[number] & NOFOLLOW), number
                links[url] = min(link, links.get(url, link))
        texts = page.links.text_lines().split(b"\n") if most else []
        for url, (nofollow, number) in links.items():
            self.counts[url] += 1
            if not nofollow:
                self.followed.add(url)
            if most:
                mention = Mention(page.depth, page.url, texts[number].decode(), nofollow)
                self.nearest[url] = sorted([*self.nearest[url], mention])[:most]
