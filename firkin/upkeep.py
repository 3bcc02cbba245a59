"""What `firkin up` does: it runs `crawl`, `index` and `serve` as children, side by side.

They share nothing but the data folder, so none of them can slow or crash another but by its load.
"""

import signal
import sys
import time
from contextlib import suppress
from math import inf
from pathlib import Path

from firkin.child import Child
from firkin.config import Config
from firkin.terminal import say
from indexer.generations import current_generation
from pagestore.crawllog import Fate, read_run, runs
from pagestore.errors import FirkinError
from pagestore.folder import DataFolder

_TICK = 0.05
_FIRST_EARLY, _LEAST_PAUSE = 5.0, 5.0  # seconds
_PAUSE_PER_BUILD = 4  # so early builds take a fifth of the time at most


class Upkeep:
    def __init__(self, config: Config, urls: list[str], every: float | None) -> None:
        self._config, self._urls, self._every = config, urls, every
        self._children: list[Child] = []
        self._server: Child | None = None
        self._early: Child | None = None  # the indexer of early results
        self._indexed = 0  # the repository's size at the last build
        self._working = True

    def run(self) -> None:
        """Returns on Ctrl-C, unless that cuts a crawl or a build short."""
        signal.signal(signal.SIGTERM, signal.default_int_handler)
        try:
            self._rounds()
        except KeyboardInterrupt:
            if self._working:
                sys.exit(128 + signal.SIGINT)
        finally:
            for child in self._children:
                child.interrupt()
            with suppress(KeyboardInterrupt):  # a second one; the children end with this process
                for child in self._children:
                    child.close()

    def _rounds(self) -> None:
        first = True
        while True:
            began, self._working = time.monotonic(), True
            status = self._crawl()
            # Imported pages have no seeds, and a restart may find the site down.
            if status == 1 and first and not self._urls and self._size():
                say("Going on with the pages that are stored.")
                status = 0
            status = status or self._index()
            if status and (first or not self._every):
                sys.exit(status)
            first, self._working = False, False
            # It was given for what the owner saw, and not for whatever breaks later.
            self._config.command_line.pop("CONFIRM_REMOVALS", None)
            due = max(began + (self._every or inf), time.monotonic() + 1)
            if self._every:
                at = time.localtime(time.time() + due - time.monotonic())
                say(f"The next crawl starts at {time.strftime('%Y-%m-%d %H:%M:%S', at)}.")
            while time.monotonic() < due:
                self._tick()

    def _crawl(self) -> int:
        """The exit status, or 0 if there are pages to go on with."""
        earlier = runs(folder) if (folder := self._folder()) else []
        self._indexed = self._size()
        crawl = self._start(["crawl", *self._config.arguments(), "--", *self._urls])
        if (index := self._generation()) and _can_be_served(index):
            self._serve()
        due = inf
        while crawl.poll() is None:
            self._tick()
            if due == inf and self._size() != self._indexed:
                due = time.monotonic() + _FIRST_EARLY
            elif due <= (began := time.monotonic()) and self._size() != self._indexed:
                self._index_early()
                now = time.monotonic()
                due = now + max(_LEAST_PAUSE, _PAUSE_PER_BUILD * (now - began))
        if (status := self._status(crawl, "crawler")) == 1 and (folder := self._folder()):
            events = (e for path in runs(folder) if path not in earlier for e in read_run(path))
            if any(event.fate in (Fate.STORED, Fate.UNCHANGED) for event in events):
                say("Going on with the pages that were crawled.")
                return 0
        return status

    def _index_early(self) -> None:
        """In silence, beside the crawl's progress line. The last build will name any fault."""
        self._early, published = self._build(quiet=True)
        if published and self._server is None:
            say("Serving early results, from the pages stored so far.")
            self._serve()

    def _index(self) -> int:
        indexer, published = self._build(quiet=False)
        if published:
            self._serve()
        while indexer.poll() is None:
            self._tick()
        return self._status(indexer, "indexer")

    def _build(self, quiet: bool) -> tuple[Child, bool]:
        """Returns once an index is live, which may be long before the indexer is done with it."""
        if self._early:
            self._early.interrupt()
            self._early.close()
            self._children.remove(self._early)
            self._early = None
        self._indexed, before = self._size(), self._generation()
        indexer = self._start(["index", *self._config.arguments(for_index=True)], quiet)
        while indexer.poll() is None and self._generation() == before:
            self._tick()
        return indexer, self._generation() != before

    def _generation(self) -> Path | None:
        with suppress(FirkinError):
            return current_generation(DataFolder.open(self._config["DATA_DIR"]))
        return None

    def _serve(self) -> None:
        self._server = self._server or self._start(["serve", *self._config.arguments()])

    def _start(self, arguments: list[str], quiet: bool = False) -> Child:
        self._children.append(child := Child(arguments, quiet))
        return child

    def _tick(self) -> None:
        time.sleep(_TICK)
        if self._server and self._server.poll() is not None:
            sys.exit(self._status(self._server, "server"))

    def _status(self, child: Child, name: str) -> int:
        self._children.remove(child)
        child.close()
        if child.returncode >= 0:
            return child.returncode
        cause = signal.Signals(-child.returncode).name
        say(f"error: The {name} was killed by {cause}. The crawled pages are safe.")
        return 1

    def _folder(self) -> DataFolder | None:
        with suppress(FirkinError):
            return DataFolder.open(self._config["DATA_DIR"])
        return None

    def _size(self) -> int:
        with suppress(FileNotFoundError):  # a crawl removes what a crash left empty
            folder = self._folder()
            return sum(path.stat().st_size for path in folder.page_files()) if folder else 0
        return self._indexed


def _can_be_served(index: Path) -> bool:
    """It may be damaged, or of another version."""
    from indexer.index import Index

    with suppress(FirkinError, OSError):
        Index(index)
        return True
    return False
