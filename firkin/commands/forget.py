"""Take a site, a folder or a page out of the search, and stop crawling its seeds.

The last version of each page stays in the repository until `firkin compact --purge`.
"""

import argparse

from firkin.config import Config
from firkin.terminal import say
from firkin.wording import counted


def add_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("url", metavar="URL", help="with all below it; or an imported path or ID")


def run(options: argparse.Namespace, config: Config) -> None:
    from firkin.owner.forgetting import forget

    done = forget(config, options.url)
    for seed in done.seeds:
        say(f"Forgot the seed {seed}")
    say(f"Removed {counted(done.pages, 'page')}. Run `firkin index` next.")
    if done.returns:
        say("Another seed covers this address. To keep it out of later crawls, use DENY_URLS.")
