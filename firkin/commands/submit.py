"""Queue sites for the next crawl. This works while a crawl is running."""

import argparse

from firkin.config import Config
from firkin.terminal import say


def add_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("urls", nargs="+", metavar="URL", help="a site, or a folder of one")


def run(options: argparse.Namespace, config: Config) -> None:
    from firkin.owner.submission import submission
    from pagestore.folder import DataFolder
    from pagestore.inbox import enqueue

    for entry in [submission(config, url) for url in options.urls]:
        enqueue(DataFolder.open(config["DATA_DIR"]), entry)
        say(f"Queued {entry.url} for the next crawl.")
