"""A segment's stored text, in the repository's own compressed blocks, with each page's extras."""

import os
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np
from msgspec import Struct, msgpack

from indexer.arrayfile import ArrayFile, ArrayWriter
from indexer.kernels import Array
from indexer.ragged import Ragged
from pagestore.folder import sync
from pagestore.page import Page
from pagestore.text import open_block, unpack_text


class Extras(Struct, array_like=True):
    description: str = ""
    fields: dict[str, Any] = {}


def write_texts(path: Path, pages: Sequence[Page], positions: Ragged, blocks: Ragged) -> None:
    """`positions` has, for each page, that of the first word of each of its blocks."""
    extras = [
        msgpack.encode((page.description, page.fields)) if page.description or page.fields else b""
        for page in pages
    ]
    _write(path, positions, blocks, Ragged.of(extras))


def publish_texts(cached: Path, path: Path, withdrawn: Array) -> None:
    """Share the cached file, unless it holds pages that are no longer in the index."""
    if not withdrawn.any():
        with suppress(OSError):  # Some file systems have no hard links.
            os.link(cached, path)
    if not path.exists():
        file = ArrayFile(cached)
        positions = Ragged.read(file, "positions")
        blocks = Ragged.read(file, "blocks").take(np.flatnonzero(~withdrawn[positions.owners()]))
        extras = Ragged.read(file, "extras").keep(~withdrawn)
        _write(path, positions.keep(~withdrawn), blocks, extras)
    sync(path)


def _write(path: Path, positions: Ragged, blocks: Ragged, extras: Ragged) -> None:
    with ArrayWriter(path) as file:
        file.add(**positions.named("positions"), **extras.named("extras"), **blocks.named("blocks"))


class Texts:
    """Reads by a page's number within its segment."""

    def __init__(self, file: ArrayFile) -> None:
        self.file = file
        # Memory views index several times faster than arrays.
        self._positions = file["positions"].data
        self._first_blocks = file["positions_offsets"].data
        self._block_offsets = file["blocks_offsets"].data
        self._blocks = file.unverified("blocks").data

    def block_positions(self, page: int) -> Sequence[int]:
        """The position of the first word of each block."""
        return self._positions[self._first_blocks[page] : self._first_blocks[page + 1]]

    def block(self, page: int, block: int) -> bytes:
        return open_block(self._packed(self._first_blocks[page] + block))

    def marked_text(self, page: int) -> str:
        blocks = range(self._first_blocks[page], self._first_blocks[page + 1])
        return unpack_text(map(self._packed, blocks))

    def _packed(self, block: int) -> Any:
        start, end = self._block_offsets[block], self._block_offsets[block + 1]
        self.file.verify("blocks", start, end)
        return self._blocks[start:end]

    def extras(self, page: int) -> Extras:
        start, end = self.file.part("extras_offsets", page, page + 2).tolist()
        if start == end:
            return Extras()
        return msgpack.decode(self.file.part("extras", start, end).data, type=Extras)
