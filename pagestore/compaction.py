"""Dropping the records that later ones have replaced.

Each URL keeps its newest record and its newest content. The survivors of a segment are durable
in another before it is deleted, so a crash leaves copies, which the next compaction drops.
"""

from collections.abc import Iterator
from contextlib import closing
from pathlib import Path
from typing import NamedTuple

from pagestore.errors import DamagedError
from pagestore.folder import DataFolder, sync
from pagestore.page import Kind, Page
from pagestore.pagefile import read_pages
from pagestore.segment import SegmentWriter, all_page_files, drop_segment, recover, warc_path
from pagestore.urls import url_key
from pagestore.warc import whole_length


class Compacted(NamedTuple):
    kept: int  # records
    dropped: int
    bytes_before: int
    bytes_after: int


def compact(folder: DataFolder, purge: bool = False) -> Compacted:
    """`purge` also drops the last content of pages that have since been removed."""
    with folder.lock("crawl"), folder.lock("index"):
        recover(folder)
        before, paths = _size(folder), all_page_files(folder)
        counts, survivors = _survivors(paths, purge)
        with closing(SegmentWriter(folder)) as writer:
            for path, count, wanted in zip(paths, counts, survivors, strict=True):
                if len(wanted) < count or not count:
                    writer.append_archived(_archived(path, wanted))
                    drop_segment(path)
        sync(folder.repository)
        kept = sum(map(len, survivors))
        return Compacted(kept, sum(counts) - kept, before, _size(folder))


def _size(folder: DataFolder) -> int:
    return sum(path.stat().st_size for path in folder.repository.iterdir())


def _survivors(paths: list[Path], purge: bool) -> tuple[list[int], list[set[int]]]:
    """For each segment, how many records it has and the numbers of those to keep."""
    newest: dict[int, tuple[float, int, int]] = {}
    content: dict[int, tuple[float, int, int]] = {}
    counts = []
    for segment, path in enumerate(paths):
        pages = read_pages(path)
        counts.append(len(pages))
        for number, page in enumerate(pages):
            key, place = url_key(page.url), (page.time, segment, number)
            newest[key] = max(place, newest.get(key, place))
            if page.kind is Kind.CONTENT and not purge:
                content[key] = max(place, content.get(key, place))
    # Of two records with one time the later in order holds, and compaction changes the order.
    older = [place for key, place in content.items() if place[0] < newest[key][0]]
    survivors: list[set[int]] = [set() for _ in paths]
    for _, segment, number in (*newest.values(), *older):
        survivors[segment].add(number)
    return counts, survivors


def _archived(path: Path, wanted: set[int]) -> Iterator[tuple[Page, bytes]]:
    if not wanted:
        return
    pages = read_pages(path)
    with warc_path(path).open("rb") as warc:
        for page in (pages[number] for number in sorted(wanted)):
            warc.seek(page.warc_offset)
            record = warc.read(page.warc_length)
            if whole_length(record) != page.warc_length:
                raise DamagedError(
                    f"{warc.name} is damaged at byte {page.warc_offset}, so its segment was left "
                    "as it is. Run `firkin check --mend`."
                )
            yield page, record
