"""What the crawl log adds up to."""

from collections import Counter, defaultdict
from contextlib import suppress
from ipaddress import ip_address
from itertools import pairwise
from typing import NamedTuple

from msgspec import Struct

from crawler.addresses import Networks
from firkin.owner.crawl import Crawl
from firkin.wording import moment
from pagestore.crawllog import Event, Fate, read_run, whole_runs
from pagestore.urls import origin

_PAGES = (Fate.STORED, Fate.UNCHANGED)
_ERRORS = (Fate.GONE, Fate.FAILED, Fate.CRASHED)
_ABOUT_SITES = (Fate.ROBOTS, Fate.PARKED, Fate.TRAP)
_STEPS = 12


class Run(Struct):
    began: str
    seconds: float
    stored: int
    unchanged: int
    errors: int


class Step(Struct):
    after_seconds: float
    pages: int


class Pace(Struct):
    server: str
    site: str
    requests: int
    robots_delay: float  # what the site asks for
    site_gap: float | None  # the shortest
    server_delay: float  # what the settings ask for
    server_gap: float | None


class History(NamedTuple):
    runs: list[Run]  # newest first
    progress: list[Step]  # of the newest
    latest: dict[str, Event]  # by URL
    paces: list[Pace]  # each from the last run that visited its site


def read_history(crawl: Crawl) -> History:
    found: list[Run] = []
    progress: list[Step] = []
    latest: dict[str, Event] = {}
    paces: dict[str, Pace] = {}
    for paths in whole_runs(crawl.folder):
        logged = (event for path in paths for event in read_run(path))
        if not (events := sorted(logged, key=lambda event: event.time)):
            continue
        began, fates = events[0].time, Counter(event.fate for event in events)
        seconds = events[-1].time - began
        errors = sum(fates[fate] for fate in _ERRORS)
        pages = [fates[fate] for fate in _PAGES]
        found.append(Run(moment(began), round(seconds, 1), pages[0], pages[1], errors))
        times = [event.time - began for event in events if event.fate in _PAGES]
        ends = sorted({round(seconds * (n + 1) / _STEPS + 0.05, 1) for n in range(_STEPS)})
        progress = [Step(end, sum(time <= end for time in times)) for end in ends]
        latest.update((event.url, event) for event in events if event.fate not in _ABOUT_SITES)
        paces.update((pace.site, pace) for pace in _paces(crawl, events))
    return History(found[::-1], progress, latest, sorted(paces.values(), key=_by_server))


def _by_server(pace: Pace) -> tuple[str, str]:
    return pace.server, pace.site


def _paces(crawl: Crawl, events: list[Event]) -> list[Pace]:
    sites = {origin(event.url): event for event in events if event.fate is Fate.ROBOTS}
    by_site, by_server = defaultdict[str, list[float]](list), defaultdict[str, list[float]](list)
    for event in events if sites else ():
        sent = event.status or event.seconds
        if sent and (robots := sites.get(site := origin(event.url))):
            by_site[site].append(event.time)
            by_server[robots.server].append(event.time)
    gaps = {server: _shortest(times) for server, times in by_server.items()}
    return [
        Pace(
            server := sites[site].server,
            site,
            len(times),
            sites[site].delay,
            _shortest(times),
            _server_delay(crawl, server),
            gaps[server],
        )
        for site, times in by_site.items()
    ]


def _shortest(times: list[float]) -> float | None:
    return min((round(b - a, 3) for a, b in pairwise(times)), default=None)


def _server_delay(crawl: Crawl, server: str) -> float:
    settings, own = crawl.settings, False
    with suppress(ValueError):  # a name that only a proxy knows
        own = ip_address(server) in Networks("OWN_SERVERS", settings.getlist("OWN_SERVERS"))
    return max(settings.getfloat("DOWNLOAD_DELAY"), 0 if own else settings.getfloat("SERVER_DELAY"))
