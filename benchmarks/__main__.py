"""Run Firkin and its peers side by side, and print the ratios."""

import argparse
import shutil
import sys
from pathlib import Path

from platformdirs import user_cache_path

from benchmarks import (
    breadth,
    cluster,
    crawling,
    indexing,
    judged,
    limits,
    link_analysis,
    meaning,
    relevance,
    scaling,
    searching,
    serving,
    spam,
    sweep,
    typing_aids,
)
from benchmarks.rows import HEADING
from benchmarks.workspace import Workspace

BENCHMARKS = {
    benchmark.__name__: benchmark
    for benchmark in (
        *(crawling.crawl, crawling.wget, crawling.searchable, crawling.completeness),
        *(breadth.breadth, cluster.cluster, cluster.frontier),
        *(indexing.index, indexing.size),
        *(relevance.relevance, judged.collections, relevance.signals, relevance.unseen),
        *(relevance.agreement, spam.spam, typing_aids.spelling, sweep.sweep),
        *(meaning.meaning, meaning.scifact),
        *(searching.search, searching.words, searching.phrases, searching.snippets),
        *(searching.startup, serving.serve),
        *(link_analysis.pagerank, scaling.scale, scaling.update, limits.tenfold),
    )
}


def main() -> int:
    parser = argparse.ArgumentParser(
        prog="python -m benchmarks",
        description=__doc__,
        epilog="\n".join(f"  {name:<14}{run.__doc__}" for name, run in BENCHMARKS.items()),
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    add = parser.add_argument
    add("names", nargs="*", metavar="NAME", help="the benchmarks to run (default: all)")
    add("--runs", type=int, default=3, help="of each timing, whose median is shown (default: 3)")
    add("--workers", type=int, default=1, help="Firkin's, when it races wget (default: 1)")
    add("--pages", type=int, default=100_000, help="of the synthetic web (default: 100000)")
    add("--links", type=int, default=10_000_000, help="for PageRank (default: 10000000)")
    folder = user_cache_path("firkin-benchmarks")
    add("--work", type=Path, default=folder, help="keeps crawled pages (default: %(default)s)")
    options = parser.parse_intermixed_args()
    if unknown := [name for name in options.names if name not in BENCHMARKS]:
        parser.error(f"there is no benchmark {unknown[0]!r}. There are: {', '.join(BENCHMARKS)}")
    if min(options.runs, options.workers) < 1 or min(options.pages, options.links) < 1000:
        parser.error(
            "--runs and --workers must be at least 1, and --pages and --links at least 1000"
        )

    work = Workspace(
        options.work.absolute(), options.runs, options.workers, options.pages, options.links
    )
    failed = False
    print(HEADING, flush=True)
    for name in options.names or BENCHMARKS:
        try:
            for row in BENCHMARKS[name](work):
                print(row, flush=True)
        except SystemExit as failure:  # such as a missing peer, which need not stop the others
            print(f"{name} was not measured. {failure}", file=sys.stderr)
            failed = True
        finally:
            shutil.rmtree(work.scratches, ignore_errors=True)
    return int(failed)


if __name__ == "__main__":
    sys.exit(main())
