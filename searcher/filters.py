"""The documents that pass `site:`, `lang:` and the other filters, as masks over docIDs."""

import re
from datetime import UTC, datetime
from pathlib import PurePosixPath

import numpy as np

from indexer.index import Index
from indexer.integers import byte_at
from indexer.kernels import Array, as_int, kernel
from indexer.labels import label_key
from pagestore.text import unmarked
from pagestore.urls import authority, normalise
from searcher.query import Filter

_DATE = re.compile(r"(\d{4})(?:[-/.](\d\d?)(?:[-/.](\d\d?))?)?", re.ASCII)
_PORT = re.compile(r":\d+$")
_OFFICE = "application/vnd.openxmlformats-officedocument."
_FILE_TYPES = {
    "application/xhtml+xml": "html",
    "text/markdown": "md",
    "text/x-markdown": "md",
    "text/plain": "txt",
    f"{_OFFICE}wordprocessingml.document": "docx",
    f"{_OFFICE}spreadsheetml.sheet": "xlsx",
}
_OTHER_NAMES = {"htm": "html", "xhtml": "html", "markdown": "md", "text": "txt"}
_SLASH = ord("/")


def file_type(media_type: str) -> str:
    """The name that `filetype:` takes."""
    return _FILE_TYPES.get(media_type) or PurePosixPath(media_type).name


def parse_date(text: str) -> float | None:
    """The start, in UTC, of a year, a month or a day."""
    if not (found := _DATE.fullmatch(text)):
        return None
    year, month, day = (int(number or 1) for number in found.groups())
    try:
        return datetime(year, month, day, tzinfo=UTC).timestamp()
    except ValueError:
        return None


def find_page(index: Index, address: str) -> int | None:
    """The document for an imported ID, or for a URL as a person types it."""
    address = unmarked(address)
    for url in (address, *(normalise(scheme + address) for scheme in ("", "https://", "http://"))):
        if url and (document := index.find(url)) is not None:
            return document
    return None


def mask_of(index: Index, documents: Array) -> Array:
    mask = np.zeros(len(index), np.bool_)
    mask[documents] = True
    return mask


def passing(index: Index, node: Filter) -> Array:
    value, rows = node.value.lower(), index.rows
    mask: Array
    match node.name:
        case "site":
            mask = on_site(index, node.value)
        case "lang":
            language = re.split(r"[-_]", value)[0]
            mask = _among(rows["language"], [name == language for name in index.languages])
        case "filetype":
            kind = _OTHER_NAMES.get(value := value.lstrip("."), value)
            mask = _among(rows["media_type"], [file_type(t) == kind for t in index.media_types])
        case "after":
            mask = rows["date"] >= parse_date(value)
        case "before":
            mask = rows["date"] < parse_date(value)
        case "link" | "copies":
            if (page := find_page(index, node.value)) is None:
                mask = np.zeros(len(index), np.bool_)
            elif node.name == "link":
                mask = mask_of(index, index.links_to(page))
            else:
                mask = rows["original"] == rows["original"][page]
        case _:
            mask = mask_of(index, index.labelled(label_key(node.name, node.value)))
    return mask


def _among(numbers: Array, chosen: list[bool]) -> Array:
    mask: Array = np.array(chosen, np.bool_)[numbers]
    return mask


def sites_of(host: str) -> set[str]:
    """The values of `site:` that take in a host: it and its parents, with and without its port."""
    names = {host, _PORT.sub("", host)}
    return {name.split(".", dots)[-1] for name in names for dots in range(name.count(".") + 1)}


def on_site(index: Index, site: str) -> Array:
    """A host with its subdomains, on any port unless one is given, and perhaps a path's start."""
    url = normalise(site if "://" in site else "http://" + site.lstrip("*.")) or ""
    host = authority(url)
    mask = _among(index.rows["host"], [host in h and host in sites_of(h) for h in index.hosts])
    if path := url.partition("://")[2].partition("/")[2]:
        _keep_path(index.names, index.name_offsets, np.frombuffer(path.encode(), np.uint8), mask)
    return mask


@kernel
def _keep_path(names: Array, offsets: Array, path: Array, mask: Array) -> None:
    for document in range(len(mask)):
        if mask[document]:
            at, end, slashes = as_int(offsets[document]), offsets[document + 1], 0
            while slashes < 3 and at < end:
                slashes += byte_at(names, at) == _SLASH
                at += 1
            for i in range(len(path)):
                if at + i >= end or byte_at(names, at + i) != path[i]:
                    mask[document] = False
                    break
