import argparse

from scrapy.commands import crawl
from scrapy.exceptions import UsageError

from firkin.bridge import Configured
from firkin.failures import exit_on_failure


class Command(Configured, crawl.Command):
    """Scrapy's `crawl`, with the progress line, summary and exit status of `firkin crawl`."""

    requires_crawler_process = False

    def run(self, args: list[str], opts: argparse.Namespace) -> None:
        from crawler.run import run_spider

        if len(args) != 1:
            raise UsageError("name one spider, as in: scrapy crawl site -a start=URL")
        assert self.settings is not None
        with exit_on_failure():
            if run_spider(self.settings, args[0], opts.spargs).interrupted:
                raise KeyboardInterrupt
