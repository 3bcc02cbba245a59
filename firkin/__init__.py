"""Firkin turns a URL into a search engine.

results = firkin.open("data").search("hang gliding")
"""

import os
from typing import TYPE_CHECKING

from pagestore.errors import FirkinError

if TYPE_CHECKING:
    from searcher.engine import Searcher

__all__ = ["FirkinError", "open"]


def open(path: str | os.PathLike[str] = "data") -> "Searcher":
    """A searcher for a data folder. Threads may share it, and it follows each new index."""
    from pagestore.folder import DataFolder

    folder = DataFolder.open(path)

    from searcher.engine import Searcher

    return Searcher(folder)
