"""Write out the pages, the anchor texts, the link graph or a sitemap.

pages: JSON Lines. anchors: CSV. graph: GraphML. sitemap: XML.
"""

import argparse
from pathlib import Path

from firkin.config import Config


def add_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("what", choices=["pages", "anchors", "graph", "sitemap"])
    parser.add_argument(
        "-o", "--output", type=Path, metavar="FILE", help="a new file (default: standard output)"
    )
    parser.add_argument("--force", action="store_true", help="replace the file if it exists")
    parser.add_argument(
        "--under", default="", metavar="URL", help="only the pages whose URL starts with this"
    )


def run(options: argparse.Namespace, config: Config) -> None:
    from importlib import import_module

    from firkin.exports.output import Output
    from pagestore.folder import DataFolder
    from pagestore.urls import normalise

    folder = DataFolder.open(config["DATA_DIR"])
    output = Output(options.output, options.force)
    prefix = normalise(options.under) or options.under
    import_module(f"firkin.exports.{options.what}").export(folder, prefix, output)
