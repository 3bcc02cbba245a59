"""The last index's PageRank, keyed by URL, with which the next crawl orders its fetches.

    "firkin ranks 1\\n\\0" | n url_keys, u64, ascending | n ranks, f32, with mean 1

Numbers are little-endian. Ranks are only advice, so a missing or damaged file means "none".
"""

import mmap
from bisect import bisect_left
from contextlib import suppress

from pagestore.folder import DataFolder, replace_file
from pagestore.urls import url_key

_HEADER = b"firkin ranks 1\n\0"


def write_ranks(folder: DataFolder, keys: bytes, ranks: bytes) -> None:
    """`keys` and `ranks` are the two columns in the layout above."""
    if len(keys) != 2 * len(ranks):
        raise ValueError("there must be one f32 rank for each u64 key")
    for unfinished in folder.root.glob(f".{folder.ranks.name}.*"):  # of a build that was killed
        unfinished.unlink()
    replace_file(folder.ranks, _HEADER + keys + ranks)


class Ranks:
    def __init__(self, folder: DataFolder) -> None:
        body = memoryview(b"")
        with suppress(FileNotFoundError, ValueError), folder.ranks.open("rb") as file:
            content = memoryview(mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ))
            if content[: len(_HEADER)] == _HEADER and (len(content) - len(_HEADER)) % 12 == 0:
                body = content[len(_HEADER) :]
        split = len(body) // 12 * 8
        self._keys, self._ranks = body[:split].cast("Q"), body[split:].cast("f")

    def of(self, url: str) -> float:
        """The URL's rank, or 0 if the index did not hold it."""
        key = url_key(url)
        at = bisect_left(self._keys, key)
        return self._ranks[at] if at < len(self._keys) and self._keys[at] == key else 0
