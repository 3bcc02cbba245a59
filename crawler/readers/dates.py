"""Dates as documents state them."""

import re
from contextlib import suppress
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime

_YEAR_FIRST = re.compile(r"(\d{4})(?:[-/.](\d\d?)(?:[-/.](\d\d?))?)?", re.ASCII)
_EARLIEST = datetime(1, 1, 1, tzinfo=UTC).timestamp()
_LATEST = datetime(9999, 12, 31, 23, 59, 59, tzinfo=UTC).timestamp()
_SPELLED = ("%B %d, %Y", "%b %d, %Y", "%d %B %Y", "%d %b %Y", "%d-%b-%Y", "%B %Y", "%b %Y")


def as_date(seconds: float) -> float | None:
    """None unless it falls in the years 1 to 9999, which are all that can be shown."""
    return float(seconds) if _EARLIEST <= seconds <= _LATEST else None


def parse_date(text: str) -> float | None:
    """Seconds since 1970. A year or a month stands for its start; 01/02/2024 is ambiguous: None."""
    text = text.strip()
    if found := _YEAR_FIRST.fullmatch(text):
        text = "-".join((number or "1").zfill(2) for number in found.groups())
    for parse in (datetime.fromisoformat, parsedate_to_datetime, _spelled):
        with suppress(ValueError, OverflowError):
            moment = parse(text.replace("/", "-"))
            return as_date(moment.replace(tzinfo=moment.tzinfo or UTC).timestamp())
    return None


def _spelled(text: str) -> datetime:
    for form in _SPELLED:
        with suppress(ValueError):
            return datetime.strptime(text, form)
    raise ValueError(text)
