"""Crawl, index and serve in one go."""

import argparse
import signal
import subprocess
import sys

from firkin.commands import crawl, serve
from firkin.config import Config
from firkin.terminal import say
from pagestore.errors import FirkinError


def add_options(parser: argparse.ArgumentParser) -> None:
    crawl.add_options(parser)
    serve.add_options(parser)


def run(options: argparse.Namespace, config: Config) -> None:
    from crawler.run import SeedError
    from searcher.web.server import listen

    # Find a taken port or a bad index setting now, and not after a long crawl.
    listen(config["SERVE_HOST"], config["SERVE_PORT"]).close()
    config.index_options().ranking()

    try:
        crawl.run(options, config)
    except SeedError as error:
        if not error.summary.pages:
            raise
        say(f"{error}\nGoing on with the other seeds' pages.")
        if error.summary.interrupted:
            raise KeyboardInterrupt from None
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that it stops the indexer too
    _index(config)
    serve.serve(config)


def _index(config: Config) -> None:
    """The indexer forks, which is unsafe beside the threads that a crawl leaves behind."""
    command = [sys.executable, "-P", "-m", "firkin", "index", *config.index_arguments()]
    with subprocess.Popen(command) as indexer:
        try:
            status = indexer.wait()
        except KeyboardInterrupt:
            # Ctrl-C has reached the indexer too, but a signal sent to this process has not.
            indexer.send_signal(signal.SIGINT)
            indexer.wait()
            sys.exit(128 + signal.SIGINT)
    if status < 0:
        raise FirkinError(
            f"The indexer was killed by {signal.Signals(-status).name}. "
            "The crawled pages are safe: run `firkin index`."
        )
    if status:
        sys.exit(status)
