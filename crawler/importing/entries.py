"""What a source of imports yields."""

from typing import Any, NamedTuple, cast

from scrapy.http import Headers
from scrapy.responsetypes import responsetypes

from crawler.frontier import Row
from crawler.politeness import Turn
from crawler.readers import ReadOptions
from crawler.visit import Visit
from pagestore.page import Page
from pagestore.urls import url_key

MAX_NAME = 8192  # characters of a URL or an id


class Arrival(Visit):
    """A document that was not fetched, which the pipelines take for one that was."""

    def __init__(self, url: str, time: float, options: ReadOptions, place: str) -> None:
        super().__init__(Row(url_key(url), url), cast(Turn, None), options)
        self.time = time
        self.place = place
        self.history = 0.0, 0.0, 0  # the Page's first_seen, changed and changes, if they are known

    def item(self) -> dict[str, Any]:
        row = self.row
        return {
            "url": row.url,
            "depth": row.depth,
            "referrer": row.referrer,
            "anchor_text": row.anchor_text,
        }

    def receive(self, body: bytes, headers: Headers, status: int = 200) -> None:
        kind = responsetypes.from_args(headers, self.row.url, body=body)
        self.response = kind(self.row.url, status=status, headers=headers, body=body)


class RecordArrival(Arrival):
    """One that comes as fields, with nothing to parse."""

    fields: dict[str, Any]
    remark = ""  # for the user, though the record is kept

    def item(self) -> dict[str, Any]:
        return super().item() | self.fields


class Fault(NamedTuple):
    """A record or a file that was left out."""

    place: str
    cause: str


class Skip(NamedTuple):
    """A file in a format that has no reader."""

    url: str
    media_type: str


# A Page is a redirect, a removal or a disallowed URL, and goes through no pipeline.
Entry = Arrival | Page | Fault | Skip
