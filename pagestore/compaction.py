"""Dropping the records that later ones have replaced.

Each URL keeps its newest record and its newest content. The survivors of a segment are durable
in another before it is deleted, so a crash leaves copies, which the next compaction drops.
"""

from collections.abc import Iterator
from contextlib import closing
from pathlib import Path
from typing import NamedTuple

from pagestore.current import newest_places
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
        survivors, records = _survivors(paths, purge), 0
        with closing(SegmentWriter(folder)) as writer:
            for path, wanted in zip(paths, survivors, strict=True):
                pages = read_pages(path)
                records += len(pages)
                if len(wanted) < len(pages) or not pages:
                    writer.append_archived(_archived(path, [pages[n] for n in sorted(wanted)]))
                    drop_segment(path)
        sync(folder.repository)
        kept = sum(map(len, survivors))
        return Compacted(kept, records - kept, before, _size(folder))


def _size(folder: DataFolder) -> int:
    return sum(path.stat().st_size for path in folder.repository.iterdir())


def _survivors(paths: list[Path], purge: bool) -> list[list[int]]:
    """For each segment, the numbers of the records to keep."""
    newest = newest_places(paths, lambda page: (url_key(page.url), page.kind is Kind.CONTENT))
    survivors: list[list[int]] = [[] for _ in paths]
    for (key, is_content), place in newest.items():
        time, segment, number = place
        rival = newest.get((key, not is_content), place)
        # Of two records with one time the later in order holds, and compaction changes the order.
        if place >= rival or (is_content and not purge and time < rival[0]):
            survivors[segment].append(number)
    return survivors


def _archived(path: Path, pages: list[Page]) -> Iterator[tuple[Page, bytes]]:
    if not pages:
        return
    with warc_path(path).open("rb") as warc:
        for page in pages:
            warc.seek(page.warc_offset)
            record = warc.read(page.warc_length)
            if whole_length(record) != page.warc_length:
                raise DamagedError(
                    f"{warc.name} is damaged at byte {page.warc_offset}, so its segment was left "
                    "as it is. Run `firkin check --mend`."
                )
            yield page, record
