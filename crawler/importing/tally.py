"""What an import has done, in numbers and in words."""

import time
from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path

from pagestore.crawllog import Fate

_LABELS = {
    Fate.FETCHED: "not stored by any pipeline",
    Fate.DROPPED: "dropped by a pipeline",
    Fate.CRASHED: "not stored because a pipeline raised",
    Fate.NOINDEX: "noindex",
    Fate.REDIRECTED: "redirected",
    Fate.DISALLOWED: "disallowed by robots.txt",
    Fate.GONE: "gone",
    Fate.UNREADABLE: "in other formats",
    Fate.FAILED: "bad, and left out",
}


@dataclass
class Tally:
    folder: Path
    fates: Counter[Fate] = field(default_factory=Counter)
    finished: bool = False
    error: Exception | None = None  # what stopped it
    started: float = field(default_factory=time.monotonic)

    @property
    def empty(self) -> bool:
        return not self.fates.keys() - {Fate.UNREADABLE, Fate.FAILED, Fate.CRASHED}

    def others(self) -> str:
        return ", ".join(f"{n:,} {say}" for fate, say in _LABELS.items() if (n := self.fates[fate]))

    def line(self) -> str:
        pages, others = self.fates[Fate.STORED], self.others()
        return (
            f"Imported {pages:,} page{'s' * (pages != 1)} in {time.monotonic() - self.started:.1f} "
            f"s into {self.folder}" + (f"; {others}." if others else ".")
        )
