"""Writing WARC 1.1 records, each a gzip member of its own.

Every Page has one record. What a rebuild needs and HTTP does not say is in extension fields:

    Firkin-Kind      content, redirect, removed or disallowed
    Firkin-Depth     links from a seed
    Firkin-Target    where a redirect leads, whether by HTTP or by a refresh
    Firkin-Private   "true" if fetched with credentials
    Firkin-Robots    nosnippet or noarchive, which an item stored as JSON does not say itself
    Firkin-Referrer, Firkin-Anchor-Text    the link by which the page was found
    Firkin-First-Seen, Firkin-Changed, Firkin-Changes    the Page's fields of those names
"""

import os
from base64 import b32encode
from collections.abc import Iterable
from datetime import UTC, datetime
from hashlib import sha1
from http.client import responses
from typing import NamedTuple
from uuid import UUID

from isal import isal_zlib

from pagestore.page import Kind, Page

_GZIP = 31
_SECRET_HEADERS = {b"set-cookie", b"set-cookie2", b"cookie", b"authentication-info"}
_SECRET_ENDINGS = (b"authorization", b"token", b"api-key")
# Bodies are stored decoded, so these would be untrue.
_FRAMING_HEADERS = {b"content-length", b"content-encoding", b"transfer-encoding"}
_LEFT_OUT = _SECRET_HEADERS | _FRAMING_HEADERS


class Capture(NamedTuple):
    """What a Page was made from: an HTTP response or, with no status, an item as JSON."""

    body: bytes = b""
    status: int = 0
    headers: Iterable[tuple[bytes, bytes]] = ()
    referrer: str = ""
    anchor_text: str = ""


def warcinfo(filename: str, time: float) -> bytes:
    fields = {"WARC-Filename": filename, "Content-Type": "application/warc-fields"}
    return _record("warcinfo", time, fields, b"software: Firkin\r\nformat: WARC/1.1\r\n")


def page_record(page: Page, capture: Capture) -> bytes:
    fields = {
        "WARC-Target-URI": page.url,
        "Firkin-Kind": page.kind.name.lower(),
        "Firkin-Depth": str(page.depth),
        "Firkin-Target": page.target if page.kind is Kind.REDIRECT else "",
        "Firkin-Private": "true" if page.private else "",
        "Firkin-Robots": ("nosnippet " * page.nosnippet + "noarchive" * page.noarchive).strip(),
        "Firkin-Referrer": capture.referrer,
        "Firkin-Anchor-Text": capture.anchor_text,
        "Firkin-First-Seen": str(page.first_seen or ""),
        "Firkin-Changed": str(page.changed or ""),
        "Firkin-Changes": str(page.changes or ""),
    }
    if capture.status:
        digest = b32encode(sha1(capture.body, usedforsecurity=False).digest()).decode()
        fields["WARC-Payload-Digest"] = f"sha1:{digest}"
        fields["Content-Type"] = "application/http; msgtype=response"
        return _record("response", page.time, fields, _http_head(capture) + capture.body)
    if capture.body:
        fields["Content-Type"] = "application/json"
        return _record("resource", page.time, fields, capture.body)
    return _record("metadata", page.time, fields, b"")


def _http_head(capture: Capture) -> bytes:
    lines = [f"HTTP/1.1 {capture.status} {responses.get(capture.status, 'Unknown')}".encode()]
    for name, value in capture.headers:
        if (lower := name.lower()) not in _LEFT_OUT and not lower.endswith(_SECRET_ENDINGS):
            lines.append(b"%b: %b" % (name, value))
    lines.append(b"Content-Length: %d\r\n\r\n" % len(capture.body))
    return b"\r\n".join(lines)


def _record(kind: str, time: float, fields: dict[str, str], block: bytes) -> bytes:
    date = datetime.fromtimestamp(time, UTC).isoformat(timespec="microseconds")[:-6]
    head = (
        f"WARC/1.1\r\nWARC-Type: {kind}\r\nWARC-Date: {date}Z\r\n"
        f"WARC-Record-ID: <urn:uuid:{UUID(bytes=os.urandom(16), version=4)}>\r\n"
        + "".join([f"{name}: {value}\r\n" for name, value in fields.items() if value])
        + f"Content-Length: {len(block)}\r\n\r\n"
    )
    return isal_zlib.compress(b"".join((head.encode(), block, b"\r\n\r\n")), 1, _GZIP)


def whole_length(members: bytes) -> int:
    """How many of these bytes are complete records."""
    view, end, at = memoryview(members), 0, 0
    reader = isal_zlib.decompressobj(_GZIP)
    while piece := view[at : at + (1 << 16)]:
        try:
            reader.decompress(piece)
        except isal_zlib.error:  # type: ignore[misc]
            break
        at += len(piece) - len(reader.unused_data)
        if reader.eof:
            end, reader = at, isal_zlib.decompressobj(_GZIP)
    return end
