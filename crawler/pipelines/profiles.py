"""An optional pipeline that finds the business profiles in a directory site."""

import re
from collections import Counter
from itertools import takewhile
from operator import eq
from typing import Any, Self

import phonenumbers
from scrapy.crawler import Crawler

from crawler.pipelines.fields import Fields
from pagestore.errors import FirkinError
from pagestore.page import NAVIGATION
from pagestore.text import Font, plain

_ASIDE = re.compile(f"[{Font.HIDDEN.mark}{Font.NAVIGATION.mark}][^\x03-\x07]*")
_FAX = re.compile(r"\b(?:tele)?fax\b\W*(?:(?:no|number)\W*)?$", re.IGNORECASE)
_TEMPLATE_LINES = 40  # remembered from each end of a page


class BusinessProfiles:
    """Adds `profile`, `company` and `phone` to a page with exactly one phone number of its own."""

    def __init__(self, region: str) -> None:
        if region not in phonenumbers.SUPPORTED_REGIONS:
            raise FirkinError(f"PHONE_REGION is a country code such as US or GB, not {region!r}.")
        self._region = region
        self._ends: dict[str, tuple[list[int], list[int]]] = {}  # by URL: its first and last lines
        self._names: dict[str, tuple[int, str]] = {}  # by URL: its listing's depth, and its name

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        return cls(crawler.settings["PHONE_REGION"].upper())

    def process_item(self, item: Any) -> Any:
        fields = Fields(item)
        url, depth = fields.get("url"), fields.get("depth") or 0
        phones = self._phones(self._own_lines(fields))
        listed_at, name = self._names.get(url, (depth, ""))
        company = name if listed_at < depth else fields.get("anchor_text")
        if len(phones) == 1 and company:
            fields.set("profile", True)
            fields.set("company", company)
            fields.set("phone", phones.pop())
        if fields.visit:
            self._note_names(fields.visit.links, depth)
        return item

    def _own_lines(self, fields: Fields) -> list[str]:
        """Without navigation, or the header and footer that the page shares with its referrer."""
        lines = str(fields.get("text") or "").split("\n")
        if fields.document:
            content = set(plain(_ASIDE.sub("", fields.document.text)).split("\n"))
            lines = [line for line in lines if line in content]
        keys = list(map(hash, lines))
        ends = self._ends[fields.get("url")] = keys[:_TEMPLATE_LINES], keys[::-1][:_TEMPLATE_LINES]
        theirs = self._ends.get(fields.get("referrer"), ([], []))
        header, footer = map(_shared, ends, theirs)
        return lines[header : len(lines) - footer]

    def _phones(self, lines: list[str]) -> set[str]:
        text = "\n".join(lines)
        return {
            phonenumbers.format_number(match.number, phonenumbers.PhoneNumberFormat.E164)
            for match in phonenumbers.PhoneNumberMatcher(text, self._region)
            if not _FAX.search(text, max(0, match.start - 20), match.start)
        }

    def _note_names(self, links: list[Any], depth: int) -> None:
        """A listing may link a profile several times. "More info" names many, and so is no name."""
        named = [(url, text) for url, text, flags in links if text and not flags & NAVIGATION]
        targets = Counter(text for _, text in named)
        for url, text in sorted(named, key=lambda link: targets[link[1]]):
            if url not in self._names or depth < self._names[url][0]:
                self._names[url] = depth, text


def _shared(ours: list[int], theirs: list[int]) -> int:
    return sum(takewhile(bool, map(eq, ours, theirs)))
