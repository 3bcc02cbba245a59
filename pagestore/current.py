"""The record that holds for each URL, read a segment at a time."""

from collections.abc import Callable, Iterator
from pathlib import Path
from typing import TypeVar

from pagestore.folder import DataFolder
from pagestore.page import Page
from pagestore.pagefile import read_pages
from pagestore.segment import all_page_files

# A record's time, its segment's number and its number there. Of two, the greater holds.
Place = tuple[float, int, int]
Key = TypeVar("Key")


def newest_places(paths: list[Path], key_of: Callable[[Page], Key | None]) -> dict[Key, Place]:
    """Where the newest record with each key lies. Those with no key are passed over."""
    newest: dict[Key, Place] = {}
    for segment, path in enumerate(paths):
        for number, page in enumerate(read_pages(path)):
            if (key := key_of(page)) is not None:
                place = page.time, segment, number
                newest[key] = max(place, newest.get(key, place))
    return newest


def current_pages(folder: DataFolder, prefix: str = "") -> Iterator[Page]:
    """Of every kind, for the URLs that start with `prefix`, in the order they were stored."""
    paths = all_page_files(folder)
    newest = newest_places(paths, lambda page: page.url if page.url.startswith(prefix) else None)
    for segment in sorted({segment for _, segment, _ in newest.values()}):
        for number, page in enumerate(read_pages(paths[segment])):
            if newest.get(page.url) == (page.time, segment, number):
                yield page
