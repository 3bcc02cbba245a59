"""JSON Lines: an object for each document."""

import gzip
import json
import time
import zlib
from collections.abc import Iterator
from functools import lru_cache
from pathlib import Path
from typing import Any, TextIO

import msgspec

from crawler.importing.entries import MAX_NAME, Entry, Fault, RecordArrival
from crawler.readers import ReadOptions
from crawler.readers.dates import as_date, parse_date
from crawler.readers.resolver import most_links
from pagestore.page import Kind, Link, Page
from pagestore.text import one_line
from pagestore.urls import normalise

_TEXTS = ("title", "text", "description", "keywords", "authors", "language")
_KNOWN = {"id", "url", "links", "date", "canonical", *_TEXTS}
_NOT_TAKEN = ("depth", "referrer", "anchor_text")
_CACHED_CHARACTERS = 400  # longer links stay out, which bounds the cache's memory


class BadRecord(ValueError):
    """The message gives the cause."""


def read_records(path: Path, options: ReadOptions, limit: int) -> Iterator[Entry]:
    number = 0
    opener: Any = gzip.open if path.suffix.lower() == ".gz" else open
    try:
        with opener(path, "rt", encoding="utf-8-sig", errors="surrogateescape") as file:
            for number, line in enumerate(_lines(file, limit), 1):
                place = f"{path}, line {number}"
                if line is None:
                    yield Fault(place, f"it is longer than DOWNLOAD_MAXSIZE ({limit})")
                elif number == 1 and "\0" in line:
                    yield Fault(str(path), "it is not UTF-8 text. Save it as UTF-8")
                    return
                elif number == 1 and line.lstrip().startswith("["):
                    yield Fault(str(path), "it is a JSON array. Give each object a line of its own")
                    return
                elif line := line.strip().removeprefix("\ufeff").removesuffix(","):
                    yield from _entries(line, options, place)
    except (OSError, EOFError, zlib.error) as error:
        yield Fault(f"{path}, line {number + 1}", f"the rest cannot be read: {error}")


def _lines(file: TextIO, limit: int) -> Iterator[str | None]:
    """None stands for a line that is too long, which is never held whole."""
    while line := file.readline(limit or -1):
        whole = not limit or len(line) < limit or line.endswith("\n")
        yield line if whole else None
        while not whole and line and not line.endswith("\n"):
            line = file.readline(limit)


def _entries(line: str, options: ReadOptions, place: str) -> Iterator[Entry]:
    try:
        arrival = record_arrival(line.encode(), time.time(), options, place)
    except UnicodeEncodeError:
        yield Fault(place, "it is not UTF-8 text. Save it as UTF-8")
    except RecursionError:
        yield Fault(place, "it is nested too deeply")
    except BadRecord as error:
        yield Fault(place, str(error))
    else:
        arrival.private = True
        yield arrival
        if (alias := arrival.fields.get("id")) and alias != arrival.row.url:
            # Other records may link to it by its id.
            yield Page(alias, arrival.time, Kind.REDIRECT, arrival.row.url, private=True)


def record_arrival(source: bytes, time: float, options: ReadOptions, place: str) -> RecordArrival:
    fields = _fields(source)
    identity, address = _name(fields.pop("id", None)), _name(fields.pop("url", None))
    url = (normalise(address) or address) if address else identity
    if not url:
        raise BadRecord("it has neither an `id` nor a `url`")
    if identity and address:
        fields["id"] = identity
    for name in _TEXTS:
        value = fields.get(name)
        if isinstance(value, list):
            value = (", " if name != "text" else "\n").join(map(_text, value))
        if isinstance(value, dict):
            value = _text(value)
        fields[name] = "" if value is None else str(value)
    stated, fields["date"] = fields.get("date"), _date(fields.get("date"))
    fields["links"] = _links(fields.get("links"), url, by_id=bool(identity))
    arrival = RecordArrival(url, time, options, place)
    arrival.fields, arrival.source, arrival.links = fields, source, fields["links"].copy()
    if stated and fields["date"] is None:
        arrival.remark = f"its date {repr(stated)[:60]} is left out. Write it as YYYY-MM-DD"
    return arrival


def _fields(source: bytes) -> dict[str, Any]:
    try:
        try:
            record = msgspec.json.decode(source)
        except msgspec.DecodeError:
            # Python and pandas write NaN for a missing value.
            record = json.loads(source, parse_constant=lambda _: None)
            record = json.loads(json.dumps(record, ensure_ascii=False).encode(errors="replace"))
    except json.JSONDecodeError as error:
        raise BadRecord(f"it is not JSON ({error.msg}, column {error.colno})") from None
    except (ValueError, RecursionError) as error:
        raise BadRecord(f"it is not JSON ({error})") from None
    if not isinstance(record, dict):
        raise BadRecord("it is not a JSON object")
    return {
        usual if (usual := name.strip().lstrip("_").lower()) in _KNOWN else name: value
        for name, value in record.items()
        if name not in _NOT_TAKEN
    }


def _name(value: Any) -> str:
    """An id or a URL."""
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    if value is None or type(value) is int:
        return "" if value is None else str(value)
    if not isinstance(value, str) or len(value) > MAX_NAME or not value.strip().isprintable():
        raise BadRecord(f"{repr(value)[:60]} is neither an id nor a URL")
    return value.strip()


def _text(value: Any) -> str:
    """An author is often an object, such as {"first": "Ada", "last": "Lovelace"}."""
    if isinstance(value, dict | list):
        return " ".join(map(_text, value.values() if isinstance(value, dict) else value))
    return "" if value is None else str(value)


def _date(value: Any) -> float | None:
    if value is None or value == "":
        return None
    if type(value) is float or (type(value) is int and not 1000 <= value <= 9999):
        if 19000101 <= value <= 21001231 and (day := parse_date(str(value))):
            return day
        in_milliseconds = 1e11 < abs(value) < 1e15  # as JavaScript gives them
        return as_date(value / 1000 if in_milliseconds else value)
    return parse_date(str(value))


def _links(entries: Any, url: str, by_id: bool) -> list[Link]:
    links, entries = [], entries if isinstance(entries, list) else [entries]
    if len(entries) > most_links(url):
        raise BadRecord(f"it has more than {most_links(url):,} links")
    target: Any
    for entry in entries:
        if isinstance(entry, dict):
            target, text = entry.get("url") or entry.get("id"), entry.get("text")
            flags = entry.get("flags")
        else:
            target, text, flags = [*entry, "", "", 0][:3] if type(entry) is list else (entry, "", 0)
        text, flags = text if type(text) is str else _text(text), flags if flags in (1, 2, 3) else 0
        short = type(target) is str and len(target) + len(text) < _CACHED_CHARACTERS
        if short and target.startswith(("http://", "https://")):
            links.append(_absolute_link(target, text, flags))
        elif name := _name(target):
            relative = not by_id or name.startswith(("/", "./", "../"))
            links.append(_link(name, text, flags, url if relative else None))
    return links


def _link(name: str, text: str, flags: int, base: str | None) -> Link:
    return Link(normalise(name, base) or normalise(name) or name, one_line(text), int(flags))


@lru_cache(maxsize=1 << 16)
def _absolute_link(url: str, text: str, flags: int) -> Link:
    """Most links are those of a menu, the same on many pages."""
    return _link(_name(url), text, flags, None)
