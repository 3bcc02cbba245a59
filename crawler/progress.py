"""The progress line: redrawn in place on a terminal, and now and then a plain line elsewhere."""

import asyncio
import logging
import shutil
import sys
import time
from collections import deque
from typing import Self

from scrapy import signals
from scrapy.crawler import Crawler
from scrapy.exceptions import NotConfigured

from crawler.scheduler import scheduler_of

_TERMINAL_SECONDS, _PLAIN_SECONDS = 0.25, 10.0
_RATE_SECONDS = 10.0
_ERASE = "\r\x1b[K"


class Progress:
    def __init__(self, crawler: Crawler) -> None:
        self._crawler = crawler
        self._live = sys.stderr.isatty()
        self._task: asyncio.Task[None] | None = None
        crawler.signals.connect(self._open, signals.spider_opened)
        crawler.signals.connect(self._close, signals.spider_closed)

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        if not crawler.settings.getbool("PROGRESS"):
            raise NotConfigured
        return cls(crawler)

    def _open(self) -> None:
        self._task = asyncio.create_task(self._report())
        for handler in logging.root.handlers:
            handler.addFilter(self._erase)

    def _erase(self, record: logging.LogRecord | None = None) -> bool:
        """As a log filter, this makes room for the message."""
        if self._live:
            print(_ERASE, end="", file=sys.stderr, flush=True)
        return True

    async def _report(self) -> None:
        scheduler = scheduler_of(self._crawler)
        summary = scheduler.summary
        pause = _TERMINAL_SECONDS if self._live else _PLAIN_SECONDS
        history = deque([(time.monotonic(), 0)], maxlen=int(_RATE_SECONDS / pause) + 1)
        while True:
            await asyncio.sleep(pause)
            if summary.reason:
                return
            history.append((time.monotonic(), summary.pages))
            rate = (history[-1][1] - history[0][1]) / (history[-1][0] - history[0][0])
            line = (
                f"{summary.pages:,} pages, {len(scheduler):,} queued, "
                f"{rate:,.{0 if rate >= 10 else 1}f} pages/s, {summary.errors:,} errors"
                + (" (your server? see OWN_SERVERS)" if summary.gentle and rate < 10 else "")
            )
            if self._live:
                width = shutil.get_terminal_size().columns - 1
                print(_ERASE + line[:width], end="", file=sys.stderr, flush=True)
            else:
                print(line, file=sys.stderr, flush=True)

    def _close(self) -> None:
        if self._task:
            self._task.cancel()
        for handler in logging.root.handlers:
            handler.removeFilter(self._erase)
        self._erase()
