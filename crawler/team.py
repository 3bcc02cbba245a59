"""The other processes of a crawl, as one of them sees it. This class is the team of one."""

from collections.abc import Awaitable, Callable
from typing import Any, NamedTuple

from crawler.politeness import Gate, Site


class Rules(NamedTuple):
    text: bytes  # of robots.txt
    life: float  # seconds for which it holds
    fetched: bool  # by this process


class Team:
    name = "0"  # under which this process leases
    run = ""  # names the time from the first worker's start to the last one's end
    shared = False
    over = True  # nobody else has work
    met_others = False
    gate: Gate | None = None

    def __init__(self) -> None:
        self.on_seeds: Callable[[list[tuple[int, bytes]]], None] = lambda pushed: None
        self.on_pause: Callable[[Site], None] = lambda site: None  # asked of another process
        self.on_lapse: Callable[[], None] = lambda: None  # its leases and latest rows are void

    def agree(self, terms: dict[str, Any]) -> None:
        """Raise unless the others have the same terms."""

    def is_mine(self, origin: str) -> bool:
        """Whether this process should lease the origin's rows."""
        return True

    def catch_up(self) -> None:
        """Call `on_seeds` if another process has changed them. Do so before using a lease."""

    async def rules(self, site: Site, fetch: Callable[[], Awaitable[bytes]], life: float) -> Rules:
        return Rules(await fetch(), life, True)

    def site_ready(self, site: Site) -> None:
        """The site has its server and its rules."""

    def count(self, name: str, own_count: int) -> int:
        """Add one to a count that all keep, given what this process makes it."""
        return own_count

    def beat(self, idle: bool) -> list[str]:
        """Show that this process lives, and learn which origins have got waiting rows."""
        return []

    def retire(self, finished: bool) -> tuple[bool, bool]:
        """Whether this process is to conclude the run, and whether the round has ended."""
        return True, finished
