"""Votes, and queries that found nothing. No record has a time, an address or any other trace.

Each is a line of JSON added by one write, so several servers can share the files.
"""

import os
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import TypeVar

import msgspec

from pagestore.folder import DataFolder
from pagestore.text import one_line

_T = TypeVar("_T")

_MOST_VOTE_BYTES = 64 << 20
_MOST_MISS_BYTES = 2 << 20
_LONGEST_MISS = 200


class Vote(msgspec.Struct, frozen=True):
    query: str
    url: str
    helpful: bool


class Feedback:
    def __init__(self, folder: DataFolder) -> None:
        self.folder = folder.root / "feedback"
        self._votes = self.folder / "votes.jsonl"
        self._misses = self.folder / "misses.jsonl"
        self._older_misses = self.folder / "misses.older.jsonl"

    def add_vote(self, vote: Vote) -> bool:
        """False if there is no room. Votes are never dropped to make any."""
        if self._votes.exists() and self._votes.stat().st_size > _MOST_VOTE_BYTES:
            return False
        self._append(self._votes, vote)
        return True

    def votes(self) -> Iterator[Vote]:
        return _read(self._votes, Vote)

    def add_miss(self, query: str) -> None:
        # A full or read-only disk must not fail the search.
        with suppress(OSError):
            if self._append(self._misses, one_line(query)[:_LONGEST_MISS]) > _MOST_MISS_BYTES:
                self._misses.replace(self._older_misses)

    def misses(self) -> Counter[str]:
        return Counter(q for path in (self._older_misses, self._misses) for q in _read(path, str))

    def _append(self, path: Path, record: object) -> int:
        """Returns the file's size."""
        self.folder.mkdir(mode=0o700, exist_ok=True)
        with os.fdopen(os.open(path, os.O_WRONLY | os.O_CREAT | os.O_APPEND, 0o600), "ab") as file:
            # The line feed comes first, so that a line cut off by a crash spoils no other.
            file.write(b"\n" + msgspec.json.encode(record))
            return file.tell()


def _read(path: Path, kind: type[_T]) -> Iterator[_T]:
    decode = msgspec.json.Decoder(kind).decode
    with suppress(FileNotFoundError), path.open("rb") as lines:
        for line in lines:
            with suppress(msgspec.DecodeError, UnicodeError):
                yield decode(line)
