"""Why a seed or a sitemap that the owner named gave less than was meant, and what to do."""

import re
from collections.abc import Iterable
from urllib.parse import unquote

from crawler.failures import PROXY_LOGIN
from crawler.frontier import Role, Row
from crawler.scope import Scope
from crawler.summary import CrawlSummary
from crawler.visit import Visit
from pagestore.crawllog import Event, Fate
from pagestore.urls import origin

_LOGIN_PAGE = re.compile(r"(?<![a-z])(?:(?:log|sign)[-_]?[io]n|sso|oauth|saml)(?![a-z])", re.I)
_SIGN_IN = "which looks like a login page. Put a signed-in browser's Cookie in SITE_HEADERS"
_SHELL_CHARACTERS = 200  # a page with no more text than this may be waiting for its scripts


def is_login_gate(source: str, target: str) -> bool:
    """Whether a redirect leads to a login page that is told to come back to the source."""
    address, _, query = target.partition("?")
    path = unquote(source.removeprefix(origin(source)))
    return bool(_LOGIN_PAGE.search(address.removeprefix(origin(target)))) and path in unquote(query)


class Diagnosis:
    def __init__(self, scope: Scope, remembered: Iterable[str]) -> None:
        self.remembered = set(remembered)  # the seeds that a crawl with no URL takes up
        self._scope = scope
        self._seeds: dict[str, Event] = {}  # and where they redirect
        self._sitemaps: dict[str, Event] = {}
        self._doubts: dict[str, str] = {}  # of seeds that answered, but perhaps not with the site

    def note_page(self, visit: Visit, body: bytes) -> None:
        bare = not (visit.row.depth or visit.redirect or visit.links)
        if bare and len(visit.text) < _SHELL_CHARACTERS and b"<script" in body:
            self._doubts[visit.row.url] = "has no links and little text. Firkin runs no JavaScript"

    def note_redirect(self, seed: str, target: str) -> None:
        if _LOGIN_PAGE.search(target) and not _LOGIN_PAGE.search(seed):
            self._doubts[seed] = f"redirects to {target}, {_SIGN_IN}"

    def note_fate(self, row: Row, event: Event) -> None:
        if row.role == Role.FEED and not row.referrer:
            self._sitemaps[row.url] = event
        elif row.role == Role.PAGE and not row.depth:
            self._seeds[row.url] = event

    def report(self, seeds: list[str], summary: CrawlSummary) -> None:
        summary.notes += [f"{url} {doubt}." for url, doubt in self._doubts.items()]
        summary.notes += [
            f"The sitemap {url} gave nothing: {event.detail}."
            for url, event in self._sitemaps.items()
            if event.fate is not Fate.SITEMAP
            or not 0 < event.status < 400
            or event.detail == "0 URLs"
        ]
        # An unfinished crawl resumes with all of its seeds.
        kept = self.remembered if summary.reason == "finished" else set(seeds)
        for url in seeds:
            again = (
                "try again later" if url in kept else "name it again later: it is not remembered"
            )
            if cause := self._failure(url, summary.parked, f"Check the URL, or {again}"):
                summary.failures.append(f"Cannot crawl {url}: {cause}.")
        summary.given_up = set(map(origin, seeds)) - set(map(origin, kept))

    def _failure(self, url: str, parked: dict[str, str], remedy: str) -> str | None:
        passed: list[str] = []
        while (event := self._seeds.get(url)) and event.fate is Fate.REDIRECTED:
            passed.append(url)
            url = event.detail
            if url in passed:
                return "its redirects go round in a loop"
            if refusal := self._scope.refusal(url):
                if passed[-1] in self._doubts:
                    return f"it {self._doubts[passed[-1]]}"
                return (
                    f"it redirects to {url}, which is {refusal}. Crawl that URL, or widen --scope"
                )
        if event is None or event.fate is Fate.RETRIED:
            cause = parked.get(origin(url))
            return cause and _advised(cause, remedy)
        if event.fate is Fate.DISALLOWED:
            return "its robots.txt disallows it. The site's owner can allow the agent Firkin"
        if event.fate is Fate.UNREADABLE:
            return f"Firkin does not read {event.detail or 'its format'}. Name an HTML page"
        if event.status in (401, 403):
            return f"{event.detail}. Give credentials with HTTPAUTH_USER or SITE_HEADERS"
        if event.fate in (Fate.GONE, Fate.FAILED):
            return PROXY_LOGIN if event.status == 407 else _advised(event.detail, remedy)
        return None


def _advised(cause: str, remedy: str) -> str:
    """Unless the cause names a remedy of its own."""
    return cause if "; " in cause else f"{cause}. {remedy}"
