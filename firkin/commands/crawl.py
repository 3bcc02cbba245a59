"""Fetch a site's pages into the data folder.

With no URL, resume an unfinished crawl, or crawl the remembered seeds again.
"""

import argparse

from firkin.config import Config


def add_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("urls", nargs="*", metavar="URL", help="where to start")
    parser.add_argument(
        "--scope",
        dest="SCOPE",
        choices=["folder", "host", "domain", "web"],
        help="how far from each URL to follow links (default: folder)",
    )


def run(options: argparse.Namespace, config: Config) -> None:
    from crawler.run import crawl
    from firkin.config.for_scrapy import scrapy_settings

    if crawl(scrapy_settings(config), options.urls).interrupted:
        raise KeyboardInterrupt
