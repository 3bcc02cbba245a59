"""Arrays of unsigned integers in LZ4 blocks of 4 KiB, any part of which can be read alone.

In a block of integers wider than a byte, each is a step from the one before. All their first bytes
come first, then all their second bytes and so on, so that the zeros of small steps stand together.
"""

from itertools import pairwise

import lz4.block
import numpy as np

from indexer.arrayfile import ArrayFile, ArrayWriter
from indexer.kernels import Array
from indexer.ragged import Ragged

_BLOCK = 4096
_AT_ONCE = 256  # blocks, so that their copies stay in the processor's cache


def write_packed(file: ArrayWriter, name: str, values: Array) -> None:
    width, packed = values.itemsize, list[bytes]()
    per_block = _BLOCK // width
    for start in range(0, len(values), _AT_ONCE * per_block):
        part = values[start : start + _AT_ONCE * per_block]
        blocks = np.pad(part, (0, -len(part) % per_block)).reshape(-1, per_block)
        if width > 1:
            blocks[:, 1:] = np.diff(blocks)
            blocks = blocks.view(np.uint8).reshape(-1, per_block, width).mT.reshape(-1, _BLOCK)
        packed += map(lz4.block.compress, blocks)
    file.notes[name] = values.dtype.str, len(values)
    file.add(**Ragged.of(packed).named(name))


class Packed:
    def __init__(self, file: ArrayFile, name: str) -> None:
        self._file, self._name = file, name
        dtype, self._length = file.notes[name]
        self._dtype = np.dtype(dtype)
        self._blocks, self._offsets = file.unverified(name).data, file[f"{name}_offsets"].data

    def whole(self) -> Array:
        return self.part(0, self._length)

    def part(self, start: int, end: int) -> Array:
        width = self._dtype.itemsize
        per_block = _BLOCK // width
        bounds = self._offsets[start // per_block : -(-end // per_block) + 1]
        self._file.verify(self._name, bounds[0], bounds[-1])
        blocks = [lz4.block.decompress(self._blocks[at:to]) for at, to in pairwise(bounds)]
        values = np.frombuffer(b"".join(blocks), np.uint8)
        if width > 1:
            steps = np.empty((len(blocks), per_block, width), np.uint8)
            for byte in range(width):
                steps[:, :, byte] = values.reshape(-1, width, per_block)[:, byte]
            values = steps.view(self._dtype).cumsum(1, self._dtype).ravel()
        return values[start % per_block :][: end - start]
