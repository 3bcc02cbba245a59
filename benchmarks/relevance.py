"""Whether the right page comes first, and which signals put it there."""

import random
from collections.abc import Callable, Iterator
from itertools import product
from statistics import fmean
from urllib.parse import unquote, urlsplit

import numpy as np
from msgspec import structs

import firkin
from benchmarks import testweb
from benchmarks.engines import Search, as_words, open_firkin, open_tantivy
from benchmarks.peers.tantivy_build import TOKENIZERS
from benchmarks.rows import Row
from benchmarks.workspace import Workspace
from indexer.index import Index
from indexer.options import Ranking
from indexer.ragged import frozen
from indexer.static_rank import static_rank
from searcher.snapshot import Snapshot

TITLE_BOOSTS = (0.5, 1, 2, 3)
_TARGETS = {"nav": 0.9, "symbol": 0.9, "task": 0.62}
_FIXED = ("saturation", "length", "freshness")  # no signals, or off by default
_SETTINGS_TRIED = 300


def labelled(name: str = "queries.tsv") -> tuple[list[str], list[str], list[str]]:
    """Kinds, queries and answers."""
    _, kinds, queries, answers = map(list, zip(*testweb.read_table(name), strict=True))
    return kinds, queries, answers


def reciprocal_ranks(search: Search, queries: list[str], answers: list[str]) -> list[float]:
    sites = {site.address: site.name for site in testweb.choose()}
    ranks = []
    for query, accepted in zip(queries, answers, strict=True):
        right = {page.removesuffix("index.html") for page in accepted.split()}
        urls = [urlsplit(str(hit[0])) for hit in search(query)]
        pages = [sites.get(url.hostname or "", "") + unquote(url.path) for url in urls]
        found = [page.removesuffix("index.html") in right for page in pages]
        ranks.append(1 / (found.index(True) + 1) if any(found) else 0)
    return ranks


def relevance(work: Workspace) -> Iterator[Row]:
    """MRR@10 on the model-labelled queries, against tantivy's BM25."""
    for name, targets in (("queries.tsv", {"": 0.78, **_TARGETS}), ("more_queries.tsv", {})):
        kinds, queries, answers = labelled(name)
        ours = reciprocal_ranks(open_firkin(work.ten.firkin_index()), queries, answers)
        words, tried = list(map(as_words, queries)), {}
        for peer, boost in product(TOKENIZERS, TITLE_BOOSTS):
            search = open_tantivy(work.ten.tantivy_index(peer), title_boost=boost)
            tried[peer, boost] = reciprocal_ranks(search, words, answers)
        (peer, boost), theirs = max(tried.items(), key=lambda pair: sum(pair[1]))
        note = f"{len(queries)} queries; tantivy's best title boost is {boost}"
        limit = targets.get("")
        yield Row(f"MRR@10, {name}", "MRR", fmean(ours), peer, fmean(theirs), None, limit, note)
        for kind in dict.fromkeys(kinds):
            chosen = [kind == other for other in kinds]
            means = fmean(ours, chosen), fmean(theirs, chosen)
            yield Row(f"  {kind}", "MRR", means[0], peer, means[1], limit=targets.get(kind))


def signals(work: Workspace) -> Iterator[Row]:
    """MRR@10 with each signal switched off in turn, in an index built for that."""
    kinds, queries, answers = labelled()
    for name in ("nothing", *(name for name in Ranking.__struct_fields__ if name not in _FIXED)):
        with work.ten.variant(
            work.scratch("signal"), {} if name == "nothing" else {name: 0}
        ) as data:
            ranks = reciprocal_ranks(open_firkin(data), queries, answers)
        means = (f"{kind} {fmean(ranks, [kind == k for k in kinds]):.3f}" for kind in _TARGETS)
        yield Row(f"without {name}", "MRR", fmean(ranks), note=", ".join(means))


def unseen(work: Workspace) -> Iterator[Row]:
    """MRR@10 on each site with weights that were chosen on the other nine."""
    _, queries, answers = labelled()
    index = firkin.open(work.ten.firkin_index()).snapshot().index
    chance, defaults = random.Random(1), structs.asdict(Ranking())

    def varied() -> dict[str, float]:
        weights = {name: weight * 3 ** chance.uniform(-1, 1) for name, weight in defaults.items()}
        return {name: min(w, 1) if defaults[name] < 1 else w for name, w in weights.items()}

    settings = [{}, *(varied() for _ in range(_SETTINGS_TRIED))]
    ranks = np.array([reciprocal_ranks(_with(index, s), queries, answers) for s in settings])
    sites, held_out = np.array([answer.partition("/")[0] for answer in answers]), ranks[0].copy()
    for site in dict.fromkeys(sites.tolist()):
        own = sites == site
        held_out[own] = ranks[1 + ranks[1:, ~own].mean(axis=1).argmax(), own]
        yield Row(f"  {site}", "MRR", held_out[own].mean(), "the defaults", ranks[0, own].mean())
    note = f"the median of the {_SETTINGS_TRIED} settings has {np.median(ranks[1:].mean(1)):.3f}"
    yield Row(
        "each site left out", "MRR", held_out.mean(), "the defaults", ranks[0].mean(), note=note
    )


def _with(index: Index, weights: dict[str, float]) -> Callable[[str], list[tuple[object, ...]]]:
    """The first stage keeps the index's impacts; the second takes the weights."""
    index.options = structs.replace(index.options, ranking_weights=weights)
    index.static = frozen(static_rank(index.rows, index.options.ranking()))
    snapshot = Snapshot(index)
    return lambda query: [(hit.url,) for hit in snapshot.search(query, snippets=False).hits]


def agreement(work: Workspace) -> Iterator[Row]:
    """How often the top ten are still the best ten after a thousand results are settled."""
    searcher = firkin.open(work.ten.firkin_index())
    for name, queries in (("labelled queries", labelled()[1]), ("word runs", work.ten.word_runs)):
        same, first, losses = [], [], []
        for query in queries:
            scores = [hit.score for hit in searcher.search(query, 1000, snippets=False).hits]
            shown, best = scores[:10], sorted(scores, reverse=True)[:10]
            same.append(shown == best)
            first.append(shown[:1] == best[:1])
            losses.append(1 - sum(shown) / sum(best) if best else 0)
        note = f"the first result in {fmean(first):.1%}; they lack {fmean(losses):.3%} of the score"
        yield Row(
            f"top ten as in a deep search, {name}", "%", 100 * fmean(same), limit=99, note=note
        )
