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
        page = address = server.address(listener)
        owners_page, way_in = f"{address}console", f"Its token is in {folder.root / 'token'}."
        if sys.stderr.isatty():  # A log is no place for the token.
            login = f"{address}login?token={site.token}"
            page = login if site.locked else address
            owners_page, way_in = f"{login}&then=console", "The link below carries your token."
        if site.locked:
            say(f"This index holds private pages. {way_in}")
        say(f"Searching {counted(site.searcher.pages, 'page')} at {page} (Ctrl-C stops)")
        say(f"Your console is at {owners_page}")
        server.run(site, listener, console.routes(config))
