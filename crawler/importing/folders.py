"""Files on disk, under their file: URLs."""

import os
import stat
import time
from collections.abc import Iterator
from pathlib import Path
from urllib.parse import unquote_to_bytes

from scrapy.http import Headers

from crawler.failures import describe
from crawler.importing.entries import Arrival, Entry, Fault, Skip
from crawler.readers import ReadOptions, type_by_name
from pagestore.current import current_pages
from pagestore.folder import DataFolder
from pagestore.page import Kind, Page


def read_folder(root: Path, options: ReadOptions, limit: int) -> Iterator[Entry]:
    """Everything below `root` but dotfiles, Firkin's data folders, and links that leave it."""
    waiting = [root]
    while waiting:
        folder = waiting.pop()
        try:
            paths = sorted(path for path in folder.iterdir() if not _is_hidden(path.name))
        except OSError as error:
            yield Fault(str(folder), describe(error))
            continue
        for path in paths:
            if path.is_symlink():
                yield from _alias(path, root)
            elif not path.is_dir():
                yield from read_file(path, options, limit)
            elif not is_data_folder(path):
                waiting.append(path)
        if (index := folder / "index.html") in paths:
            yield _redirect(f"{folder.as_uri()}/", index)


def deleted_files(root: Path, data: DataFolder) -> list[Page]:
    """A removal for each file that an earlier import found below `root` and that is gone."""
    removals = []
    for page in current_pages(data, f"{root.as_uri()}/"):
        try:
            os.lstat(unquote_to_bytes(page.url.removeprefix("file://")))
        except (FileNotFoundError, NotADirectoryError):
            if page.kind is not Kind.REMOVED:
                removals.append(Page(page.url, time.time(), Kind.REMOVED))
        except OSError:  # It may still be there.
            continue
    return removals


def is_data_folder(path: Path) -> bool:
    return os.path.isfile(path / "FORMAT") and os.path.isdir(path / "repository")  # noqa: PTH112, PTH113


def _is_hidden(name: str) -> bool:
    return name.startswith((".", "~$"))  # the second is the lock file of an open Office document


def _alias(link: Path, root: Path) -> Iterator[Page]:
    """What a link leads to inside the folder is read under its own name, and so only once."""
    target = Path(os.path.realpath(link))
    if target.is_relative_to(root):
        yield _redirect(link.as_uri(), target)


def _redirect(url: str, target: Path) -> Page:
    return Page(url, time.time(), Kind.REDIRECT, target.as_uri(), private=True)


def read_file(path: Path, options: ReadOptions, limit: int) -> Iterator[Entry]:
    if not (kind := type_by_name(path.name)):
        yield Skip(path.as_uri(), path.suffix.lower())
        return
    try:
        status = path.stat()
        if not stat.S_ISREG(status.st_mode):  # a pipe would block for ever
            return
        if 0 < limit < status.st_size:
            yield Fault(str(path), f"it is larger than DOWNLOAD_MAXSIZE ({limit} bytes)")
            return
        body = path.read_bytes()
    except OSError as error:
        yield Fault(str(path), describe(error))
        return
    arrival = Arrival(path.as_uri(), time.time(), options, str(path))
    arrival.private = True
    arrival.receive(body, Headers({"Content-Type": kind}))
    yield arrival
