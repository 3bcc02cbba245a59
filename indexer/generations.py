"""Each build has a folder of its own, and the link `index/current` names the one that is live."""

import os
import shutil
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from pagestore.errors import FirkinError
from pagestore.folder import DataFolder, sync


def current_generation(folder: DataFolder) -> Path:
    try:
        return folder.indexes / (folder.indexes / "current").readlink()
    except FileNotFoundError:
        raise FirkinError(f"{folder.root} has no index yet. Run `firkin index`.") from None
    except OSError:
        # Not a link: the data folder was copied by a tool that follows them.
        return folder.indexes / "current"


@contextmanager
def new_generation(folder: DataFolder) -> Iterator[Path]:
    """An empty folder, published if the block ends well. The caller holds the index lock."""
    folder.indexes.mkdir(mode=0o700, exist_ok=True)
    _remove_unpublished(folder)
    path = folder.indexes / f"build-{time.time_ns()}"
    path.mkdir()
    try:
        yield path
        sync(path)
        link, current = path.with_name(f"{path.name}.link"), folder.indexes / "current"
        link.symlink_to(path.name)
        sync(folder.indexes)
        if current.is_dir() and not current.is_symlink():
            current.rename(folder.indexes / "build-copied")
        link.replace(current)
        sync(folder.indexes)
    finally:
        _remove_unpublished(folder)


def _remove_unpublished(folder: DataFolder) -> None:
    """A searcher that has the old files mapped keeps reading them until it moves on."""
    live = os.path.realpath(folder.indexes / "current")
    for path in folder.indexes.glob("build-*"):
        if path.is_symlink():
            path.unlink()
        elif os.path.realpath(path) != live:
            shutil.rmtree(path, ignore_errors=True)
