"""Named arrays in one immutable, checksummed, memory-mapped file.

    the arrays, each starting at a multiple of 64
    contents, as MessagePack: kind, version, [dtype, offset, bytes] by name, notes, checksums
    length of the contents u64 | their XXH3 u64 | "FIRKINAF"

There is a checksum for each 256 KiB, tested when that part is first read, so a large file opens at
once. Kernels test no bounds: give them only what came from `file[name]` or passed `verify`.
"""

import mmap
import os
from pathlib import Path
from struct import Struct as Layout
from types import TracebackType
from typing import Any

import numpy as np
from msgspec import Struct, msgpack
from xxhash import xxh3_64, xxh3_64_intdigest

from indexer.kernels import Array
from pagestore.errors import DamagedError, VersionError

VERSION = 2
_CHUNK = 1 << 18
# Linux caches a large write in large pages. They are quicker for a searcher to map, but a virtual
# machine often has to get them from its host first, which takes several times as long as the write.
_SMALL_WRITE = 1 << 15
_MAGIC = b"FIRKINAF"
_FOOTER = Layout("<QQ8s")


class _Contents(Struct):
    kind: str
    version: int
    arrays: dict[str, tuple[Any, int, int]]
    notes: dict[str, Any]
    checksums: bytes


class ArrayWriter:
    """The file appears under its name only when the `with` block ends well."""

    def __init__(self, path: Path, durable: bool = False) -> None:
        self.notes: dict[str, Any] = {}
        self._path, self._durable = path, durable
        self._partial = path.with_name(f"{path.name}.{os.urandom(4).hex()}.partial")
        self._file = self._partial.open("wb")
        self._arrays: dict[str, tuple[Any, int, int]] = {}
        self._size = 0
        self._chunk, self._checksums = xxh3_64(), list[int]()

    def add(self, **arrays: Array) -> None:
        """Append arrays. The name given last may be given again, to extend its array."""
        for name, array in arrays.items():
            if name not in self._arrays:
                self._write(memoryview(bytes(-self._size % 64)))
                dtype = array.dtype.descr if array.dtype.names else array.dtype.str
                self._arrays[name] = (dtype, self._size, 0)
            dtype, offset, size = self._arrays[name]
            self._arrays[name] = (dtype, offset, size + array.nbytes)
            self._write(np.ascontiguousarray(array).reshape(-1).view(np.uint8).data)

    def _write(self, content: memoryview) -> None:
        step = len(content) + 1 if self._durable else _SMALL_WRITE
        for at in range(0, len(content), step):
            self._file.write(content[at : at + step])
        while content:
            piece = content[: _CHUNK - self._size % _CHUNK]
            self._chunk.update(piece)
            self._size += len(piece)
            content = content[len(piece) :]
            if self._size % _CHUNK == 0:
                self._checksums.append(self._chunk.intdigest())
                self._chunk.reset()

    def __enter__(self) -> "ArrayWriter":
        return self

    def __exit__(
        self, kind: type[BaseException] | None, error: object, trace: TracebackType | None
    ) -> None:
        try:
            with self._file:
                if kind is None:
                    self._finish()
            if kind is None:
                self._partial.replace(self._path)
        finally:
            self._partial.unlink(missing_ok=True)

    def _finish(self) -> None:
        checksums = np.array([*self._checksums, self._chunk.intdigest()], "<u8").tobytes()
        contents = msgpack.encode(
            _Contents(self._path.suffix, VERSION, self._arrays, self.notes, checksums)
        )
        self._file.write(
            contents + _FOOTER.pack(len(contents), xxh3_64_intdigest(contents), _MAGIC)
        )
        self.flush()

    def flush(self) -> None:
        """Done now and then, it leaves less to wait for at the end."""
        self._file.flush()
        if self._durable:
            os.fsync(self._file.fileno())


class ArrayFile:
    def __init__(self, path: Path, trusted: bool = False) -> None:
        """A `trusted` file is one that this same build has written or verified."""
        self.path = path
        with path.open("rb") as file:
            if os.fstat(file.fileno()).st_size < _FOOTER.size:
                raise self._damaged("is cut short")
            self._map = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
        mapped = memoryview(self._map)
        length, checksum, magic = _FOOTER.unpack(mapped[-_FOOTER.size :])
        self._body = mapped[: max(0, len(mapped) - _FOOTER.size - length)]
        encoded = mapped[len(self._body) : -_FOOTER.size]
        if magic != _MAGIC or xxh3_64_intdigest(encoded) != checksum:
            raise self._damaged("is cut short or damaged")
        contents = msgpack.decode(encoded, type=_Contents)
        if contents.version != VERSION:
            age = "a newer" if contents.version > VERSION else "an older"
            raise VersionError(f"{path} is from {age} Firkin. Run `firkin index` to rebuild it.")
        if contents.kind != path.suffix:
            raise self._damaged(f"holds a {contents.kind} file")
        self.notes = contents.notes
        self._arrays = contents.arrays
        self._checksums = np.frombuffer(contents.checksums, "<u8")
        self._verified = bytearray([trusted]) * len(self._checksums)

    def is_resized(self) -> bool:
        """Since it was opened. Reading past the end of a mapped file would kill the process."""
        return self._map.size() != len(self._map)

    def __getitem__(self, name: str) -> Array:
        return self.part(name, 0, None)

    def part(self, name: str, start: int, end: int | None) -> Array:
        whole = self.unverified(name)
        part = whole[start:end]
        self.verify(name, start * whole.itemsize, start * whole.itemsize + part.nbytes)
        return part

    def unverified(self, name: str) -> Array:
        dtype, offset, size = self._arrays[name]
        layout = dtype if isinstance(dtype, str) else [tuple(column) for column in dtype]
        return np.frombuffer(self._body[offset : offset + size], np.dtype(layout))

    def verify(self, name: str, start: int, end: int) -> None:
        """Test a range of an array's bytes."""
        offset = self._arrays[name][1]
        self._verify((offset + start) // _CHUNK, (offset + end) // _CHUNK + 1)

    def verify_all(self) -> None:
        self._verify(0, len(self._verified))

    def _verify(self, chunk: int, end: int) -> None:
        while (chunk := self._verified.find(0, chunk, end)) >= 0:
            content = self._body[chunk * _CHUNK : (chunk + 1) * _CHUNK]
            if xxh3_64_intdigest(content) != self._checksums[chunk]:
                raise self._damaged(f"fails its checksum after byte {chunk * _CHUNK}")
            self._verified[chunk] = 1

    def _damaged(self, how: str) -> DamagedError:
        return DamagedError(f"{self.path} {how}. Run `firkin index` to rebuild it.")
