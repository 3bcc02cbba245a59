"""Log messages that name an item by its URL, and do not repeat one fault for every page."""

import logging
from collections import Counter
from typing import Any

from itemadapter import ItemAdapter, is_item
from scrapy import Request, Spider
from scrapy.http import Response
from scrapy.logformatter import LogFormatter, LogFormatterResult
from twisted.python.failure import Failure

from crawler.failures import describe
from pagestore.urls import normalise

_REPEATS = 3


def _name(item: Any) -> str:
    url = ItemAdapter(item).get("url") if is_item(item) else None
    return normalise(str(url)) or "an item"


class BriefFormatter(LogFormatter):
    def __init__(self) -> None:
        self._faults: Counter[type] = Counter()

    def crawled(self, request: Request, response: Response, spider: Spider) -> Any:
        # Scrapy's loggers pass everything, so a record would be made only to be thrown away.
        if all(handler.level > logging.DEBUG for handler in logging.root.handlers):
            return None
        args = {"status": response.status, "url": normalise(request.url)}
        return {"level": logging.DEBUG, "msg": "Fetched %(url)s (%(status)s)", "args": args}

    def scraped(self, item: Any, response: Response | Failure | None, spider: Spider) -> Any:
        return None

    def dropped(
        self, item: Any, exception: BaseException, response: Any, spider: Spider
    ) -> LogFormatterResult:
        args = {"url": _name(item), "reason": describe(exception)}
        return {"level": logging.INFO, "msg": "Dropped %(url)s: %(reason)s", "args": args}

    def item_error(
        self, item: Any, exception: BaseException, response: Any, spider: Spider
    ) -> LogFormatterResult:
        self._faults[type(exception)] += 1
        level = logging.ERROR if self._faults[type(exception)] <= _REPEATS else logging.INFO
        return {"level": level, "msg": "A pipeline raised on %(url)s", "args": {"url": _name(item)}}

    def download_error(
        self, failure: Failure, request: Request, spider: Spider, errmsg: str | None = None
    ) -> LogFormatterResult:
        # The crawl log and the summary tell of it, without a traceback.
        args = {"url": normalise(request.url)}
        return {"level": logging.INFO, "msg": "Could not fetch %(url)s", "args": args}
