"""Pages as JSON Lines, in the form that `firkin import` reads."""

from collections.abc import Iterator
from contextlib import suppress
from datetime import UTC, datetime
from typing import Any

from msgspec.json import encode

from firkin.exports.output import Output
from firkin.terminal import inert, say
from firkin.wording import counted
from pagestore.current import current_pages
from pagestore.folder import DataFolder
from pagestore.page import Kind, Page
from pagestore.text import plain, unpack_text


def export(folder: DataFolder, prefix: str, output: Output) -> None:
    with output.open() as file:
        terminal = file.isatty()
        for page in released_pages(folder, prefix):
            line = encode(_record(page))
            file.write((inert(line.decode()).encode() if terminal else line) + b"\n")


def released_pages(folder: DataFolder, prefix: str) -> Iterator[Page]:
    """The live pages. Those that forbid quoting or copies keep only their title and links."""
    count = withheld = 0
    for page in current_pages(folder, prefix):
        if page.kind is Kind.CONTENT:
            count += 1
            if page.nosnippet or page.noarchive:
                withheld += 1
                page.text, page.description, page.keywords, page.fields = [], "", "", {}
                links = [link._replace(text="") for link in page.links.unpack()]
                page.links = page.links.pack(links)
            yield page
    note = f", {withheld:,} of them without text (nosnippet or noarchive)" if withheld else ""
    say(f"Exported from {counted(count, 'page')}{note}.")


def timestamp(seconds: float | None) -> str | None:
    with suppress(ValueError, OverflowError, OSError):
        if seconds is not None:
            return datetime.fromtimestamp(seconds, UTC).isoformat(timespec="seconds")
    return None


def _record(page: Page) -> dict[str, Any]:
    stated = {
        "description": page.description,
        "keywords": page.keywords,
        "authors": page.authors,
        "language": page.language,
        "date": timestamp(page.date),
        "canonical": page.target,
    }
    return {
        "url" if "://" in page.url else "id": page.url,
        "title": page.title,
        "text": plain(unpack_text(page.text)),
        **{name: value for name, value in stated.items() if value},
        "depth": page.depth,
        "links": [{"url": u, "text": t, "flags": f} for u, t, f in page.links.unpack()],
        **page.fields,
    }
