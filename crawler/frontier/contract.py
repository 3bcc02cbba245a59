"""What the scheduler asks of a frontier. Every call takes a batch, so it can be one round trip."""

from collections.abc import Mapping, Sequence
from enum import IntEnum
from typing import NamedTuple, Protocol

from msgspec import Struct

# Row.version when the repository may hold any version of the page, or none.
UNKNOWN_VERSION = -1


class Role(IntEnum):
    PAGE = 0
    SITEMAP = 1
    REQUEST = 2  # made by an ordinary Scrapy spider


class Row(Struct, gc=False):
    key: int  # 64 bits; rows with one key are one row
    url: str  # in normal form
    role: int = Role.PAGE
    priority: float = 0  # within its origin, highest first
    depth: int = 0
    hops: int = 0  # redirects since the last link
    referrer: str = ""
    anchor_text: str = ""
    request: str = ""  # a Request as JSON
    attempts: int = 0  # that failed in this round
    version: int = 0  # 63-bit checksum of what the repository holds; 0 for nothing


class Settled(NamedTuple):
    key: int
    version: int
    again: bool = False  # wait for another attempt, behind the origin's other rows


class Pace(NamedTuple):
    """What a restart must know so as not to hurry a site."""

    delay: float = 0
    due: float = 0  # seconds since 1970


class Frontier(Protocol):
    """A *round* is one whole crawl, across any restarts. A row is done once in each."""

    def begin(self, plan: str) -> bool:
        """Resume the round if it is unfinished and has this plan (True), or else start a new one.

        A new round has nothing waiting.
        """

    def finish(self) -> None: ...

    def unfinished_plan(self) -> str | None: ...

    def add(self, rows: Sequence[Row]) -> None:
        """Make the rows wait, except those already known in this round."""

    def revisit(self, origins: Sequence[str]) -> None:
        """Make every page of these origins that has a version wait, if it is not in this round."""

    def promote(self, gains: Mapping[int, float]) -> None:
        """Raise the priority of those of these keys that wait."""

    def lease(self, origin: str, limit: int, worker: str) -> list[Row]:
        """The origin's best waiting rows. Nobody else gets them until settled or released."""

    def settle(self, outcomes: Sequence[Settled]) -> None:
        """End leases. Call only when their pages are durable and their links have been added."""

    def release(self, worker: str) -> None:
        """Make a worker's leases wait again. It may have stored them, so versions are unknown."""

    def forget_versions(self) -> None:
        """Something else is writing to the repository, so no page may pass as unchanged."""

    def origins(self, waiting: bool) -> list[str]:
        """All known origins, or only those with waiting rows."""

    def __len__(self) -> int:
        """The rows that are waiting or leased."""

    def pace(self, origin: str) -> Pace: ...

    def save_paces(self, paces: Mapping[str, Pace]) -> None: ...

    def notes(self, prefix: str) -> list[str]:
        """Small texts that outlast rounds, such as the remembered seeds, in order of name."""

    def save_note(self, name: str, text: str) -> None: ...

    def close(self) -> None: ...
