"""Grades the ranking against judged queries."""

from collections.abc import Mapping, Sequence

import ir_measures
from msgspec import Struct

from pagestore.errors import FirkinError
from searcher.engine import Searcher
from searcher.errors import QueryError
from searcher.filters import find_page
from searcher.ranking import MOST_RESULTS

MEASURES = ("RR@10", "nDCG@10", "AP", "P@10", "R@100")

Run = dict[str, list[str]]
Judgments = Mapping[str, Mapping[str, int]]


class Grades(Struct):
    queries: int
    measures: dict[str, float]
    notes: list[str]


def grade(
    searcher: Searcher,
    queries: Mapping[str, str],
    judgments: Judgments,
    measures: Sequence[str] = MEASURES,
    base: str = "",
) -> tuple[Grades, Run]:
    """A judged page is a URL, an imported ID, or what follows `base`. The run names pages alike."""
    parsed = [_measure(name) for name in measures]
    judged = {query: dict(judgments[query]) for query in queries if query in judgments}
    if not judged:
        raise FirkinError("No query has judgments: the two files share no query ID.")
    index = searcher.snapshot().index
    found = {name: find_page(index, base + name) for pages in judged.values() for name in pages}
    names = {index.name(page)[0]: name for name, page in found.items() if page is not None}
    if not names:
        raise FirkinError(
            f"None of the judged pages, such as {base + min(found)!r}, is in the index. "
            "If they are paths, give the site's address with --base."
        )

    notes, run = [], {}
    if missing := sum(page is None for page in found.values()):
        notes.append(f"{missing:,} of {len(found):,} judged pages are not in the index.")
    if len(judged) < len(queries):
        notes.append(f"{len(queries) - len(judged):,} queries have no judgments and do not count.")
    depth = min(MOST_RESULTS, max(m.params.get("cutoff", MOST_RESULTS) for m in parsed))
    for query, text in queries.items():
        try:
            hits = searcher.search(text, limit=depth, snippets=False).hits
        except QueryError as error:
            notes.append(f"Query {query} finds nothing. {error}")
            hits = []
        run[query] = [names.get(hit.url) or hit.url.removeprefix(base) for hit in hits]
    scores = {q: {page: -float(rank) for rank, page in enumerate(run[q])} for q in judged}
    try:
        means = ir_measures.calc_aggregate(parsed, judged, scores)
    except ValueError as error:
        raise FirkinError(str(error)) from None
    return Grades(len(judged), {str(m): means[m] for m in parsed}, notes), run


def _measure(name: str) -> ir_measures.Measure:
    try:
        measure = ir_measures.parse_measure(name)
        measure.validate_params()  # type: ignore[no-untyped-call]
    except (AssertionError, NameError, ValueError):
        examples = ", ".join(MEASURES)
        raise FirkinError(f"{name!r} is not a measure of ir-measures, as are {examples}.") from None
    return measure
