"""Serve the search page and the JSON API until Ctrl-C."""

import argparse

import firkin
from firkin.config import Config
from firkin.terminal import say


def add_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--host", dest="SERVE_HOST", metavar="H", help="address to listen on (default: 127.0.0.1)"
    )
    parser.add_argument(
        "--port", dest="SERVE_PORT", metavar="P", help="0 takes any free port (default: 8998)"
    )


def run(options: argparse.Namespace, config: Config) -> None:
    config.refuse_index_options()
    serve(config)


def serve(config: Config) -> None:
    from pagestore.folder import DataFolder
    from searcher.web import server
    from searcher.web.site import ServeOptions, Site
    from searcher.web.token import owner_token

    folder = DataFolder.open(config["DATA_DIR"])
    options = config.options(ServeOptions, prefix="SERVE_")
    with server.listen(options.host, options.port) as listener:
        site = Site(firkin.open(folder.root), options, owner_token(folder))
        # The first query loads the kernels; no visitor should wait for that.
        site.searcher.search("firkin")
        address = server.address(listener)
        if site.locked:
            say("This index holds private pages. The link below carries your token.")
            address += f"login?token={site.token}"
        say(f"Searching {site.searcher.pages:,} pages at {address} (Ctrl-C stops)")
        server.run(site, listener)
