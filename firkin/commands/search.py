"""Print the best pages for a query.

Any word that is not one of the options below belongs to the query, as does all that follows `--`.
"""

import argparse

import firkin
from firkin.arguments import add_query
from firkin.config import Config
from firkin.terminal import show_json
from pagestore.errors import FirkinError


def add_options(parser: argparse.ArgumentParser) -> None:
    add_query(parser)
    parser.add_argument("--limit", type=int, default=10, metavar="N", help="results (default: 10)")
    parser.add_argument("--offset", type=int, default=0, metavar="N", help="results to skip")
    parser.add_argument("--json", action="store_true", help="print what /api/search returns")
    parser.add_argument("--explain", action="store_true", help="give each score by signal")
    parser.add_argument("--sort", choices=("relevance", "date", "authority"), default="relevance")
    parser.add_argument("--facets", action="store_true", help="count by site, type and language")


def run(options: argparse.Namespace, config: Config) -> None:
    from firkin.listing import show_results

    if not options.query.strip():
        raise FirkinError("The query is empty. Give some words, as in: search hang gliding")
    config.refuse_index_options()
    results = firkin.open(config["DATA_DIR"]).search(
        options.query,
        limit=options.limit,
        offset=options.offset,
        explain=options.explain,
        sort=options.sort,
        facets=options.facets,
        suggest=True,
    )
    if options.json:
        show_json(results)
    else:
        show_results(results, options.offset)
