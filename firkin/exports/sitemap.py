"""A sitemap of the index's public web pages."""

from collections.abc import Iterator
from html import escape
from urllib.parse import quote

from firkin.exports.output import Output
from firkin.exports.pages import timestamp
from firkin.terminal import say
from firkin.wording import counted
from indexer.documents import PRIVATE, THIN
from indexer.generations import current_generation
from indexer.index import Index
from pagestore.errors import FirkinError
from pagestore.folder import DataFolder
from pagestore.urls import normalise, origin
from searcher.owner import Rules

# The protocol's limits, for one file and for one URL.
MAX_URLS, MAX_BYTES, MAX_URL_LENGTH = 50_000, 50_000_000, 2047

_NAMESPACE = "http://www.sitemaps.org/schemas/sitemap/0.9"


def export(folder: DataFolder, prefix: str, output: Output) -> None:
    index = Index(current_generation(folder))
    pages = sorted(page for page in _pages(index) if page[0].startswith(prefix))
    if not pages:
        raise FirkinError("The index has no public web pages there, and a sitemap lists no others.")
    sites = sorted({origin(url) for url, _ in pages})
    parts = _split([_entry("url", *page) for page in pages])
    if len(parts) == 1:
        _write(output, "urlset", parts[0])
    elif (path := output.path) is None:
        raise FirkinError(f"{len(pages):,} URLs take several files. Name the first with --output.")
    else:
        paths = [path.with_stem(f"{path.stem}-{n}") for n in range(1, len(parts) + 1)]
        for target, part in zip([Output(p, output.force) for p in paths], parts, strict=True):
            _write(target, "urlset", part)
        entries = [_entry("sitemap", f"{sites[0]}/{quote(p.name)}", "") for p in paths]
        _write(output, "sitemapindex", entries)
    say(f"Exported {counted(len(pages), 'URL')}.")
    if len(sites) > 1:
        say(f"note: They are of {len(sites):,} sites. For one of them, add --under {sites[0]}")


def _pages(index: Index) -> Iterator[tuple[str, str]]:
    """Each URL with its date, but for exact copies and what is private, disallowed or banned."""
    rows = index.rows
    public = (rows["flags"] & (PRIVATE | THIN) == 0) & (Rules(index).static >= 0)
    for document in public.nonzero()[0]:
        row, (url, _) = rows[document], index.name(document)
        copy = row["original"] != document and row["checksum"] == rows[row["original"]]["checksum"]
        if not copy and len(url) <= MAX_URL_LENGTH and normalise(url) == url:
            yield url, timestamp(float(row["date"])) or ""


def _entry(tag: str, url: str, date: str) -> bytes:
    modified = f"<lastmod>{date}</lastmod>" if date else ""
    return f"<{tag}><loc>{escape(url)}</loc>{modified}</{tag}>\n".encode()


def _split(entries: list[bytes]) -> list[list[bytes]]:
    parts: list[list[bytes]] = [[]]
    size = 0
    for entry in entries:
        if len(parts[-1]) == MAX_URLS or size + len(entry) > MAX_BYTES:
            parts.append([])
            size = 0
        parts[-1].append(entry)
        size += len(entry)
    return parts


def _write(output: Output, tag: str, entries: list[bytes]) -> None:
    opening = f'<?xml version="1.0" encoding="UTF-8"?>\n<{tag} xmlns="{_NAMESPACE}">\n'
    with output.open() as file:
        file.writelines([opening.encode(), *entries, f"</{tag}>\n".encode()])
