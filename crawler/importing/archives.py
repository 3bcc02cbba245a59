"""WARC files: those of wget, Heritrix and Common Crawl, and Firkin's own."""

import mmap
from collections.abc import Container, Iterator
from io import BytesIO
from pathlib import Path

from scrapy.http import Headers, Response
from warcio.bufferedreaders import BufferedReader
from warcio.recordloader import ArcWarcRecord
from warcio.statusandheaders import StatusAndHeadersParser

from crawler.http import redirect_target
from crawler.importing.entries import Arrival, Entry, Fault
from crawler.importing.records import BadRecord, record_arrival
from crawler.importing.warcframes import Frame, frames
from crawler.readers import ReadOptions
from crawler.readers.dates import parse_date
from pagestore.page import Kind, Page
from pagestore.urls import normalise, origin

_GONE = (404, 410)
# warcio undoes Brotli too, but only where brotlicffi happens to be installed.
_LEFT_TO_SCRAPY = {"br", "zstd"}.difference(BufferedReader.get_supported_decompressors())
_HTTP = StatusAndHeadersParser([], verify=False)


def read_archive(
    path: Path, options: ReadOptions, limit: int, offsets: Container[int] | None = None
) -> Iterator[Entry]:
    """All records, or those that start at `offsets`."""
    logins: set[str] = set()  # origins to which the archive's maker gave credentials
    held: Entry | None = None  # for one record, since a request may follow its response
    with path.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as content:
        for frame in frames(content, limit, path.suffix == ".gz"):
            if offsets is not None and frame.offset not in offsets:
                continue
            if frame.fields.get("warc-type") == "request" and not frame.fault:
                if b"\nauthorization:" in frame.block.lower() and (url := _url(frame)):
                    logins.add(origin(url))
                continue
            yield from _released(held, logins)
            place = f"{path}, byte {frame.offset}"
            try:
                held = _entry(frame, options, place, limit)
            except BadRecord as error:
                url = frame.fields.get("warc-target-uri")
                held = Fault(f"{place} ({url})" if url else place, str(error))
    yield from _released(held, logins)


def _released(entry: Entry | None, logins: set[str]) -> Iterator[Entry]:
    if logins and isinstance(entry, Arrival) and entry.row.url.startswith(("http://", "https://")):
        entry.private |= origin(entry.row.url) in logins
    if entry is not None:
        yield entry


def _url(frame: Frame, field: str = "warc-target-uri") -> str | None:
    return normalise(frame.fields.get(field, "").strip("<>"))


def _entry(frame: Frame, options: ReadOptions, place: str, limit: int) -> Entry | None:
    if frame.fault:
        raise BadRecord(frame.fault)
    fields = frame.fields
    own, kind = "firkin-kind" in fields, fields.get("warc-type")
    url = fields.get("warc-target-uri") if own else _url(frame)
    if not url or (not own and url == f"{origin(url)}/robots.txt"):
        return None
    if (time := parse_date(fields.get("warc-date", ""))) is None:
        raise BadRecord("it has no WARC-Date")
    arrival = Arrival(url, time, options, place)
    if own:
        return _own(frame, arrival, options, limit)
    if kind == "response":
        return _fetched(arrival, *_http(frame.block, limit))
    if kind == "revisit":
        original = _url(frame, "warc-refers-to-target-uri")
        return Page(url, time, Kind.REDIRECT, original) if original not in (None, url) else None
    if kind in ("resource", "conversion"):
        declared = fields.get("content-type", "")
        if kind == "conversion":  # extracted text, which yields to the page that it came from
            arrival.time, declared = time - 1, f"{declared}; charset=utf-8"
        arrival.receive(frame.block, Headers({"Content-Type": declared} if declared else {}))
        return arrival
    return None


def _own(frame: Frame, arrival: Arrival, options: ReadOptions, limit: int) -> Entry | None:
    """The fields are those that pagestore.warc describes."""
    get, url, time = frame.fields.get, arrival.row.url, arrival.time
    try:
        kind, depth = Kind[get("firkin-kind", "").upper()], int(get("firkin-depth", 0))
        seen, changed = float(get("firkin-first-seen", 0)), float(get("firkin-changed", 0))
        changes = int(get("firkin-changes", 0))
    except (KeyError, ValueError):
        raise BadRecord("its Firkin fields are not those of this version") from None
    private = get("firkin-private") == "true"
    if kind is not Kind.CONTENT:
        return Page(url, time, kind, get("firkin-target", ""), depth=depth, private=private)
    if get("warc-type") == "response":
        arrival.receive(*_http(frame.block, limit))
    elif get("warc-type") == "resource":
        arrival = record_arrival(frame.block, time, options, arrival.place)
        arrival.directives = frozenset(get("firkin-robots", "").split())
    else:
        raise BadRecord("the original of this page was lost")
    row = arrival.row
    row.depth, arrival.private, arrival.history = depth, private, (seen, changed, changes)
    row.referrer, row.anchor_text = get("firkin-referrer", ""), get("firkin-anchor-text", "")
    return arrival


def _fetched(arrival: Arrival, body: bytes, headers: Headers, status: int) -> Entry | None:
    url = arrival.row.url
    if status in (200, 203):
        arrival.receive(body, headers, status)
        return arrival
    if status in _GONE:
        return Page(url, arrival.time, Kind.REMOVED)
    target = redirect_target(Response(url, status, headers))
    return Page(url, arrival.time, Kind.REDIRECT, target) if target and target != url else None


def _http(block: bytes, limit: int) -> tuple[bytes, Headers, int]:
    """The body, out of its chunks and its gzip, with the headers and the status."""
    stream = BytesIO(block)
    try:
        head = _HTTP.parse(stream)
        status = int(head.get_statuscode())
    except (EOFError, ValueError):
        raise BadRecord("it holds no HTTP response") from None
    record = ArcWarcRecord("warc", "response", None, stream, head, None, len(block))
    body = record.content_stream().read(limit + 1 if limit else None)
    if 0 < limit < len(body):
        raise BadRecord(f"it unpacks to more than DOWNLOAD_MAXSIZE ({limit})")
    headers = Headers()
    for name, value in head.headers:
        headers.appendlist(name, value)
    if head.get_header("content-encoding", "").lower() not in _LEFT_TO_SCRAPY:
        headers.pop("Content-Encoding", None)
    return body, headers, status
