"""The spider middleware that ties what spiders and pipelines do to the visit that caused it."""

from collections.abc import AsyncIterator
from typing import Any, Self

from itemadapter import ItemAdapter
from scrapy import Request, signals
from scrapy.crawler import Crawler
from scrapy.http import Response
from twisted.python.failure import Failure

from crawler.failures import describe, describe_drop
from crawler.scheduler import scheduler_of
from crawler.visit import current_visit


class VisitMiddleware:
    def __init__(self, crawler: Crawler) -> None:
        self._crawler = crawler
        crawler.signals.connect(self._item_dropped, signals.item_dropped)
        crawler.signals.connect(self._crashed, signals.item_error)
        crawler.signals.connect(self._crashed, signals.spider_error)

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        return cls(crawler)

    async def process_start(self, start: AsyncIterator[Any]) -> AsyncIterator[Any]:
        """A spider's start requests are its owner's seeds."""
        scheduler = scheduler_of(self._crawler)
        try:
            async for output in start:
                if isinstance(output, Request):
                    scheduler.name_start(output)
                yield output
        finally:
            scheduler.resume()

    def process_spider_input(self, response: Response) -> None:
        assert response.request
        current_visit.set(scheduler_of(self._crawler).visits.get(response.request))

    def _item_dropped(self, item: Any, exception: Exception) -> None:
        """A drop counts even if it comes after the page was handed over to be stored."""
        if (visit := current_visit.get()) and visit.is_page(ItemAdapter(item).get("url")):
            visit.dropped = describe_drop(exception)
            visit.records = [record for record in visit.records if record[0].url != visit.row.url]

    def _crashed(self, failure: Failure) -> None:
        if (visit := current_visit.get()) and failure.value:
            visit.crashed = f"{type(failure.value).__name__}: {describe(failure.value)}"
