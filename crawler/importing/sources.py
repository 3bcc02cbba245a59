"""Which reader takes each path that the user names."""

import gzip
import zlib
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path

from crawler.importing.archives import read_archive
from crawler.importing.entries import Entry
from crawler.importing.folders import is_data_folder, read_file, read_folder
from crawler.importing.records import read_records
from crawler.importing.warcframes import GZIP_MAGIC
from crawler.readers import ReadOptions, type_by_name
from pagestore.errors import FirkinError

Source = tuple[Callable[[Path, ReadOptions, int], Iterator[Entry]], Path]


def sources(names: list[str], data: Path) -> list[Source]:
    """Refuses the whole list if any path is wrong, before anything is written."""
    found: list[Source] = []
    for name in names:
        if not name or not (path := Path(name)).exists():
            remedy = "Fetch a site with `firkin crawl`." if "://" in name else "Check the path."
            raise FirkinError(f"There is no file or folder {name!r}. {remedy}")
        if not (path.is_file() or path.is_dir()):  # a pipe, which can be read only once
            found.append((read_records, path))
            continue
        path = path.resolve()
        if path.is_relative_to(data / "repository") or (path == data and is_data_folder(path)):
            raise FirkinError(f"{name} is already in {data}. Name another folder with --data.")
        if not path.is_dir():
            found.append(_file(path))
            continue
        folder = path / "repository" if is_data_folder(path) else path
        archives = sorted(p for p in folder.iterdir() if p.name.endswith((".warc", ".warc.gz")))
        found += [(read_archive, p) for p in archives if _is_plain_file(p)]
        if not is_data_folder(path) and not is_data_folder(path.parent):
            found.append((read_folder, path))
    return found


def _is_plain_file(path: Path) -> bool:
    hidden = path.name.startswith(".") or path.is_symlink()
    return not hidden and path.is_file() and path.stat().st_size > 0


def _file(path: Path) -> Source:
    with path.open("rb") as file:
        start = file.read(64)
    if not start:
        raise FirkinError(f"{path} is empty.")
    if start.startswith(GZIP_MAGIC):
        with suppress(OSError, EOFError, zlib.error), gzip.open(path) as unzipped:
            start = unzipped.read(64)
    name = path.name.lower().removesuffix(".gz")
    if start.startswith(b"WARC/") or name.endswith(".warc"):
        return read_archive, path
    opening = start.removeprefix(b"\xef\xbb\xbf").lstrip()
    if name.endswith((".jsonl", ".ndjson", ".json")) or opening.startswith(b'{"'):
        return read_records, path
    if type_by_name(path.name):
        return read_file, path
    raise FirkinError(
        f"{path} is not WARC, JSON Lines, HTML, PDF, DOCX, XLSX, Markdown or plain text."
    )
