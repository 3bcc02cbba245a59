"""What a crawl has done, in numbers and in words."""

import time
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path

from pagestore.crawllog import Event, Fate

_PAGES = (Fate.STORED, Fate.UNCHANGED, Fate.FETCHED, Fate.DROPPED, Fate.NOINDEX, Fate.CRASHED)
_ERRORS = (Fate.GONE, Fate.FAILED, Fate.CRASHED)
_LABELS = {
    Fate.STORED: "stored",
    Fate.UNCHANGED: "unchanged",
    Fate.FETCHED: "not stored by any pipeline",
    Fate.DROPPED: "dropped by a pipeline",
    Fate.CRASHED: "not stored because a pipeline or callback raised",
    Fate.NOINDEX: "noindex",
    Fate.REDIRECTED: "redirected",
    Fate.UNREADABLE: "in other formats",
    Fate.DISALLOWED: "disallowed by robots.txt",
    Fate.DENIED: "removed by DENY_URLS",
    Fate.GONE: "missing or forbidden",
    Fate.FAILED: "failed",
    Fate.HELD: "kept as they were",
    Fate.TRAP: "where DETECT_TRAPS ended an endless series",
    Fate.OVER_LIMIT: "left out by MAX_PAGES_PER_HOST",
}
_PARKED_SHOWN = 5


@dataclass
class CrawlSummary:
    folder: Path
    fates: Counter[Fate] = field(default_factory=Counter)
    parked: dict[str, str] = field(default_factory=dict)  # origin to reason
    given_up: set[str] = field(default_factory=set)  # origins that no later crawl will try
    held: dict[str, tuple[int, int]] = field(default_factory=dict)  # pages kept, and checked
    first_failure: Event | None = None
    notes: list[str] = field(default_factory=list)
    failures: list[str] = field(default_factory=list)  # of seeds that led to no page
    resumed: bool = False
    shared: bool = False  # other workers took part, and their pages are not counted here
    gentle: bool = False  # SERVER_DELAY set the pace of some site
    reason: str = ""  # Scrapy's finish reason
    waiting: int = 0
    seconds: float = 0
    started: float = field(default_factory=time.monotonic)
    error: Exception | None = None  # what stopped it

    @property
    def pages(self) -> int:
        return sum(self.fates[fate] for fate in _PAGES)

    @property
    def errors(self) -> int:
        return sum(self.fates[fate] for fate in _ERRORS)

    @property
    def interrupted(self) -> bool:
        """By Ctrl-C or SIGTERM."""
        return self.reason in ("shutdown", "")

    def count(self, events: Iterable[Event]) -> None:
        for event in events:
            self.fates[event.fate] += 1
            if self.first_failure is None and event.fate in (*_ERRORS, Fate.DISALLOWED):
                self.first_failure = event

    def end(self, reason: str, waiting: int) -> None:
        self.reason, self.waiting = reason, waiting
        self.seconds = time.monotonic() - self.started

    def warnings(self) -> list[str]:
        """What the owner must hear of even when the summary is not shown."""
        return self.notes + [
            f"{kept:,} of the {checked:,} pages checked on {site} have vanished or become one "
            "page, as after a bad deploy or an expired login. Their old versions stay. "
            "If the change is meant, crawl again with --confirm-removals."
            for site, (kept, checked) in self.held.items()
        ]

    def lines(self) -> list[str]:
        counts = ", ".join(
            f"{n:,} {say}" for fate, say in _LABELS.items() if (n := self.fates[fate])
        )
        resumed = self.resumed and not self.shared
        lines = [
            f"{'Resumed and crawled' if resumed else 'Crawled'} {self.pages:,} "
            f"page{'s' * (self.pages != 1)} in {self.seconds:.1f} s into {self.folder}"
            + (f": {counts}." if counts else ".")
        ]
        if self.shared:
            lines.append("That is this worker's share. `firkin report` covers all of them.")
        elif self.errors:
            lines.append("`firkin report` lists the failures, and `firkin why URL` explains one.")
        parked = [(site, why) for site, why in self.parked.items() if site not in self.given_up]
        lines += [f"Left {site} for the next crawl: {why}." for site, why in parked[:_PARKED_SHOWN]]
        if len(parked) > _PARKED_SHOWN:
            lines.append(
                f"{len(parked) - _PARKED_SHOWN:,} more sites were left; see the crawl log."
            )
        lines += self.warnings()
        if self.reason != "finished":
            lines.append(
                f"Stopped early ({self.reason}) with {self.waiting:,} URLs waiting. "
                "The same command resumes."
            )
        return lines
