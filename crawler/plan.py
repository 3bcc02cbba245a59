"""Which seeds a run crawls, and so whether it resumes an unfinished crawl."""

from collections.abc import Iterable
from typing import Self

import msgspec

from crawler.frontier import Frontier
from crawler.seeds import Seed, remembered
from pagestore.errors import FirkinError
from pagestore.inbox import Queued
from pagestore.urls import normalise


class Plan(msgspec.Struct):
    """What makes two runs one crawl."""

    seeds: list[tuple[str, str]] = []  # each with its scope
    fast: bool = False
    submitted: list[str] = []  # those of the seeds that came from the inbox

    @classmethod
    def of(cls, seeds: list[Seed], fast: bool) -> Self:
        scopes = sorted((seed.url, seed.scope) for seed in seeds)
        return cls(scopes, fast, sorted(seed.url for seed in seeds if seed.submitted))

    def encode(self) -> str:
        return msgspec.json.encode(self).decode()


def choose_seeds(
    frontier: Frontier, typed: list[str], inbox: Iterable[Queued], scope: str | None, shared: bool
) -> list[Seed]:
    """Those typed, or else the unfinished crawl's, or else all that are remembered.

    Submitted sites join them, but a new one waits rather than restart an unfinished crawl.
    """
    known = remembered(frontier)
    running = frontier.unfinished_plan()
    plan = msgspec.json.decode(running or "{}", type=Plan)
    planned = dict(plan.seeds)
    unfinished = [url for url in planned if url not in plan.submitted]
    # A shared crawl may have begun with no seeds but those pushed to it.
    joining = shared and running is not None and not typed
    if typed:
        own = [url for url in map(normalise, typed) if url]
    elif unfinished or joining:
        own = unfinished
    else:
        own = [url for url, seed in known.items() if not seed.submitted]
    named, submitted = set(own), plan.submitted
    if not (planned or joining) or named != set(unfinished):
        queued = [entry.url for entry in inbox if entry.kind == "site" and entry.url not in known]
        submitted = [*submitted, *queued, *(url for url in known if known[url].submitted)]
    seeds = [known.get(url) or Seed(url) for url in dict.fromkeys([*own, *submitted])]
    if not (seeds or shared):
        raise FirkinError("There is nothing to crawl yet. Name a URL: `firkin crawl URL`.")
    for seed in seeds:
        seed.submitted = seed.url not in named
        if not seed.submitted:
            seed.scope = scope or planned.get(seed.url, seed.scope)
    return seeds
