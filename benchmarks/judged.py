"""Public test collections, whose relevance was judged by people."""

import os
from collections.abc import Iterator
from itertools import product
from pathlib import Path

import ir_measures

import firkin
from benchmarks import testweb
from benchmarks.corpus import Corpus
from benchmarks.engines import as_words, open_tantivy
from benchmarks.peers.tantivy_build import TOKENIZERS
from benchmarks.processes import FIRKIN, run
from benchmarks.relevance import TITLE_BOOSTS
from benchmarks.rows import Row
from benchmarks.workspace import Workspace
from firkin.evaluation import grade
from firkin.trec import read_judgments, read_queries

_SETS = (
    ("scifact", "nDCG@10", 0.69),
    ("cacm", "AP", 0.365),
    ("cranfield", "nDCG@10", None),
    ("python311-so", "RR@10", None),
)


def collection(name: str) -> Path:
    if not (reference := os.environ.get("FIRKIN_REFERENCE_DATA")):
        raise SystemExit("Set FIRKIN_REFERENCE_DATA to the folder that holds relevance/.")
    return Path(reference, "relevance", name)


def collections(work: Workspace) -> Iterator[Row]:
    """SciFact, CACM, Cranfield and Stack Overflow's Python questions, against tantivy."""
    for name, measure, target in _SETS:
        source, corpus = collection(name), Corpus(name, work.scratch(name))
        base = _load(source, corpus)
        queries, judged = read_queries(source / "queries.tsv"), read_judgments(source / "qrels.txt")
        grades, _ = grade(firkin.open(corpus.firkin_index()), queries, judged, [measure], base)

        parsed, tried = ir_measures.parse_measure(measure), {}
        for peer, boost in product(TOKENIZERS, TITLE_BOOSTS):
            depth = parsed.params.get("cutoff", 1000)
            search = open_tantivy(corpus.tantivy_index(peer), title_boost=boost, limit=depth)
            ranked = {
                query: {
                    str(hit[0]).removeprefix(base): -float(rank)
                    for rank, hit in enumerate(search(as_words(queries[query].replace('"', ""))))
                }
                for query in judged
            }
            tried[peer, boost] = ir_measures.calc_aggregate([parsed], judged, ranked)[parsed]
        (peer, boost), theirs = max(tried.items(), key=lambda pair: pair[1])
        note = f"{grades.queries} queries; tantivy's best title boost is {boost}"
        ours = grades.measures[measure]
        yield Row(name, measure, ours, peer, theirs, None if target else 1, target, note)


def _load(source: Path, corpus: Corpus) -> str:
    """Returns what comes before a judged page's name in its URL."""
    if (source / "docs.jsonl").exists():
        run(FIRKIN, "import", source / "docs.jsonl", "--data", corpus.data)
        return ""
    with testweb.serving(testweb.choose(["python"]), corpus.root / "requests.log") as seeds:
        run(FIRKIN, "crawl", *seeds, "--data", corpus.data)
    return seeds[0].removesuffix("index.html")
