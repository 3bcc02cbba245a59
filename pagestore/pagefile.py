"""A segment's parsed pages, in the `.pages` file beside its WARC file.

    "firkin pages 1\\n"
    per record:  length u32 | checksum u32 | a Page as MessagePack
    once sealed: a record of length 0

Integers are little-endian; the checksum is the low half of the payload's XXH3. Until the seal is
durable, an empty NAME.open stands beside the file, whose first bad record is then simply its end.
With neither, the file has been cut short.
"""

from collections.abc import Iterator
from pathlib import Path
from struct import Struct

import msgspec
from xxhash import xxh3_64_intdigest

from pagestore.errors import DamagedError
from pagestore.page import Page

HEADER = b"firkin pages 1\n"

_FRAME = Struct("<II")
_PAGE_START = b"\xdc\x00"  # MessagePack for an array of 16 to 255 fields
_encode = msgspec.msgpack.Encoder().encode
_decode = msgspec.msgpack.Decoder(Page).decode


def _checksum(payload: bytes | memoryview) -> int:
    return xxh3_64_intdigest(payload) & 0xFFFFFFFF


SEAL = _FRAME.pack(0, _checksum(b""))


def encode_page(page: Page) -> bytes:
    payload = _encode(page)
    return _FRAME.pack(len(payload), _checksum(payload)) + payload


def open_mark(path: Path) -> Path:
    return path.with_suffix(".open")


def _payload(content: memoryview, at: int) -> memoryview | None:
    length, checksum = _FRAME.unpack_from(content, at)
    payload = content[at + _FRAME.size : at + _FRAME.size + length]
    return payload if 0 < length == len(payload) and _checksum(payload) == checksum else None


def scan_pages(path: Path) -> Iterator[tuple[int, Page]]:
    """Each whole record in order, with the offset at which it ends."""
    is_open = open_mark(path).exists()  # asked first, since a writer seals and then unmarks
    content = memoryview(path.read_bytes())
    sealed = content[-len(SEAL) :] == SEAL
    last = len(content) - len(SEAL) * sealed
    at = len(HEADER) if content[: len(HEADER)] == HEADER else 0
    while at and at + _FRAME.size <= last and (payload := _payload(content, at)):
        at += _FRAME.size + len(payload)
        yield at, _decode(payload)
    if (not at or at != last) if sealed else not is_open:
        how = "damaged" if sealed else "cut short or damaged"
        raise DamagedError(f"{path} is {how} at byte {at}. Run `firkin check --mend`.")


def salvage_pages(path: Path) -> Iterator[Page]:
    """The whole records of a damaged file, wherever they start."""
    content, at = path.read_bytes(), 0
    while (at := content.find(_PAGE_START, at + _FRAME.size) - _FRAME.size) >= 0:
        if payload := _payload(memoryview(content), at):
            at += _FRAME.size + len(payload)
            yield _decode(payload)
        else:
            at += 1


def read_pages(path: Path) -> list[Page]:
    return [page for _, page in scan_pages(path)]
