"""Show what other pages call a page, who links to it, and where it links."""

import argparse

from firkin.config import Config
from firkin.terminal import show_json
from pagestore.errors import FirkinError


def add_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("urls", nargs="+", metavar="URL", help="a URL, an imported id or a file")
    parser.add_argument("--limit", type=int, metavar="N", help="rows in each list (default: 20)")
    parser.add_argument("--json", action="store_true", help="print an object a line, with all rows")


def run(options: argparse.Namespace, config: Config) -> None:
    from firkin.backlinks import link_report, show_report
    from indexer.generations import current_generation
    from indexer.index import Index
    from pagestore.folder import DataFolder

    if options.limit is not None and options.limit < 1:
        raise FirkinError("--limit must be 1 or more.")
    folder = DataFolder.open(config["DATA_DIR"])
    index, missing = Index(current_generation(folder)), []
    for address in options.urls:
        limit = options.limit or (None if options.json else 20)
        if (report := link_report(folder, index, address, limit)) is None:
            missing.append(address)
        elif options.json:
            show_json(report)
        else:
            show_report(report)
    if missing:
        raise FirkinError(
            f"The index has no page {', '.join(map(repr, missing))}. "
            "Check the URL, or run `firkin index` if it was crawled since."
        )
