"""Ending calendars and other series of pages that go on for ever and say nothing new.

A page is *barren* if another on its site had just the same words, numbers aside, or if its URL
gives a date that no real page has. *Drift* grows along links from barren pages and shrinks along
links from others. Past the limit, links to more of the series are not followed.
"""

import re
from datetime import UTC, datetime

from xxhash import xxh3_64_intdigest

from crawler.frontier import Row
from pagestore.urls import origin

LIMIT = 1000
# So a calendar ends after a dozen empty steps, and a bare counter after a thousand.
_STEP, _DATED_STEP, _IMPLAUSIBLE_STEP = 1, 80, 350
_FIRST_YEAR, _YEARS_AHEAD = 1900, 2
_MAX_VOCABULARIES = 1 << 16

_NUMBER = re.compile(r"-?\d+")
_YEAR = re.compile(
    r"(?<!\d)([12]\d{3})(?:[-/_.](?:0?[1-9]|1[0-2])|(?:0[1-9]|1[0-2])[0-3]\d)(?!\d)"
    r"|[?&](?:y|yr|year)=(\d{4})(?!\d)"
)
_CALENDAR = re.compile(r"[/?&_-](?:cal|calendar|date|day|week|month|year)[/=?.][^\d]{0,20}\d", re.I)
_WORD = re.compile(r"\b[^\W\d]\w*")
# Longer pages are not read for their words, which would cost more than parsing them.
_MAX_TEXT = 20_000


def _path(url: str) -> str:
    return url[len(origin(url)) :]


def _dated(path: str) -> bool:
    return bool(_YEAR.search(path) or _CALENDAR.search(path))


def in_series(url: str, source: str) -> bool:
    """Whether a link leads to a date, or to the same URL with other numbers."""
    return _dated(_path(url)) or _NUMBER.sub("0", url) == _NUMBER.sub("0", source)


class Traps:
    def __init__(self) -> None:
        self._vocabularies: set[tuple[str, int]] = set()
        self._years = range(_FIRST_YEAR, datetime.now(UTC).year + _YEARS_AHEAD + 1)

    def drift(self, row: Row, text: str) -> int:
        """The drift of the links from this page to more of its series."""
        path = _path(row.url)
        if not _NUMBER.search(path):
            return 0
        if (year := _YEAR.search(path)) and int(year[1] or year[2]) not in self._years:
            return row.drift + _IMPLAUSIBLE_STEP
        step = _DATED_STEP if _dated(path) else _STEP
        # A bare counter is a suspect only far from the seed, which spares nearly every page.
        if (step == _STEP and row.depth < 8) or len(text) > _MAX_TEXT:
            return row.drift
        words = " ".join(sorted(set(_WORD.findall(text))))
        vocabulary = origin(row.url), xxh3_64_intdigest(words.encode(errors="replace"))
        if vocabulary in self._vocabularies:
            return row.drift + step
        if len(self._vocabularies) > _MAX_VOCABULARIES:
            self._vocabularies.clear()
        self._vocabularies.add(vocabulary)
        return max(0, row.drift - step)
