"""A segment's parsed pages, in the `.pages` file beside its WARC file.

    "firkin pages 1\\n"
    per record:  length u32 | checksum u32 | a Page as MessagePack
    once sealed: a record of length 0

Integers are little-endian; the checksum is the low half of the payload's XXH3. A file with no seal
is being written or was cut off by a crash, so its first bad record is simply its end.
"""

from collections.abc import Iterator
from pathlib import Path
from struct import Struct

import msgspec
from xxhash import xxh3_64_intdigest

from pagestore.errors import DamagedError
from pagestore.page import Page

HEADER = b"firkin pages 1\n"
# A segment is the indexer's unit of work and of memory, so writers start another past this size.
SEGMENT_BYTES = 16 << 20

_FRAME = Struct("<II")
_encode = msgspec.msgpack.Encoder().encode
_decode = msgspec.msgpack.Decoder(Page).decode


def _checksum(payload: bytes | memoryview) -> int:
    return xxh3_64_intdigest(payload) & 0xFFFFFFFF


SEAL = _FRAME.pack(0, _checksum(b""))


def encode_page(page: Page) -> bytes:
    payload = _encode(page)
    return _FRAME.pack(len(payload), _checksum(payload)) + payload


def scan_pages(path: Path) -> Iterator[tuple[int, Page]]:
    """Each whole record in order, with the offset at which it ends."""
    content = memoryview(path.read_bytes())
    sealed = content[-len(SEAL) :] == SEAL
    last = len(content) - len(SEAL) * sealed
    at = len(HEADER) if content[: len(HEADER)] == HEADER else 0
    while at and at + _FRAME.size <= last:
        length, checksum = _FRAME.unpack_from(content, at)
        payload = content[at + _FRAME.size : at + _FRAME.size + length]
        if not length or _checksum(payload) != checksum:
            break
        at += _FRAME.size + length
        yield at, _decode(payload)
    if sealed and at != last:
        raise DamagedError(f"{path} is damaged at byte {at}. Run `firkin check` to mend it.")


def read_pages(path: Path) -> list[Page]:
    return [page for _, page in scan_pages(path)]
