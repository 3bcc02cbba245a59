"""Scrapy's stock CrawlSpider, writing each page compressed to one file.

python crawlspider.py FILE URL...
"""

import re
import sys
import zlib
from pathlib import Path

from scrapy.crawler import AsyncCrawlerProcess
from scrapy.http import Response
from scrapy.linkextractors import LinkExtractor
from scrapy.spiders import CrawlSpider, Rule

SETTINGS = {
    "CONCURRENT_REQUESTS": 32,
    "CONCURRENT_REQUESTS_PER_DOMAIN": 8,
    "DOWNLOAD_DELAY": 0,
    "LOG_LEVEL": "WARNING",
    "REMOTE_CONTROL_ENABLED": False,
    "TELNETCONSOLE_ENABLED": False,
}


def crawl(output: Path, seeds: list[str]) -> None:
    folders = [f"^{re.escape(seed.rpartition('/')[0])}/" for seed in seeds]
    with output.open("wb") as file:

        def store(response: Response) -> None:
            file.write(zlib.compress(response.body))

        class Stock(CrawlSpider):
            name = "stock"
            start_urls = seeds
            rules = (Rule(LinkExtractor(allow=folders), callback=store, follow=True),)

        process = AsyncCrawlerProcess(SETTINGS)
        process.crawl(Stock)
        process.start()


if __name__ == "__main__":
    crawl(Path(sys.argv[1]), sys.argv[2:])
