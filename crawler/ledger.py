"""The data folder as one crawl holds it, and the order of writes that loses nothing."""

import asyncio
import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path

from crawler.frontier import Frontier, SqliteFrontier
from pagestore.crawllog import Event, LogWriter
from pagestore.errors import FirkinError
from pagestore.folder import DataFolder
from pagestore.segment import Record, SegmentWriter, recover


@contextmanager
def storage_errors(root: Path | str) -> Iterator[None]:
    try:
        yield
    except (OSError, sqlite3.Error) as error:
        cause = getattr(error, "strerror", None) or error
        raise FirkinError(
            f"Cannot write to {root}: {cause}. Put that right and run the same command: "
            "the crawl goes on from where it stopped."
        ) from None


class Ledger:
    """Opening takes the folder's crawl lock and mends whatever a crash left."""

    def __init__(self, root: str) -> None:
        with storage_errors(root), ExitStack() as stack:
            self.folder = DataFolder.create(root)
            stack.enter_context(self.folder.lock("crawl"))
            recover(self.folder)
            self.frontier: Frontier = SqliteFrontier(self.folder.frontier)
            stack.callback(self.frontier.close)
            self._log = stack.enter_context(closing(LogWriter(self.folder)))
            self._segments = stack.enter_context(closing(SegmentWriter(self.folder)))
            self._stack = stack.pop_all()

    async def write(self, records: Sequence[Record], events: Sequence[Event]) -> None:
        """Compress and sync off the event loop. The records' leases may be settled afterwards."""
        if records:
            await asyncio.to_thread(self._segments.append, records)
        self._log.append(events)

    def close(self) -> None:
        with storage_errors(self.folder.root):
            self._stack.close()
