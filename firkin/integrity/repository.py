"""Reads every record of the repository twice, parsed and raw, and compares the two."""

import mmap
import os
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import UTC, datetime
from pathlib import Path
from typing import NamedTuple

from crawler.importing.warcframes import Frame, frames
from firkin.integrity.findings import MEND, Finding
from firkin.wording import counted
from pagestore.errors import DamagedError
from pagestore.folder import DataFolder
from pagestore.page import Page
from pagestore.pagefile import open_mark, read_pages, salvage_pages
from pagestore.segment import is_lost, lost_page_files, warc_path
from pagestore.urls import url_key


class Place(NamedTuple):
    """Of a URL's records, the one with the greatest place holds."""

    time: datetime  # to the microsecond, as a WARC file has it
    segment: str
    offset: int  # in the WARC file


def place_of(page: Page, path: Path) -> Place:
    return Place(datetime.fromtimestamp(page.time, UTC), path.name, page.warc_offset)


@dataclass
class Segment:
    path: Path
    pages_damage: str = ""
    warc_damage: str = ""
    parsed_only: set[int] = field(default_factory=set)  # by offset
    raw_only: list[tuple[str, Place]] = field(default_factory=list)  # with the URL

    def findings(self) -> Iterator[Finding]:
        if self.pages_damage:
            gain = f"it rebuilds {counted(len(self.raw_only), 'record')} from the WARC file"
            yield Finding(str(self.path), self.pages_damage, f"{MEND}: {gain}.")
        if self.warc_damage:
            gain = f": it keeps {counted(len(self.parsed_only), 'damaged record')} as parsed"
            remedy = f"{MEND}{gain * bool(self.parsed_only)}."
            yield Finding(str(warc_path(self.path)), self.warc_damage, remedy)


class Survey:
    """It changes nothing and takes no lock, so a crawl may be running."""

    def __init__(self, folder: DataFolder) -> None:
        while True:  # again if a compaction has moved records to a segment that was not listed
            self.records = 0
            self.newest: dict[int, Place] = {}  # of the parsed records, by url_key
            paths = sorted(folder.page_files() + lost_page_files(folder))
            self.segments = [segment for path in paths if (segment := self._read(path))]
            if len(self.segments) == len(paths):
                break
        for segment in self.segments:
            # A crash leaves raw records without parsed ones, until their pages are fetched again.
            if not segment.pages_damage and any(self._is_news(*raw) for raw in segment.raw_only):
                segment.pages_damage = "lacks records that its WARC file has"
        self.damaged = [each for each in self.segments if each.pages_damage or each.warc_damage]

    def _is_news(self, url: str, place: Place) -> bool:
        newest = self.newest.get(url_key(url))
        return newest is None or place.time > newest.time

    def _read(self, path: Path) -> Segment | None:
        segment, is_open = Segment(path), open_mark(path).exists()
        pages = _parsed(segment)
        raw, faults = _raw(segment)
        if not os.path.lexists(path) and not is_lost(path):
            return None  # compacted meanwhile
        for page in pages:
            key, place = url_key(page.url), place_of(page, path)
            self.newest[key] = max(place, self.newest.get(key, place))
            if raw.pop(page.warc_offset, ("", None))[0] != page.url:
                segment.parsed_only.add(page.warc_offset)
        self.records += len(pages)
        if not is_open:  # or else whatever follows the last page is a write in progress
            segment.raw_only = list(raw.values())
        if bad := segment.parsed_only | (set() if is_open else faults):
            there = warc_path(path).exists()
            segment.warc_damage = f"is damaged at byte {min(bad)}" if there else "is missing"
        return segment


def _parsed(segment: Segment) -> list[Page]:
    try:
        return read_pages(segment.path)
    except FileNotFoundError:
        segment.pages_damage = "is missing"
        return []
    except DamagedError:
        segment.pages_damage = "is cut short or damaged"
        return list(salvage_pages(segment.path))


def _raw(segment: Segment) -> tuple[dict[int, tuple[str, Place]], set[int]]:
    """The URL and place of each whole record by its offset, and the offsets of the faults."""
    whole, faults = {}, set()
    for frame in _frames(warc_path(segment.path)):
        if frame.fault:
            faults.add(frame.offset)
        elif url := frame.fields.get("warc-target-uri"):
            with suppress(ValueError):
                time = datetime.fromisoformat(frame.fields.get("warc-date", "")).astimezone(UTC)
                whole[frame.offset] = url, Place(time, segment.path.name, frame.offset)
    return {offset: record for offset, record in whole.items() if offset not in faults}, faults


def _frames(warc: Path) -> Iterator[Frame]:
    with suppress(FileNotFoundError), warc.open("rb") as file:
        if warc.stat().st_size:
            with mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as content:
                yield from frames(content, 0, zipped=True)
