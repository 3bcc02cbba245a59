"""Serve the search page, the JSON API and the console until Ctrl-C."""

import argparse
import sys

import firkin
from firkin.config import Config
from firkin.terminal import say
from firkin.wording import counted


def add_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--host", dest="SERVE_HOST", metavar="H", help="address to listen on (default: 127.0.0.1)"
    )
    parser.add_argument(
        "--port", dest="SERVE_PORT", metavar="P", help="0 takes any free port (default: 8998)"
    )


def run(options: argparse.Namespace, config: Config) -> None:
    config.refuse_index_options()

    from pagestore.folder import DataFolder

    folder = DataFolder.open(config["DATA_DIR"])

    from firkin import console
    from searcher.web import server
    from searcher.web.site import ServeOptions, Site
    from searcher.web.token import owner_token

    serving = config.options(ServeOptions, prefix="SERVE_")
    with server.listen(serving.host, serving.port) as listener:
        site = Site(firkin.open(folder.root), serving, owner_token(folder))
        # No visitor should wait for the kernels to load.
        site.searcher.using(lambda live: live.compile_kernels())
        address, login = server.address(listener), f"login?token={site.token}"
        if site.locked:
            say("This index holds private pages. The link below carries your token.")
        page = address + login * site.locked
        say(f"Searching {counted(site.searcher.pages, 'page')} at {page} (Ctrl-C stops)")
        # A log is no place for the token.
        say(f"Your console is at {address}{f'{login}&then=' * sys.stderr.isatty()}console")
        server.run(site, listener, console.routes(config))
