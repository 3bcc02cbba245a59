"""The frontier: every URL that the crawl knows, and whether it waits, is leased or is done."""

from crawler.frontier.contract import (
    UNKNOWN_VERSION,
    Census,
    Frontier,
    Held,
    History,
    Hold,
    Pace,
    Role,
    Row,
    Settled,
)
from crawler.frontier.sqlite import SqliteFrontier

__all__ = [
    "UNKNOWN_VERSION",
    "Census",
    "Frontier",
    "Held",
    "History",
    "Hold",
    "Pace",
    "Role",
    "Row",
    "Settled",
    "SqliteFrontier",
]
