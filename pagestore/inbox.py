"""Sites and sitemaps that wait for the next crawl. Each is a file, so writers need no lock."""

from contextlib import suppress
from pathlib import Path
from typing import Literal

import msgspec

from pagestore.folder import DataFolder, replace_file
from pagestore.urls import url_key


class Queued(msgspec.Struct, frozen=True):
    kind: Literal["site", "sitemap"]
    url: str  # in normal form


def _folder(folder: DataFolder) -> Path:
    return folder.root / "inbox"


def _path(folder: DataFolder, entry: Queued) -> Path:
    return _folder(folder) / f"{entry.kind}-{url_key(entry.url):016x}.json"


def enqueue(folder: DataFolder, entry: Queued) -> None:
    _folder(folder).mkdir(mode=0o700, exist_ok=True)
    replace_file(_path(folder, entry), msgspec.json.encode(entry))


def queued(folder: DataFolder) -> list[Queued]:
    entries = []
    for path in _folder(folder).glob("*.json"):
        with suppress(FileNotFoundError, msgspec.DecodeError):
            entries.append(msgspec.json.decode(path.read_bytes(), type=Queued))
    return sorted(entries, key=lambda entry: (entry.kind, entry.url))


def dequeue(folder: DataFolder, entry: Queued) -> None:
    _path(folder, entry).unlink(missing_ok=True)
