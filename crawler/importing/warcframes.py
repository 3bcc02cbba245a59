"""Cutting a WARC file into records. The libraries stop at the first damage; this goes on."""

import re
from collections.abc import Iterator
from mmap import mmap
from typing import NamedTuple

from isal import isal_zlib

GZIP_MAGIC = b"\x1f\x8b\x08"

_START = re.compile(rb"WARC/[01]\.\d+\r?\n")
_BLANK_LINE = re.compile(rb"\r?\n\r?\n")
_CHUNK = 1 << 14  # which may inflate a thousandfold
_HEAD_BYTES = 1 << 16


class Frame(NamedTuple):
    offset: int  # in the file; of the gzip member, if there is one
    fields: dict[str, str]  # by lower-case name
    block: bytes = b""
    fault: str = ""


def frames(content: mmap | bytes, limit: int, zipped: bool = False) -> Iterator[Frame]:
    """Each record, or the fault that stands in its place. No block over `limit` is held.

    `zipped` is what to expect if the first bytes are damaged.
    """
    zipped = content[:3] == GZIP_MAGIC or (zipped and not _START.search(content[:64]))
    buffer, frame, wanted, lost = bytearray(), None, 0, False
    for at, piece in _inflated(content) if zipped else _chunks(content):
        if piece is None:
            yield Frame(at, frame.fields if frame else {}, fault="it is damaged or cut short")
            buffer, frame, lost = bytearray(), None, True
            continue
        buffer += piece
        while buffer:
            if frame is None:
                start = _START.search(buffer)
                junk = start.start() if start else max(0, len(buffer) - 16)
                offset = at if zipped else at + len(piece) - len(buffer)
                if buffer[:junk].strip() and not lost:
                    lost = True
                    yield Frame(offset, {}, fault="no WARC record starts here")
                del buffer[:junk]
                if not start or not (end := _BLANK_LINE.search(buffer, 0, _HEAD_BYTES)):
                    if len(buffer) < _HEAD_BYTES:
                        break
                    del buffer[0]
                    continue
                frame = Frame(offset if zipped else offset + junk, _fields(buffer[: end.start()]))
                del buffer[: end.end()]
                length = frame.fields.get("content-length", "")
                if lost := not (length.isdecimal() and len(length) < 19):
                    yield frame._replace(fault="it has no Content-Length")
                    frame = None
                    continue
                wanted = int(length)
                if 0 < limit < wanted:
                    frame = frame._replace(fault=f"it is larger than DOWNLOAD_MAXSIZE ({limit})")
            if len(buffer) < wanted:
                if frame.fault:
                    wanted -= len(buffer)
                    buffer.clear()
                break
            yield frame if frame.fault else frame._replace(block=bytes(buffer[:wanted]))
            del buffer[:wanted]
            frame = None
    if frame or (buffer.strip() and not lost):
        yield (frame or Frame(len(content), {}))._replace(fault="it is cut short")


def _fields(head: bytearray) -> dict[str, str]:
    lines = (line.partition(":") for line in head.decode(errors="replace").split("\n"))
    return {name.lower(): value.strip() for name, _, value in lines}


def _chunks(content: mmap | bytes) -> Iterator[tuple[int, bytes | None]]:
    for at in range(0, len(content), _CHUNK):
        yield at, content[at : at + _CHUNK]


def _inflated(content: mmap | bytes) -> Iterator[tuple[int, bytes | None]]:
    """Pieces with their member's offset. A bad member gives None, and the next is sought."""
    start = 0
    while start >= 0:
        inflater, at, held = isal_zlib.decompressobj(31), start, b""
        try:
            while not inflater.eof and (chunk := content[at : at + _CHUNK]):
                piece = inflater.decompress(chunk)
                at += len(chunk) - len(inflater.unused_data)
                if len(piece) < _CHUNK:  # a member's end waits until its checksum has passed
                    held += piece
                else:
                    yield start, held
                    held = piece
        except isal_zlib.error:  # type: ignore[misc]
            at = start
        whole = at > start and inflater.eof
        yield start, held if whole else None
        if whole and content[at : at + 3].strip(b"\0"):
            start = at  # even if its first bytes are damaged, so that it is reported
        else:
            start = content.find(GZIP_MAGIC, at if whole else start + 1)
