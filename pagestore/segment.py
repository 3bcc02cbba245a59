"""Appending to the repository, and closing the segments that a crash left open.

A segment has one writer in its life, which holds a lock on NAME.open. WARC records are made
durable before the pages that point at them. A segment is deleted by renaming NAME.pages to
NAME.dropped. So a file that is missing or cut short with neither mark beside it is damage.
"""

import fcntl
import os
import secrets
import time
from collections.abc import Callable, Iterable
from contextlib import ExitStack, suppress
from datetime import UTC, datetime
from pathlib import Path
from typing import BinaryIO

from pagestore.errors import DamagedError
from pagestore.folder import DataFolder, sync
from pagestore.page import Page
from pagestore.pagefile import HEADER, SEAL, encode_page, open_mark, scan_pages
from pagestore.warc import Capture, page_record, warcinfo, whole_length

Record = tuple[Page, Capture]
# A segment is the indexer's unit of work and of memory, so writers start another past this size.
SEGMENT_BYTES = 16 << 20


def new_name(owner: str = "") -> str:
    """A file name that sorts by time and that no other writer picks."""
    return f"{datetime.now(UTC):%Y%m%dT%H%M%S%f}-{owner or secrets.token_hex(4)}"


def warc_path(pages: Path) -> Path:
    return pages.with_suffix(".warc.gz")


def create_private(path: Path) -> BinaryIO:
    return os.fdopen(os.open(path, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600), "wb", 0)


def write_all(file: BinaryIO, content: bytes) -> None:
    """Unbuffered, so that nothing is left to be written late once a write has failed."""
    rest = memoryview(content)
    while rest:
        rest = rest[file.write(rest) :]


class _Segment:
    def __init__(self, repository: Path, owner: str) -> None:
        self._owner = owner
        with ExitStack() as files:
            while True:  # `recover` may take a mark in the instant before it is locked
                path = repository / f"{new_name(owner)}.pages"
                self._mark = open_mark(path)
                fcntl.flock(files.enter_context(create_private(self._mark)), fcntl.LOCK_EX)
                if self._mark.exists():
                    break
            sync(repository)
            self.pages = files.enter_context(create_private(path))
            self.warc = files.enter_context(create_private(warc_path(path)))
            sync(repository)
            self.close = files.pop_all().close
        self._records = [warcinfo(warc_path(path).name, time.time())]
        self._frames = [HEADER]
        self._warc_size = len(self._records[0])
        self.size = len(HEADER)

    def is_forfeit(self, owner: str) -> bool:
        """Whether its worker has been given up for dead, so that another may mend it."""
        return bool(owner) and not (owner == self._owner and self._mark.exists())

    def add(self, page: Page, record: bytes) -> None:
        page.warc_offset, page.warc_length = self._warc_size, len(record)
        frame = encode_page(page)
        self._records.append(record)
        self._frames.append(frame)
        self._warc_size += len(record)
        self.size += len(frame)

    def flush(self) -> None:
        for file, pieces in (self.warc, self._records), (self.pages, self._frames):
            if pieces:
                write_all(file, b"".join(pieces))
                os.fsync(file.fileno())
                pieces.clear()

    def seal(self) -> None:
        # Apart from the records, or a power cut could leave a seal after a hole.
        self.flush()
        self._frames.append(SEAL)
        self.flush()
        self._mark.unlink()


class SegmentWriter:
    """Writes new segments. A failed write abandons its segment to `recover`."""

    def __init__(self, folder: DataFolder, segment_bytes: int = SEGMENT_BYTES) -> None:
        self.owner: Callable[[], str] = str  # the name of this worker, in a shared crawl
        self._repository = folder.repository
        self._segment_bytes = segment_bytes
        self._segment: _Segment | None = None

    def append(self, records: Iterable[Record]) -> None:
        """Return once all the records are durable."""
        self.append_archived((page, page_record(page, capture)) for page, capture in records)

    def append_archived(self, records: Iterable[tuple[Page, bytes]]) -> None:
        """The same, for pages that have their WARC records already."""
        if self._segment and self._segment.is_forfeit(self.owner()):
            self._abandon()
        try:
            for page, record in records:
                self._segment = self._segment or _Segment(self._repository, self.owner())
                self._segment.add(page, record)
                if self._segment.size >= self._segment_bytes:
                    self._segment.seal()
                    self._abandon()
            if self._segment:
                self._segment.flush()
        except BaseException:
            self._abandon()
            raise

    def close(self) -> None:
        try:
            if self._segment and not self._segment.is_forfeit(self.owner()):
                self._segment.seal()
        finally:
            self._abandon()

    def _abandon(self) -> None:
        if self._segment:
            self._segment.close()
            self._segment = None


def drop_segment(path: Path) -> None:
    _finish_dropping(path.rename(path.with_suffix(".dropped")))


def _finish_dropping(mark: Path) -> None:
    sync(mark.parent)
    warc_path(mark).unlink(missing_ok=True)
    sync(mark.parent)
    mark.unlink(missing_ok=True)


def is_lost(path: Path) -> bool:
    """Whether a pages file is missing from beside its WARC file."""
    # In the order in which they go, so that a compaction may be running.
    return not (path.exists() or path.with_suffix(".dropped").exists()) and warc_path(path).exists()


def lost_page_files(folder: DataFolder) -> list[Path]:
    archives = sorted(folder.repository.glob("[!.]*.warc.gz"))
    return list(filter(is_lost, (warc.with_suffix("").with_suffix(".pages") for warc in archives)))


def all_page_files(folder: DataFolder) -> list[Path]:
    """For readers whose result would be wrong without one of them."""
    for path in lost_page_files(folder):
        raise DamagedError(f"{path} is missing. Run `firkin check --mend`.")
    return folder.page_files()


def recover(folder: DataFolder, live_workers: Callable[[], set[str]] = set) -> None:
    """Cut the torn tail off each segment whose writer died, and seal it.

    Those of `live_workers` are spared even where locks do not reach from machine to machine.
    """
    for mark in folder.repository.glob("*.dropped"):
        _finish_dropping(mark)
    marks = sorted(folder.repository.glob("*.open"))
    spared = live_workers()  # asked second, since a worker joins before it writes
    for mark in (mark for mark in marks if mark.stem.rpartition("-")[2] not in spared):
        with suppress(BlockingIOError, FileNotFoundError), mark.open("r+b") as file:
            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
            if (path := mark.with_suffix(".pages")).exists():
                _seal(path)
            sync(folder.repository)
            mark.unlink()


def _seal(path: Path) -> None:
    if path.read_bytes().endswith(SEAL):
        sync(path)
        return
    end = warc_end = 0
    for at, page in scan_pages(path):
        end, warc_end = at, page.warc_offset + page.warc_length
    warc = warc_path(path)
    if warc.exists() and warc.stat().st_size >= warc_end:
        with warc.open("r+b") as file:
            file.seek(warc_end)
            warc_end += whole_length(file.read())
            file.truncate(warc_end)
        sync(warc)
    if not warc_end:
        warc.unlink(missing_ok=True)
        path.unlink()
        return
    with path.open("r+b") as file:
        file.truncate(end)
        file.seek(end)
        file.write(SEAL if end else HEADER + SEAL)
    sync(path)
