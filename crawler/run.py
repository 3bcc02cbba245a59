"""Running a crawl to its end in this process, for the `firkin` and `scrapy` commands alike."""

import asyncio
import signal
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from scrapy import Spider, signals
from scrapy.crawler import AsyncCrawlerProcess, Crawler
from scrapy.settings import Settings

from crawler.memory import crawling_memory
from crawler.scheduler import scheduler_of
from crawler.spiders import RowSpider
from crawler.summary import CrawlSummary
from pagestore.errors import FirkinError

__all__ = ["CrawlSummary", "SeedError", "crawl", "run_spider"]


class SeedError(FirkinError):
    """Some seeds led to no page. Whatever the others led to was crawled and is stored."""

    def __init__(self, message: str, summary: CrawlSummary) -> None:
        super().__init__(message)
        self.summary = summary


def crawl(settings: Settings, seeds: list[str]) -> CrawlSummary:
    """Crawl from these seeds. With none, resume, or crawl the remembered seeds again."""
    return run_spider(settings, "site", {"start": seeds})


def run_spider(
    settings: Settings, spider: str | type[Spider], arguments: dict[str, Any]
) -> CrawlSummary:
    process = AsyncCrawlerProcess(settings)
    if isinstance(spider, str) and spider not in (known := process.spider_loader.list()):
        raise FirkinError(f"There is no spider {spider!r}. There are: {', '.join(known)}.")
    crawler = process.create_crawler(spider)
    summaries = []

    def opened() -> None:
        summaries.append(scheduler_of(crawler).summary)

    crawler.signals.connect(opened, signals.spider_opened)
    run_process(process, process.crawl(crawler, **arguments))
    if not summaries:
        raise FirkinError("The crawl was stopped before it began.")
    return _conclude(crawler, summaries[0])


def run_process(process: AsyncCrawlerProcess, task: asyncio.Task[None]) -> None:
    main = threading.current_thread() is threading.main_thread()
    with crawling_memory(), _borrowed_signals(main):
        process.start(install_signal_handlers=main)
    if not task.cancelled():
        task.result()


@contextmanager
def _borrowed_signals(main_thread: bool) -> Iterator[None]:
    numbers = (signal.SIGINT, signal.SIGTERM) if main_thread else ()
    handlers = {number: signal.getsignal(number) for number in numbers}
    try:
        yield
    finally:
        for number, handler in handlers.items():
            signal.signal(number, handler)


def _conclude(crawler: Crawler, summary: CrawlSummary) -> CrawlSummary:
    if summary.error:
        raise summary.error
    if isinstance(crawler.spider, RowSpider):
        crawler.spider.report(summary)
    in_part = summary.resumed or summary.interrupted or summary.shared
    nothing = not (summary.pages or summary.held or in_part)
    if crawler.settings.getbool("PROGRESS") and not nothing:
        print(*summary.lines(), sep="\n", file=sys.stderr)
    elif warnings := summary.warnings():
        print(*warnings, sep="\n", file=sys.stderr)
    if summary.failures:
        raise SeedError("\n".join(summary.failures), summary)
    if crawler.stats.get_value("finish_reason_error"):
        raise FirkinError(f"The crawl failed ({summary.reason}). The log above gives the cause.")
    if nothing:
        raise FirkinError(f"The crawl fetched nothing: {_first_cause(summary)}.")
    return summary


def _first_cause(summary: CrawlSummary) -> str:
    if event := summary.first_failure:
        return f"{event.url}: {event.detail}"
    for site, reason in summary.parked.items():
        return f"{site}: {reason}"
    return "no request led to a page. Check the spider's `start` method and its URLs"
