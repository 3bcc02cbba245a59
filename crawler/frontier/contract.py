"""What the scheduler asks of a frontier. Every call takes a batch, so it can be one round trip."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from enum import IntEnum
from typing import NamedTuple, Protocol

from msgspec import Struct

# Row.version when the repository may hold any version of the page, or none.
UNKNOWN_VERSION = -1
# The priority that a row loses with each failed attempt.
RETRY_PENALTY = 1000


class Role(IntEnum):
    PAGE = 0
    SITEMAP = 1
    REQUEST = 2  # made by an ordinary Scrapy spider
    FEED = 3  # a sitemap that robots.txt does not lead to again, so it outlasts its round


class History(Struct, array_like=True, frozen=True, gc=False):
    """What the fetches of a page have shown. Times are in seconds since 1970."""

    first_seen: float = 0
    checked: float = 0  # its last conclusive answer
    changed: float = 0  # when its text was last found changed
    revisits: int = 0
    changes: int = 0
    text: int = 0  # checksum of the stored title and text; 0 if it has no content
    etag: bytes = b""
    modified: bytes = b""  # Last-Modified
    robots: bytes = b""  # X-Robots-Tag
    recipe: int = 0  # crawler.freshness.recipe_of the crawl that stored it
    title: int = 0  # a checksum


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
    drift: int = 0  # see crawler.traps
    sitemap: str = ""  # the last sitemap or feed to list it
    lastmod: float = 0  # the latest date that any gave it
    period: float = 0  # its changefreq in seconds
    history: History = History()


class Settled(NamedTuple):
    key: int
    version: int
    again: bool = False  # wait for another attempt, behind the origin's other rows
    history: History | None = None  # None keeps the old one
    due: float = 0  # from when a fast round is to fetch it


class Held(NamedTuple):
    """A stored page whose new state waits for the verdict of crawler.removals."""

    key: int
    origin: str
    was: int  # checksums, 64 bits
    becomes: int


class Hold(NamedTuple):
    held: Held
    outcome: bytes


class Census(NamedTuple):
    """Counts of an origin's pages."""

    stored: int = 0  # with content
    confirmed: int = 0  # with content that was fetched in this round, and is older than the round
    checked: int = 0  # with any conclusive answer in this round


class Pace(NamedTuple):
    """What a restart must know so as not to hurry a site."""

    delay: float = 0
    due: float = 0  # seconds since 1970


class Frontier(Protocol):
    """A *round* is one whole crawl, across any restarts. A row is done once in each."""

    def begin(self, plan: str, fast: bool = False) -> bool:
        """Resume the round if it is unfinished and has this plan (True), or else start a new one.

        A new round has nothing waiting or held. A `fast` one leaves out rows that are not due.
        """

    def finish(self) -> None: ...

    def unfinished_plan(self) -> str | None: ...

    def add(self, rows: Sequence[Row]) -> None:
        """Make the rows wait, except those already known in this round.

        A row from a sitemap also updates `sitemap`, `lastmod` and `period`, which may make it due.
        A seed is always due.
        """

    def revisit(self, origins: Sequence[str], priority: Callable[[str, int], float]) -> None:
        """Make every known page and feed of these origins wait, if it is not in this round.

        `priority` is given each one's URL and depth. An origin is revisited once in a round.
        """

    def promote(self, gains: Mapping[int, float]) -> None:
        """Raise the priority of those of these keys that wait."""

    def lease(self, origin: str, limit: int, worker: str) -> list[Row]:
        """The origin's best waiting rows. Nobody else gets them until settled or released."""

    def settle(self, outcomes: Sequence[Settled]) -> None:
        """End leases. Call only when their pages are durable and their links have been added."""

    def hold(self, holds: Sequence[Hold]) -> None:
        """End leases, keeping their outcomes until they are settled. The rows are due at once."""

    def held(self) -> list[Held]: ...

    def held_outcome(self, key: int) -> bytes: ...

    def census(self) -> dict[str, Census]:
        """By origin. It may take a pass over all rows."""

    def release(self, worker: str, stored: bool = True) -> None:
        """Make a worker's leases wait again. If it may have `stored` them, versions are unknown."""

    def find(self, key: int) -> Row | None: ...

    def rows(self) -> Iterator[Row]:
        """Every known row, in no order."""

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
