"""Searching as programs see it."""

import os
import time
from collections.abc import Callable
from typing import TypeVar

from indexer.generations import current_generation
from indexer.index import Index
from indexer.kernels import first_compile
from pagestore.errors import DamagedError
from pagestore.folder import DataFolder
from searcher.cached import CachedPage
from searcher.results import Results
from searcher.snapshot import Order, Snapshot

_T = TypeVar("_T")
_LOOK_EVERY = 0.001  # seconds, at the sizes of the files


class Searcher:
    """Answers from the latest index of a data folder. Threads may share one."""

    def __init__(self, folder: DataFolder) -> None:
        self.folder = folder
        self._link = str(folder.indexes / "current")
        self._live, self._next_look = self._open(), 0.0
        with first_compile(__name__, "the searcher") as needed:
            if needed:
                self.using(Snapshot.compile_kernels)

    def search(
        self,
        query: str,
        limit: int = 10,
        offset: int = 0,
        snippets: bool = True,
        explain: bool = False,
        sort: Order = "relevance",
        facets: bool = False,
        suggest: bool = False,
    ) -> Results:
        """Raises QueryError if the query is empty or past a limit."""
        return self.using(
            lambda live: live.search(query, limit, offset, snippets, explain, sort, facets, suggest)
        )

    def complete(self, typed: str, limit: int = 8) -> list[str]:
        """Queries that begin as `typed` does, or names that hold it."""
        return self.using(lambda live: live.complete(typed, limit))

    def cached(self, url: str, query: str = "") -> CachedPage | None:
        """A page's stored text with the query's words marked, if it may be shown."""
        return self.using(lambda live: live.cached(url, query))

    @property
    def pages(self) -> int:
        return len(self.snapshot().index)

    @property
    def private(self) -> bool:
        """Whether any page was fetched with credentials or read from disk."""
        return self.snapshot().index.private

    def snapshot(self) -> Snapshot:
        """The index that is live now. It does not change when another is published."""
        live, resized = self._live, False
        if (now := time.monotonic()) > self._next_look:
            resized = live[1].index.is_resized()
            self._next_look = now + _LOOK_EVERY * (not resized)
        if resized or self._target() != live[0]:
            self._live = live = self._open()
        return live[1]

    def using(self, work: Callable[[Snapshot], _T]) -> _T:
        """Run `work` on the live index, and again if a new one replaces it midway."""
        while True:
            snapshot = self.snapshot()
            try:
                return work(snapshot)
            except FileNotFoundError as error:
                if self.snapshot() is snapshot:
                    raise _missing(error) from None

    def _target(self) -> str:
        try:
            return os.readlink(self._link)  # noqa: PTH115 (pathlib would slow every query)
        except OSError:
            return ""

    def _open(self) -> tuple[str, Snapshot]:
        while True:
            target = self._target()
            try:
                return target, Snapshot(Index(current_generation(self.folder)))
            except FileNotFoundError as error:
                if self._target() == target:
                    raise _missing(error) from None


def _missing(error: FileNotFoundError) -> DamagedError:
    return DamagedError(f"{error.filename} is missing. Run `firkin index` to rebuild it.")
