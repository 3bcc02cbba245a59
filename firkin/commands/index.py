"""Build the index from the crawled pages and publish it."""

import argparse

from firkin.config import Config
from firkin.terminal import say
from firkin.wording import counted


def add_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--cluster", metavar="ADDRESS", help="a Dask scheduler whose workers see the data folder"
    )


def run(options: argparse.Namespace, config: Config) -> None:
    from pagestore.folder import DataFolder

    folder = DataFolder.open(config["DATA_DIR"])

    from firkin.owner.votes import with_boosts
    from indexer.build import build_index

    chosen = with_boosts(config.index_options(), folder)
    if options.cluster:
        from indexer.cluster import dask_cluster

        with dask_cluster(options.cluster, folder) as cluster:
            built = build_index(folder, chosen, say, cluster, executor_size=cluster.size)
    else:
        built = build_index(folder, chosen, say)
    say(
        f"Indexed {counted(built.pages, 'page')}, {counted(built.words, 'word')} and "
        f"{counted(built.links, 'link')} in {built.seconds:.1f} s."
    )
