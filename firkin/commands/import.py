"""Add WARC files, JSON Lines or a folder of documents to the data folder.

They pass through the same pipelines as crawled pages. Run `index` afterwards.
"""

import argparse

from firkin.commands.crawl import add_workers
from firkin.config import Config
from firkin.terminal import say


def add_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("paths", nargs="+", metavar="PATH", help="a file or a folder")
    add_workers(parser)


def run(options: argparse.Namespace, config: Config) -> None:
    from crawler.importing.run import import_paths
    from firkin.config.for_scrapy import scrapy_settings

    tally = import_paths(scrapy_settings(config), options.paths, say)
    say(tally.line())
    if not tally.finished:
        raise KeyboardInterrupt
