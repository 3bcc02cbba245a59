"""The record that holds for each URL, read a segment at a time."""

from collections.abc import Iterator

from pagestore.folder import DataFolder
from pagestore.page import Page
from pagestore.pagefile import read_pages
from pagestore.segment import all_page_files


def current_pages(folder: DataFolder, prefix: str = "") -> Iterator[Page]:
    """Of every kind, for the URLs that start with `prefix`, in the order they were stored."""
    paths = all_page_files(folder)
    newest: dict[str, tuple[float, int, int]] = {}
    for segment, path in enumerate(paths):
        for number, page in enumerate(read_pages(path)):
            if page.url.startswith(prefix):
                place = page.time, segment, number
                newest[page.url] = max(place, newest.get(page.url, place))
    for segment in sorted({segment for _, segment, _ in newest.values()}):
        for number, page in enumerate(read_pages(paths[segment])):
            if newest.get(page.url) == (page.time, segment, number):
                yield page
