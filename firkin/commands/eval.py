"""Grade the ranking against judged queries, or against the crawl's own anchor texts."""

import argparse
from pathlib import Path

import firkin
from firkin.config import Config
from firkin.terminal import say, show, show_json
from firkin.wording import counted
from pagestore.errors import FirkinError


def add_options(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("queries", nargs="?", type=Path, metavar="QUERIES", help="TREC topics, or ID and query")
    add("judgments", nargs="?", type=Path, metavar="QRELS", help="TREC relevance judgments")
    add("--measure", action="append", metavar="M", help="such as nDCG@10; may be repeated")
    add("--base", default="", metavar="URL", help="what to put before each judged page's name")
    add("--run", dest="run_file", type=Path, metavar="FILE", help="write a TREC run to a new file")
    add("--json", action="store_true", help="print the measures as JSON")


def run(options: argparse.Namespace, config: Config) -> None:
    from firkin import trec

    if options.queries and not options.judgments:
        raise FirkinError("Give both files, QUERIES and QRELS, or neither.")
    if options.run_file and options.run_file.exists():
        raise FirkinError(f"{options.run_file} exists. Remove it, or name another file.")
    config.refuse_index_options()
    searcher = firkin.open(config["DATA_DIR"])

    from firkin.anchor_evaluation import ANCHOR_MEASURES, grade_by_anchors
    from firkin.evaluation import MEASURES, grade

    if options.queries:
        files = trec.read_queries(options.queries), trec.read_judgments(options.judgments)
        grades, ranked = grade(searcher, *files, options.measure or MEASURES, options.base)
    else:
        grades, ranked = grade_by_anchors(searcher.folder, options.measure or ANCHOR_MEASURES)
    if options.run_file:
        with options.run_file.open("x", encoding="utf-8") as file:
            file.writelines(trec.run_lines(ranked))
    if options.json:
        show_json(grades)
        return
    for name, value in grades.measures.items():
        show(f"{name:<12}{value:.4f}")
    say("\n".join([f"Over {counted(grades.queries, 'query', 'queries')}.", *grades.notes]))
