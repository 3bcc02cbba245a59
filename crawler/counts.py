"""Scrapy's count of items, kept without its signal, whose every receiver costs a task an item."""

from typing import Any, Self

from scrapy import signals
from scrapy.crawler import Crawler
from scrapy.extensions.corestats import CoreStats
from scrapy.pipelines import ItemPipelineManager


class Counts(CoreStats):
    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        counts = super().from_crawler(crawler)
        crawler.signals.disconnect(counts.item_scraped, signals.item_scraped)
        return counts


class CountedPipelines(ItemPipelineManager):
    async def process_item_async(self, item: Any) -> Any:
        item = await super().process_item_async(item)
        assert self.crawler
        self.crawler.stats.inc_value("item_scraped_count")
        return item
