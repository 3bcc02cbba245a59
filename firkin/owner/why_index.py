"""The index's part of a URL's story, and its rank for a query."""

import numpy as np

from firkin.owner.story import Chapter, Contest
from firkin.wording import counted, moment
from indexer.documents import NOSNIPPET, THIN
from indexer.publish import DOCUMENTS
from pagestore.page import Kind, Page
from searcher.ranking import MOST_RESULTS
from searcher.results import Hit
from searcher.snapshot import Snapshot

_NOT_YET = "It is stored, but the index is older. Run `firkin index`."


def index_chapter(live: Snapshot | None, url: str, record: Page | None) -> Chapter:
    """Its state is "ok" only if the URL is a result of its own."""
    stored = record is not None and record.kind == Kind.CONTENT
    if live is None:
        verdict = "It is stored, but there is no index yet. Run `firkin index`." * stored
        return Chapter("Index", "stop", ["There is no index yet."], verdict)
    index = live.index
    built = (index.path / DOCUMENTS).stat().st_mtime
    if (document := index.find(url)) is None:
        lines = [f"Not in the index of {moment(built)}."]
        return Chapter("Index", "stop", lines, _NOT_YET * stored)
    row, (shown, title) = index.rows[document], index.name(document)
    if shown != url:
        how = "names as its canonical URL" if stored else "redirects to"
        line = f"It counts as the page that it {how}, {shown}"
        return Chapter("Index", "stop", [line], line)
    if not live.visible[document]:
        return Chapter("Index", "stop", ["BAN keeps it out of the results."], "BAN names it.")
    if row["flags"] & THIN:
        lines = ["Its text is not in the index. It is found only by the words of links to it."]
        return Chapter("Index", "note", lines, _NOT_YET * stored)
    place = 1 + np.count_nonzero(index.rows["pagerank"] > row["pagerank"])
    lines = [
        f"In the index of {moment(built)}{f', as “{title}”' * bool(title)}",
        f"{counted(int(row['length']), 'word')} of content. PageRank {row['pagerank']:.2f} "
        f"(the mean is 1), number {place:,} of {len(index):,}.",
    ]
    if not row["length"]:
        lines.append("Firkin runs no scripts. If the page has text, check CONTENT_SELECTOR.")
    if row["flags"] & NOSNIPPET:
        lines.append("It says nosnippet, so it is shown without its text.")
    if record and record.time > built:
        lines.append("The crawler has news of it since. Run `firkin index`.")
    if row["original"] != document:
        line = f"It duplicates {index.name(int(row['original']))[0]} and is folded into one result."
        return Chapter("Index", "note", [*lines, line], line)
    if row["copies"]:
        lines.append(f"It stands for {counted(int(row['copies']), 'duplicate')} too.")
    return Chapter("Index", "ok", lines)


def contest(live: Snapshot, url: str, query: str) -> tuple[Chapter, Contest | None]:
    index = live.index
    first = live.search(query, snippets=False, explain=True).hits
    if not first:
        return Chapter("Rank", "stop", [f"Nothing matches “{query}”."]), None
    rank, own, lines = None, None, []
    if (document := index.find(url)) is not None:
        shown = index.name(document)[0]
        group = np.flatnonzero(index.rows["original"] == index.rows["original"][document])
        alike = {index.name(int(member))[0] for member in group}
        hits = first
        if not any(hit.url in alike for hit in hits):
            hits = live.search(query, MOST_RESULTS, snippets=False, explain=True).hits
        rank, own = next(((n, h) for n, h in enumerate(hits, 1) if h.url in alike), (None, None))
        if own and own.url != shown:
            lines.append(f"Its duplicate {own.url} is shown in its place.")
        own = own or _alone(live, shown, query)
    if rank:
        lines.insert(0, f"Number {rank:,} for “{query}”.")
    elif own:
        lines.append(f"It matches “{query}”, but is not among the first {MOST_RESULTS:,}.")
    elif document is None:
        lines.append(f"It cannot be a result for “{query}” until it is in the index.")
    else:
        lines.append(f"It does not match “{query}”, in its own words or in the links to it.")
    winner = first[0]
    lines += [] if rank == 1 else [f"The winner is {winner.url}"]
    signals = (own and own.explanation) or {}
    found = Contest(
        query,
        rank,
        own.score if own else None,
        signals,
        winner.url,
        winner.score,
        winner.explanation or {},
    )
    return Chapter("Rank", "ok" if rank else "stop", lines), found


def _alone(live: Snapshot, url: str, query: str) -> Hit | None:
    """The page as a result, however far down it is."""
    hits = live.search(f'copies:"{url}" {query}', MOST_RESULTS, snippets=False, explain=True).hits
    return next((hit for hit in hits if hit.url == url), None)
