"""Crawl, index and serve in one go.

Early results are served while a long crawl goes on. With --every, the crawl is repeated.
"""

import argparse
import re

from firkin.commands import crawl, serve
from firkin.config import Config

_SECONDS = {"s": 1, "m": 60, "h": 3600, "d": 86400, "w": 604800}


def add_options(parser: argparse.ArgumentParser) -> None:
    crawl.add_options(parser)
    serve.add_options(parser)
    parser.add_argument(
        "--every", type=_duration, metavar="TIME", help="crawl again this often: 30m, 6h, 1d"
    )


def _duration(text: str) -> float:
    found = re.fullmatch(r"(\d{1,5}(?:\.\d+)?) ?([smhdw])", text.strip().lower())
    if not found or not float(found[1]):
        raise argparse.ArgumentTypeError(f"{text!r} is not a time such as 90s, 30m, 6h, 1d or 2w")
    return float(found[1]) * _SECONDS[found[2]]


def run(options: argparse.Namespace, config: Config) -> None:
    from firkin.upkeep import Upkeep
    from searcher.web.server import listen
    from searcher.web.site import ServeOptions

    # Find a taken port or a bad setting now, and not after a long crawl.
    listen(config["SERVE_HOST"], config["SERVE_PORT"]).close()
    config.options(ServeOptions, prefix="SERVE_")
    config.index_options().ranking()
    Upkeep(config, options.urls, options.every).run()
