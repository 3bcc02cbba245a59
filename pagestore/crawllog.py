"""The crawl log: each URL's fate, as JSON Lines in one file per run."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from enum import StrEnum
from pathlib import Path

import msgspec

from pagestore.folder import DataFolder
from pagestore.segment import create_private, new_name, write_all


class Fate(StrEnum):
    STORED = "stored"
    UNCHANGED = "unchanged"  # the repository already holds this version
    FETCHED = "fetched"  # but no pipeline stored it
    DROPPED = "dropped"  # by a pipeline
    NOINDEX = "noindex"
    REDIRECTED = "redirected"
    SITEMAP = "sitemap"  # or a feed; `detail` tells what came of it
    ROBOTS = "robots"  # a site's robots.txt was read
    UNREADABLE = "unreadable"  # a media type with no reader
    DISALLOWED = "disallowed"  # by robots.txt
    DENIED = "denied"  # by DENY_URLS, after it had been stored
    GONE = "gone"  # 401, 403, 404, 410, or 204 or 205 for no content
    RETRIED = "retried"
    FAILED = "failed"  # no usable answer
    CRASHED = "crashed"  # a callback or a pipeline raised
    PARKED = "parked"  # its whole site was left for the next crawl
    HELD = "held"  # most of its site vanished too, so the old page stays until that is confirmed
    TRAP = "trap"  # its links to more of an endless series were not followed
    OVER_LIMIT = "over limit"  # not fetched, because of MAX_PAGES_PER_HOST


class Event(msgspec.Struct, omit_defaults=True, gc=False):
    url: str
    time: float
    fate: Fate
    status: int = 0
    detail: str = ""  # a redirect's target, a media type, or a reason
    depth: int = 0
    referrer: str = ""  # the page or sitemap that first named it
    size: int = 0
    seconds: float = 0  # until the answer began
    server: str = ""  # these two are for ROBOTS: the site's IP address,
    delay: float = 0  # and the seconds between requests that it asks for


class LogWriter:
    def __init__(self, folder: DataFolder, run: str = "") -> None:
        """Workers that share a crawl each write a file, and give the same `run`."""
        folder.log.mkdir(mode=0o700, exist_ok=True)
        self._file = create_private(folder.log / f"{new_name()}{run and '.'}{run}.jsonl")
        self._encode = msgspec.json.Encoder().encode_lines

    def append(self, events: Sequence[Event]) -> None:
        write_all(self._file, self._encode(events))

    def close(self) -> None:
        self._file.close()


def runs(folder: DataFolder) -> list[Path]:
    """The log's files, oldest first."""
    return sorted(folder.log.glob("*.jsonl"))


def whole_runs(folder: DataFolder) -> list[list[Path]]:
    """The same, with the files of workers that crawled together in one group."""
    groups: dict[str, list[Path]] = {}
    for path in runs(folder):
        groups.setdefault(path.stem.rpartition(".")[2], []).append(path)
    return list(groups.values())


def read_run(path: Path, url: str | None = None) -> Iterator[Event]:
    decode = msgspec.json.Decoder(Event).decode
    opening = b'{"url":' + (msgspec.json.encode(url) if url else b"")
    with path.open("rb") as lines:
        for line in lines:
            if line.startswith(opening):
                with suppress(msgspec.DecodeError):  # cut off by a crash
                    yield decode(line)


def read_log(folder: DataFolder, url: str | None = None) -> Iterator[Event]:
    """All events, or those of one URL, oldest run first."""
    for path in runs(folder):
        yield from read_run(path, url)
