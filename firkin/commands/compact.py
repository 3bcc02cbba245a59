"""Drop old versions of pages from the repository.

Each page keeps its last good version, even if it has since been removed from the results.
"""

import argparse

from firkin.config import Config
from firkin.terminal import say
from firkin.wording import counted


def add_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--purge", action="store_true", help="also drop the last version of removed pages"
    )


def run(options: argparse.Namespace, config: Config) -> None:
    from pagestore.compaction import compact
    from pagestore.folder import DataFolder

    done = compact(DataFolder.open(config["DATA_DIR"]), options.purge)
    say(
        f"Kept {counted(done.kept, 'record')} and dropped {done.dropped:,}. The repository went "
        f"from {done.bytes_before / 1e6:,.1f} MB to {done.bytes_after / 1e6:,.1f} MB."
    )
