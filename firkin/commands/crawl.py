"""Fetch a site's pages into the data folder.

With no URL, resume an unfinished crawl, or crawl the remembered seeds again.
"""

import argparse

from firkin.config import Config
from firkin.descriptors import allow_many_connections


def add_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("urls", nargs="*", metavar="URL", help="where to start")
    parser.add_argument(
        "--scope",
        dest="SCOPE",
        choices=["folder", "host", "domain", "web"],
        help="how far from each URL to follow links (default: folder)",
    )
    parser.add_argument(
        "--seeds", dest="SEEDS_FILE", metavar="FILE", help="a file with a URL on each line"
    )
    parser.add_argument(
        "--sitemap",
        dest="SITEMAP_URLS",
        action="append",
        metavar="URL",
        help="a sitemap, feed or OAI-PMH address to read as well; may be repeated",
    )
    add_workers(parser)
    parser.add_argument(
        "--fast",
        dest="FAST",
        action="store_true",
        default=None,
        help="fetch only what is likely new or changed",
    )
    parser.add_argument(
        "--confirm-removals",
        dest="CONFIRM_REMOVALS",
        action="store_true",
        default=None,
        help="remove pages even if most of a site has vanished at once",
    )


def add_workers(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--workers", dest="WORKERS", type=int, metavar="N", help="processes to use (default: 1)"
    )


def run(options: argparse.Namespace, config: Config) -> None:
    from crawler.launch import launch_early

    launch_early(config["WORKERS"] - 1)
    from crawler.run import crawl
    from firkin.config.for_scrapy import scrapy_settings

    allow_many_connections()
    if crawl(scrapy_settings(config), options.urls).interrupted:
        raise KeyboardInterrupt
