"""Many short sequences in one flat array: texts, links per page, sections per page."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from indexer.arrayfile import ArrayFile
from indexer.intrinsics import bytes_between, load_word, prefetch, store_word, trailing_zeros
from indexer.kernels import Array, as_index, inline, kernel

NEWLINE = 10


@dataclass(frozen=True)
class Ragged:
    """Row `i` is `values[offsets[i]:offsets[i + 1]]`, and `offsets` starts at 0."""

    values: Array
    offsets: Array

    @classmethod
    def of(cls, rows: Sequence[bytes]) -> "Ragged":
        lengths = np.fromiter(map(len, rows), np.int64, len(rows))
        return cls(np.frombuffer(b"".join(rows), np.uint8), offsets_of(lengths))

    @classmethod
    def of_lines(cls, text: bytes | Array) -> "Ragged":
        """A row for each line, with the line feed that ends it."""
        values = np.frombuffer(text, np.uint8)
        offsets = np.zeros(np.count_nonzero(values == NEWLINE) + 1, np.int64)
        _find_lines(frozen(values), offsets)
        return cls(values, offsets)

    @classmethod
    def join(cls, parts: Iterable["Ragged"]) -> "Ragged":
        values, lengths = zip(*((part.values, part.lengths) for part in parts), strict=True)
        return cls(np.concatenate(values), offsets_of(np.concatenate(lengths)))

    @classmethod
    def read(cls, file: ArrayFile, name: str, start: int = 0, end: int | None = None) -> "Ragged":
        """Rows `start` to `end` of what `named` gave a writer."""
        offsets = file.part(f"{name}_offsets", start, None if end is None else end + 1)
        first, last = int(offsets[0]), int(offsets[-1])
        return cls(file.part(name, first, last), offsets.astype(np.int64) - first)

    def named(self, name: str) -> dict[str, Array]:
        return {name: self.values, f"{name}_offsets": narrowed(self.offsets)}

    def __len__(self) -> int:
        return len(self.offsets) - 1

    def __getitem__(self, row: int) -> Array:
        return self.values[self.offsets[row] : self.offsets[row + 1]]

    @property
    def lengths(self) -> Array:
        return np.diff(self.offsets)

    def owners(self) -> Array:
        """The row of each value."""
        return np.repeat(np.arange(len(self), dtype=np.int32), self.lengths)

    def take(self, rows: Array) -> "Ragged":
        return gather(self.values, self.offsets[rows], self.offsets[rows + 1])

    def keep(self, wanted: Array) -> "Ragged":
        """The same rows, with those not `wanted` emptied."""
        starts = self.offsets[:-1]
        return gather(self.values, starts, np.where(wanted, self.offsets[1:], starts))


@kernel
def _find_lines(text: Array, offsets: Array) -> None:
    count, whole = 1, len(text) & -64
    for at in range(0, whole, 64):
        feeds = bytes_between(text, at, NEWLINE, NEWLINE)
        while feeds:
            offsets[as_index(count)] = at + trailing_zeros(feeds) + 1
            feeds, count = feeds & feeds - 1, count + 1
    for at in range(whole, len(text)):
        if text[at] == NEWLINE:
            offsets[count], count = at + 1, count + 1


def offsets_of(lengths: Array) -> Array:
    offsets = np.zeros(len(lengths) + 1, np.int64)
    np.cumsum(lengths, out=offsets[1:])
    return offsets


def narrowed(offsets: Array) -> Array:
    return offsets.astype(np.uint32 if offsets[-1] < 1 << 32 else np.int64)


def frozen(array: Array) -> Array:
    """A read-only view, so that a kernel is compiled once for mapped and fresh arrays alike."""
    view = np.ascontiguousarray(array).view()
    view.flags.writeable = False
    return view


def gather(values: Array, starts: Array, ends: Array) -> Ragged:
    """The given ranges of `values`, as rows."""
    offsets = offsets_of(ends - starts)
    taken = np.empty(offsets[-1], values.dtype)
    size = values.itemsize
    sources = starts.astype(np.int64) * size
    _gather(frozen(values).view(np.uint8), sources, offsets * size, taken.view(np.uint8))
    return Ragged(taken, offsets)


@kernel
def _gather(values: Array, starts: Array, offsets: Array, taken: Array) -> None:
    for row in range(len(starts)):
        prefetch(values, starts[min(row + 16, len(starts) - 1)])
        copy_over(values, starts[row], taken, offsets[row], offsets[row + 1] - offsets[row])


@inline
def copy_over(source: Array, start: int, target: Array, at: int, count: int) -> int:
    """Copy bytes, and perhaps spoil the 16 after them, so that short ranges need no loop."""
    if count > 16 or start + 16 > len(source) or at + 16 > len(target):
        return copy(source, start, target, at, count)
    store_word(target, at, load_word(source, start))
    store_word(target, at + 8, load_word(source, start + 8))
    return at + count


@inline
def copy(source: Array, start: int, target: Array, at: int, count: int) -> int:
    for i in range(count):
        target[as_index(at + i)] = source[as_index(start + i)]
    return at + count
