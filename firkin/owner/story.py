"""A URL's story as `firkin why` tells it."""

from typing import Literal

from msgspec import Struct, field


class Chapter(Struct):
    topic: str
    state: Literal["ok", "stop", "note"]
    lines: list[str]
    verdict: str = ""  # what it means for the page, if this is where it stopped


class Contest(Struct):
    query: str
    rank: int | None  # None if it is not among the results that can be had
    score: float | None
    signals: dict[str, float]
    winner: str
    winner_score: float
    winner_signals: dict[str, float]

    def table(self) -> list[tuple[str, float | None, float]]:
        """The page's score beside the winner's, by signal and then in all."""
        names = dict.fromkeys([*self.winner_signals, *self.signals])
        rows = [
            (name, self.signals.get(name, 0) if self.signals else None, theirs)
            for name in names
            if (theirs := self.winner_signals.get(name, 0)) or self.signals.get(name)
        ]
        return [*rows, ("score", self.score, self.winner_score)]


class Story(Struct):
    url: str
    verdict: str = ""
    indexed: bool = False  # as a result of its own
    chapters: list[Chapter] = field(default_factory=list)
    contest: Contest | None = None
