"""The guard against losing most of a site at once, to a bad deploy or an expired login.

An outcome that may be part of such a loss waits in the frontier, and the repository keeps the
old page. When the run ends, each site's losses are weighed against the pages found alive.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import lz4.block
import msgspec
from xxhash import xxh3_64_intdigest

from crawler.frontier import Census, Held, Hold, Settled
from crawler.outcome import Outcome
from crawler.visit import Visit
from pagestore.crawllog import Event, Fate
from pagestore.page import Page
from pagestore.urls import origin
from pagestore.warc import Capture

_VANISHED = 0  # as Held.becomes
_SIZEABLE = 10  # stored pages
_FOLD = 3  # different pages that become the same one
# The first page of a fold looks like any edit, so this many of a site's new texts wait too.
_FIRST_EDITS = 16
_MAX_TEXTS = 1 << 18
_NOTICE_CHARACTERS = 5000
_HAS_DIGIT = re.compile(r"\d")

_decode = msgspec.msgpack.Decoder(tuple[Event, list[tuple[Page, list[Any]]], Settled]).decode


class Suspects:
    """Picks the outcomes that must wait for the verdict."""

    def __init__(self) -> None:
        self._texts: set[tuple[str, int]] = set()
        self._edits: Counter[str] = Counter()

    def hold(self, visit: Visit, outcome: Outcome) -> Hold | None:
        was = visit.row.history.text
        if not (was and outcome.records) or (becomes := self._becomes(visit, outcome)) is None:
            return None
        held = Held(visit.row.key, visit.turn.site.origin, was, becomes)
        return Hold(held, lz4.block.compress(msgspec.msgpack.encode(outcome)))

    def _becomes(self, visit: Visit, outcome: Outcome) -> int | None:
        fate, history = outcome.event.fate, outcome.settled.history
        if fate in (Fate.GONE, Fate.UNREADABLE) or visit.leaves_scope:
            return _VANISHED
        if fate is Fate.REDIRECTED:
            # A login page's query says where to go back to.
            return xxh3_64_intdigest(outcome.event.detail.partition("?")[0].encode())
        if fate is Fate.NOINDEX:
            # A login page says noindex too. Pages that keep their own texts are no fold.
            return _likeness(visit)
        if fate is Fate.STORED and history and history.text != visit.row.history.text:
            becomes = _likeness(visit) if visit.document else history.text
            return becomes if self._may_fold(visit.turn.site.origin, becomes) else None
        return None

    def _may_fold(self, site: str, text: int) -> bool:
        if (site, text) in self._texts:
            return True
        if len(self._texts) > _MAX_TEXTS:
            self._texts.clear()
        self._texts.add((site, text))
        self._edits[site] += 1
        return self._edits[site] <= _FIRST_EDITS


def _likeness(visit: Visit) -> int:
    """A checksum of the title and text. Under a new title, a short text may be a notice that
    repeats the address or gives a time or a request's number, so those are left out."""
    title, text = visit.document.title if visit.document else "", visit.text
    retitled = xxh3_64_intdigest(title.encode(errors="replace")) != visit.row.history.title
    if retitled and len(text) < _NOTICE_CHARACTERS:
        path = visit.row.url.removeprefix(origin(visit.row.url))
        text = " ".join(w for w in text.split() if path not in w and not _HAS_DIGIT.search(w))
    return xxh3_64_intdigest(f"{title}\n{text}".encode(errors="replace"))


def unpack(packed: bytes) -> Outcome:
    event, records, settled = _decode(lz4.block.decompress(packed))
    return Outcome(event, [(page, Capture(*source)) for page, source in records], settled)


class Verdict(NamedTuple):
    site: str
    release: list[int]  # keys
    keep: list[int]
    alarm: bool  # those to keep are most of the pages checked
    checked: int  # stored pages that answered in this round, those to keep included


def verdicts(held: Sequence[Held], census: dict[str, Census], finished: bool) -> Iterator[Verdict]:
    """In an unfinished round, losses are kept for as long as they could yet prove to be most."""
    sites: defaultdict[str, defaultdict[int, list[Held]]] = defaultdict(lambda: defaultdict(list))
    for entry in held:
        sites[entry.origin][entry.becomes].append(entry)
    for site, groups in sites.items():
        lost: list[int] = []
        rest: list[int] = []
        for becomes, group in groups.items():
            is_loss = becomes == _VANISHED or len({entry.was for entry in group}) >= _FOLD
            (lost if is_loss else rest).extend(entry.key for entry in group)
        alive = census[site].confirmed + len(rest)
        stored = census[site].stored
        alarm = stored >= _SIZEABLE and len(lost) > alive
        if alarm or (not finished and stored >= _SIZEABLE and 2 * alive < stored):
            yield Verdict(site, rest, lost, alarm, len(lost) + alive)
        else:
            yield Verdict(site, rest + lost, [], alarm, len(lost) + alive)
