"""The state of a crawl and its index, as tables."""

from collections import Counter
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from msgspec import Struct

from crawler.frontier import Role
from firkin.config import Config
from firkin.owner.crawl import open_crawl
from firkin.owner.history import read_history
from firkin.owner.mentions import Mentions
from firkin.owner.why import live_index
from indexer.index import Index
from pagestore.crawllog import Event, Fate
from searcher.web.feedback import Feedback

_MOST_SOURCES = 3


class Status(Struct):
    status: int | None
    fate: str
    urls: int


class Broken(Struct):
    url: str
    problem: str
    pages: int  # that link to it
    linked_from: list[str]


class Chain(Struct):
    url: str
    leads_to: list[str]
    outcome: str


class Duplicates(Struct):
    url: str
    count: int
    copies: list[str]


class Orphan(Struct):
    url: str
    sitemap: str


class Top(Struct):
    pagerank: float
    url: str
    title: str


class Miss(Struct):
    times: int
    query: str


class Table(NamedTuple):
    name: str
    heading: str
    total: int
    rows: Sequence[Any]  # Structs of one type
    note: str = ""

    @property
    def columns(self) -> tuple[str, ...]:
        return tuple(self.rows[0].__struct_fields__) if self.rows else ()


def cell(value: object) -> str:
    if isinstance(value, int | float):
        return f"{value:,}"
    return "–" if value is None else str(value)


def report(config: Config, limit: int | None) -> list[Table]:
    with open_crawl(config) as crawl:
        folder, history = crawl.folder, read_history(crawl)
        waiting, seeds = len(crawl.frontier), {u for s in crawl.seeds for u in (s.url, s.moved)}
        rows = crawl.frontier.rows()
        listed = {r.url: r.sitemap for r in rows if r.sitemap and r.role == Role.PAGE}
    latest, live = history.latest, live_index(folder)
    chains = _chains(latest)
    problems = {u: e.detail for u, e in latest.items() if e.fate in (Fate.GONE, Fate.FAILED)}
    for chain in chains:
        if chain.leads_to[-1] in problems or chain.outcome == "a loop":
            problems[chain.url] = f"redirects to {chain.leads_to[-1]}: {chain.outcome}"
    mentions = Mentions(folder, [*problems, *listed], _MOST_SOURCES if limit else 1000)
    broken = [
        Broken(url, problem, mentions.counts[url], sources)
        for url, problem in sorted(problems.items(), key=lambda p: (-mentions.counts[p[0]], p[0]))
        if (sources := [m.source for m in mentions.nearest[url]] or [latest[url].referrer])[0]
    ]
    targets = {event.detail for event in latest.values() if event.fate is Fate.REDIRECTED}
    orphans = [
        Orphan(url, sitemap)
        for url, sitemap in sorted(listed.items())
        if not (mentions.counts[url] or url in seeds or url in targets or url in problems)
    ]
    counts = Counter((event.status or None, str(event.fate)) for event in latest.values())
    statuses = [Status(*key, number) for key, number in counts.most_common()]
    misses = [Miss(number, query) for query, number in Feedback(folder).misses().most_common()]
    left = f"{waiting:,} URLs are waiting." if waiting else ""
    gaps = "In seconds. A site's robots.txt asks for one delay, and the settings for the other."

    def table(name: str, heading: str, rows: Sequence[Any], note: str = "") -> Table:
        return Table(name, heading, len(rows), rows[:limit], note)

    return [
        table("crawls", "Crawls", history.runs, left),
        Table("progress", "Progress of the last crawl", len(history.progress), history.progress),
        Table("statuses", "Statuses", len(statuses), statuses),
        table("broken_links", "Broken links", broken),
        table("redirects", "Redirect chains", chains),
        table("duplicates", "Duplicates", _duplicates(live.index, limit) if live else []),
        table("orphans", "Sitemap pages that nothing links to", orphans),
        table("top_pages", "Top pages by PageRank", _top(live.index, limit or 100) if live else []),
        table("misses", "Queries that found nothing", misses),
        table("servers", "Delays asked for and gaps kept", history.paces, gaps),
    ]


def _chains(latest: dict[str, Event]) -> list[Chain]:
    """Longest first. A URL in the middle of a chain starts none, unless the chain is a loop."""
    onward = {url: e.detail for url, e in latest.items() if e.fate is Fate.REDIRECTED}
    targets, passed, chains = set(onward.values()), set[str](), []
    for url in sorted(onward, key=lambda url: (url in targets, url)):
        if url in passed:
            continue
        hops = {url: None}
        while (target := onward.get(next(reversed(hops)))) and target not in hops:
            hops[target] = None
        passed.update(hops)
        path = [*hops][1:]
        if target:
            chains.append(Chain(url, [*path, target], "a loop"))
        elif end := latest.get(path[-1]):
            chains.append(Chain(url, path, end.detail or str(end.fate)))
        else:
            chains.append(Chain(url, path, "not fetched"))
    return sorted(chains, key=lambda chain: -len(chain.leads_to))


def _duplicates(index: Index, limit: int | None) -> list[Duplicates]:
    groups: dict[int, list[str]] = {}
    for document in np.flatnonzero(index.rows["copies"]).tolist():
        if (original := int(index.rows["original"][document])) != document:
            groups.setdefault(original, []).append(index.name(document)[0])
    most = _MOST_SOURCES if limit else None
    found = [Duplicates(index.name(d)[0], len(us), sorted(us)[:most]) for d, us in groups.items()]
    return sorted(found, key=lambda group: (-group.count, group.url))


def _top(index: Index, limit: int) -> list[Top]:
    ranks = index.rows["pagerank"]
    best = np.argsort(-ranks, kind="stable")[:limit].tolist()
    return [Top(round(float(ranks[document]), 2), *index.name(document)) for document in best]
