"""Seeds: the URLs that the owner names, and what the data folder remembers of them."""

import logging
import re
from collections.abc import Iterable, Iterator
from pathlib import Path

import msgspec

from crawler.frontier import Frontier
from pagestore.errors import FirkinError
from pagestore.text import one_line
from pagestore.urls import hostname, normalise

logger = logging.getLogger(__name__)

_HAS_SCHEME = re.compile(r"[a-z][a-z0-9+.-]*:(?!\d+(?:[/?#]|$))(?![^/]*@)", re.IGNORECASE)
_LOCAL_HOST = re.compile(r"[^.]+|[\d.]+|.*\.localhost")
_COMMENT = re.compile(r"(?:^|\s)#")
_TWO_FIELDS = re.compile(r'[\s\0"]|^[^?]*[,;]https?://')
_LOGIN = re.compile(r"[^/]*@")
# The password's `/`, `?` or `#` ends the authority early, which makes a host of what precedes it.
_CUT_LOGIN = re.compile(r"(?:\w+://)?+[^/?#:\[]*:(?!\d+[/?#])[^/?#]*[/?#].*[^/]@[\w-]+[.:/]")


class Seed(msgspec.Struct, omit_defaults=True):
    url: str
    scope: str = "folder"
    moved: str = ""  # where its redirect carried the scope
    login: bool = False  # it was crawled with credentials
    submitted: bool = False  # through the server, so it gets no credentials and no private address


class _Pushed(msgspec.Struct):
    url: str


def seed_urls(lines: Iterable[str]) -> list[str]:
    """Absolute URLs from what a user typed or listed. They may still hold credentials."""
    texts = (line.strip("\ufeff \t\r\n") for line in lines)
    return [_absolute(text) for text in texts if text and not text.startswith("#")]


def pushed_urls(entries: Iterable[tuple[int, bytes]]) -> Iterator[tuple[int, bytes, str]]:
    """The good ones of the numbered entries of scrapy-redis's start-URL list, each with its URL."""
    for number, entry in entries:
        try:
            yield number, entry, _pushed_url(entry)
        except FirkinError as error:
            logger.warning("Left out an entry of the start-URL list: %s", error)


def _pushed_url(entry: bytes) -> str:
    try:
        text = entry.decode().strip()
        if text.startswith("{"):
            text = msgspec.json.decode(text, type=_Pushed).url
    except (UnicodeError, msgspec.DecodeError):
        text = ""
    if not (urls := seed_urls([text])):
        raise FirkinError('Push a URL, or JSON such as {"url": "https://example.org/"}.')
    return urls[0]


def read_seeds(path: str) -> list[str]:
    """A file with a URL on each line. A `#` that follows white space starts a comment."""
    try:
        lines = Path(path).read_text(encoding="utf-8-sig").splitlines()
    except OSError as error:
        raise FirkinError(f"Cannot read the seed file {path}: {error.strerror}.") from None
    except UnicodeError:
        raise FirkinError(f"The seed file {path} is not UTF-8 text. Save it as UTF-8.") from None
    urls = []
    for number, line in enumerate(lines, 1):
        # A spreadsheet pads the line with separators, and may quote the URL.
        text = _COMMENT.split(line, 1)[0].strip().rstrip(",;\t ").strip("\"'").strip()
        try:
            if _TWO_FIELDS.search(text):
                raise FirkinError("Give one URL and nothing else, with any space in it as %20.")
            urls += seed_urls([text])
        except FirkinError as error:
            raise FirkinError(f"{path}, line {number}: {error}") from None
    if not urls:
        raise FirkinError(f"The seed file {path} lists no URL. Put one on each line.")
    return urls


def _absolute(text: str) -> str:
    if _CUT_LOGIN.match(text):
        raise FirkinError(
            "A URL seems to hold a password with / ? or # in it. "
            "Write those as %2F %3F %23, or set HTTPAUTH_USER and HTTPAUTH_PASS."
        )
    url = text
    if not _HAS_SCHEME.match(text) and not text.startswith(("/", ".")):
        # Certificates are for public names, so a bare name or address is taken to speak http.
        local = _LOCAL_HOST.fullmatch(hostname(normalise(f"http://{text}") or ""))
        url = f"{'http' if local else 'https'}://{text}"
    if normalise(url) is None:
        raise FirkinError(
            f"{one_line(_LOGIN.sub('', text))!r} is not an http or https URL. "
            "Give one like https://example.org/docs/."
        )
    return url


def remembered(frontier: Frontier) -> dict[str, Seed]:
    seeds = (msgspec.json.decode(note, type=Seed) for note in frontier.notes("seed ") if note)
    return {seed.url: seed for seed in seeds}


def remember(frontier: Frontier, seed: Seed) -> None:
    frontier.save_note(f"seed {seed.url}", msgspec.json.encode(seed).decode())


def drop_seed(frontier: Frontier, seed: Seed) -> None:
    frontier.save_note(f"seed {seed.url}", "")
