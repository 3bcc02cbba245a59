"""Whether the right page comes first."""

from collections.abc import Iterator
from itertools import product
from statistics import fmean
from urllib.parse import unquote, urlsplit

from benchmarks import testweb
from benchmarks.engines import Search, as_words, open_firkin, open_tantivy
from benchmarks.peers.tantivy_build import TOKENIZERS
from benchmarks.rows import Row
from benchmarks.workspace import Workspace

_TITLE_BOOSTS = (0.5, 1, 2, 3)


def _reciprocal_ranks(search: Search, queries: list[str], answers: list[str]) -> list[float]:
    sites = {site.address: site.name for site in testweb.choose()}
    ranks = []
    for query, accepted in zip(queries, answers, strict=True):
        right = {page.removesuffix("index.html") for page in accepted.split()}
        urls = [urlsplit(str(hit[0])) for hit in search(query)]
        pages = [sites[url.hostname or ""] + unquote(url.path) for url in urls]
        found = [page.removesuffix("index.html") in right for page in pages]
        ranks.append(1 / (found.index(True) + 1) if any(found) else 0)
    return ranks


def relevance(work: Workspace) -> Iterator[Row]:
    """MRR@10 on the model-labelled queries, against tantivy's BM25."""
    _, kinds, queries, answers = map(list, zip(*testweb.read_table("queries.tsv"), strict=True))
    ours = _reciprocal_ranks(open_firkin(work.ten.firkin_index()), queries, answers)
    words, tried = list(map(as_words, queries)), {}
    for peer, boost in product(TOKENIZERS, _TITLE_BOOSTS):
        search = open_tantivy(work.ten.tantivy_index(peer), title_boost=boost)
        tried[peer, boost] = _reciprocal_ranks(search, words, answers)
    (peer, boost), theirs = max(tried.items(), key=lambda pair: sum(pair[1]))
    note = f"{len(queries)} queries; tantivy's best title boost is {boost}"
    yield Row("MRR@10", "MRR", fmean(ours), peer, fmean(theirs), limit=0.68, note=note)
    for kind in dict.fromkeys(kinds):
        chosen = [kind == other for other in kinds]
        yield Row(f"  {kind}", "MRR", fmean(ours, chosen), peer, fmean(theirs, chosen))
