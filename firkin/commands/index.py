"""Build the index from the crawled pages and publish it."""

import argparse

from firkin.config import Config
from firkin.terminal import say


def add_options(parser: argparse.ArgumentParser) -> None:
    pass


def run(options: argparse.Namespace, config: Config) -> None:
    from pagestore.folder import DataFolder

    folder = DataFolder.open(config["DATA_DIR"])

    from firkin.owner.votes import with_boosts
    from indexer.build import build_index

    built = build_index(folder, with_boosts(config.index_options(), folder), report=say)
    say(
        f"Indexed {built.pages:,} pages, {built.words:,} words and {built.links:,} links "
        f"in {built.seconds:.1f} s."
    )
