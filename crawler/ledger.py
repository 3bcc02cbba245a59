"""The data folder as one crawl holds it, and the order of writes that loses nothing."""

import asyncio
import sqlite3
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager
from importlib.util import find_spec
from pathlib import Path

from scrapy import Spider
from scrapy.settings import BaseSettings

from crawler.frontier import Frontier, SqliteFrontier
from crawler.team import Team
from pagestore.crawllog import Event, LogWriter
from pagestore.errors import DamagedError, FirkinError
from pagestore.folder import DataFolder
from pagestore.segment import Record, SegmentWriter, recover
from pagestore.warc import page_record


@contextmanager
def storage_errors(root: Path | str) -> Iterator[None]:
    try:
        yield
    except (OSError, sqlite3.Error) as error:
        if getattr(error, "sqlite_errorname", "").startswith("SQLITE_CORRUPT"):
            raise DamagedError(
                f"The frontier in {root} is damaged. Run `firkin check --mend`."
            ) from None
        cause = getattr(error, "strerror", None) or error
        raise FirkinError(
            f"Cannot write to {root}: {cause}. Put that right and run the same command: "
            "what was stored is kept."
        ) from None


def open_frontier(folder: DataFolder, settings: BaseSettings, to_crawl: bool = False) -> Frontier:
    """Wherever it is now. Only a crawl moves it to Redis."""
    moved = folder.shared_frontier.exists()
    if not settings["REDIS_URL"] and moved:
        raise FirkinError(
            f"The frontier of {folder.root} is in Redis. Set REDIS_URL, or delete "
            f"{folder.shared_frontier.name} there to go on without it: it holds no pages."
        )
    if not settings["REDIS_URL"] or not (moved or to_crawl):
        return SqliteFrontier(folder.frontier)
    if not all(map(find_spec, ("scrapy_redis", "msgpack"))):
        raise FirkinError("REDIS_URL needs scrapy-redis: pip install '/path/to/firkin[cluster]'")
    from crawler.cluster.opening import open_shared

    return open_shared(folder, settings)


class Ledger:
    """Opening takes the folder's crawl lock and mends whatever a crash left.

    With REDIS_URL, a `spider` shares the lock and the frontier with the other workers.
    """

    def __init__(
        self, root: str, settings: BaseSettings | None = None, spider: Spider | None = None
    ) -> None:
        settings = settings or BaseSettings()
        shared = bool(spider and settings["REDIS_URL"])
        self.team = Team()
        self._writers: Callable[[], set[str]] = set
        with storage_errors(root), ExitStack() as stack:
            self.folder = DataFolder.create(root)
            stack.enter_context(self.folder.lock("crawl", shared))
            self.frontier = open_frontier(self.folder, settings, shared)
            stack.callback(self.frontier.close)
            if spider and shared:
                self._join(spider, stack)
            if not self.team.met_others:
                self.recover()
            self._log = stack.enter_context(closing(LogWriter(self.folder, self.team.run)))
            self._segments = stack.enter_context(closing(SegmentWriter(self.folder)))
            if shared:
                self._segments.owner = lambda: self.team.name
            self._stack = stack.pop_all()

    def _join(self, spider: Spider, stack: ExitStack) -> None:
        from crawler.cluster.frontier import RedisFrontier
        from crawler.cluster.team import RedisTeam

        assert isinstance(self.frontier, RedisFrontier)
        self.team = team = RedisTeam(self.frontier, spider)
        self._writers = team.live_workers
        stack.callback(team.leave)

    def recover(self) -> None:
        recover(self.folder, self._writers)

    async def write(self, records: Sequence[Record], events: Sequence[Event]) -> None:
        """Sync off the event loop. The records' leases may be settled afterwards."""
        # Compressed here, since handing the GIL back and forth at each record costs as much.
        if archived := [(page, page_record(page, capture)) for page, capture in records]:
            await asyncio.to_thread(self._segments.append_archived, archived)
        self._log.append(events)

    def close(self) -> None:
        with storage_errors(self.folder.root):
            self._stack.close()
