"""Visitors' votes: counted, turned into boosts, and written as judgments for `firkin eval`."""

from collections.abc import Iterable
from pathlib import Path

import msgspec

from firkin.trec import as_word
from indexer.options import IndexOptions
from pagestore.errors import DamagedError
from pagestore.folder import DataFolder, replace_file
from pagestore.text import one_line
from searcher.web.feedback import Feedback

_MOST_BOOST = 0.2
_DOUBT = 2  # so that one vote earns a third of it


class Tally(msgspec.Struct):
    query: str
    url: str
    yes: int = 0
    no: int = 0


def tallies(folder: DataFolder) -> list[Tally]:
    """For each query and page, most votes first. Queries that differ only in case are one."""
    found: dict[tuple[str, str], Tally] = {}
    spellings: dict[str, str] = {}
    for vote in Feedback(folder).votes():
        query = spellings.setdefault(vote.query.casefold(), vote.query)
        tally = found.setdefault((query, vote.url), Tally(query, vote.url))
        tally.yes += vote.helpful
        tally.no += not vote.helpful
    return sorted(found.values(), key=lambda tally: (-tally.yes - tally.no, tally.query, tally.url))


def earned_boosts(counted: Iterable[Tally]) -> dict[str, float]:
    """By URL. A boost holds for every query, so all of a page's votes count."""
    sums: dict[str, tuple[int, int]] = {}
    for tally in counted:
        yes, no = sums.get(tally.url, (0, 0))
        sums[tally.url] = yes + tally.yes, no + tally.no
    return {u: round(_MOST_BOOST * (y - n) / (y + n + _DOUBT), 3) for u, (y, n) in sums.items()}


def _path(folder: DataFolder) -> Path:
    return Feedback(folder).folder / "boosts.json"


def boosts(folder: DataFolder) -> dict[str, float]:
    """Those that the owner has accepted."""
    try:
        return msgspec.json.decode(_path(folder).read_bytes(), type=dict[str, float])
    except FileNotFoundError:
        return {}
    except msgspec.DecodeError as error:
        raise DamagedError(f"{_path(folder)} is damaged ({error}). Delete it.") from None


def save_boosts(folder: DataFolder, amounts: dict[str, float]) -> None:
    _path(folder).parent.mkdir(mode=0o700, exist_ok=True)
    kept = {url: amount for url, amount in amounts.items() if amount}
    replace_file(_path(folder), msgspec.json.format(msgspec.json.encode(kept)))


def with_boosts(options: IndexOptions, folder: DataFolder) -> IndexOptions:
    """The setting BOOST has the last word on a page that both name."""
    # BOOST reads a final slash as a whole folder. With an empty fragment it is one page.
    voted = {
        url + "#" * url.endswith("/"): amount
        for url, amount in boosts(folder).items()
        if url not in options.boost
    }
    return msgspec.structs.replace(options, boost=voted | options.boost)


def judgments(counted: list[Tally]) -> dict[str, str]:
    """TREC files by name. A page is relevant if most said so, and unjudged on a tie."""
    decided = sorted((t for t in counted if t.yes != t.no), key=lambda t: (t.query, t.url))
    ids = {query: n for n, query in enumerate(dict.fromkeys(t.query for t in decided), 1)}
    return {
        "queries.tsv": "".join(f"{n}\t{_as_text(query)}\n" for query, n in ids.items()),
        "qrels.txt": "".join(
            f"{ids[t.query]} 0 {as_word(t.url)} {int(t.yes > t.no)}\n" for t in decided
        ),
    }


def _as_text(query: str) -> str:
    """A space in front keeps a spreadsheet from reading a formula, and changes no search."""
    query = one_line(query)
    return " " * query.startswith(("=", "+", "-", "@", '"')) + query
