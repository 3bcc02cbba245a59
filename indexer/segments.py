"""The map step: one repository segment into its forward barrels, kept in the build cache."""

from collections.abc import Sequence
from functools import lru_cache
from itertools import pairwise
from math import ceil
from operator import attrgetter
from pathlib import Path
from urllib.parse import unquote

import numpy as np
from xxhash import xxh3_64_hexdigest, xxh3_64_intdigest

from indexer import hits
from indexer.arrayfile import ArrayFile, ArrayWriter
from indexer.documents import DESCRIBED, NOARCHIVE, NOSNIPPET, PAGE_ROW, PRIVATE, WITH_FIELDS
from indexer.duplicates import shrink
from indexer.forward import write_forward
from indexer.hashing import hash_rows
from indexer.kernels import Array, stamp
from indexer.labels import field_values, label_key
from indexer.links import write_links
from indexer.ragged import Ragged, offsets_of
from indexer.scanner import TEXT_PADDING, Runs, Scan, scan
from indexer.texts import write_texts
from indexer.tokens import TITLE_BREAK
from pagestore.errors import DamagedError, VersionError
from pagestore.page import Kind, Page
from pagestore.pagefile import read_pages
from pagestore.text import Font, one_line, open_block
from pagestore.urls import authority, url_key

# The traits of the lines of `_phrases`.
_PHRASES = [
    hits.fancy_traits(hits.TITLE, 0),
    *(hits.fancy_traits(hits.URL, role) for role in (hits.HOST, hits.FOLDERS, hits.FILE_NAME)),
    *(hits.fancy_traits(hits.META, role) for role in range(hits.FIELDS + 1)),
]
_PIECE_MARK = Font.PLAIN.mark
_PAGE_ENDINGS = {"html", "htm", "xhtml", "shtml", "php", "asp", "aspx", "jsp"}
_FOLDER_PAGES = {"", "index", "default"}


def cache_name(segment: Path, default_language: str) -> str:
    """It changes when the segment does, or any code that reads it."""
    status = segment.stat()
    inputs = (status.st_size, status.st_mtime_ns, default_language, stamp(__name__))
    return f"{segment.stem}-{xxh3_64_hexdigest(repr(inputs).encode())}.forward"


def map_segment(segment: Path, forward: Path, default_language: str) -> None:
    try:
        for path in (forward, forward.with_suffix(".text")):
            ArrayFile(path).verify_all()
    except (FileNotFoundError, DamagedError, VersionError):
        # Neighbours by URL share words, which suits the processor's caches and shortens the lists.
        _map(sorted(read_pages(segment), key=attrgetter("url")), forward, default_language)


def _map(pages: Sequence[Page], forward: Path, default_language: str) -> None:
    rows = np.zeros(len(pages), PAGE_ROW)
    urls = [page.url for page in pages]
    with ArrayWriter(forward) as file:
        for column, values in {
            "host": list(map(authority, urls)),
            "language": [page.language or default_language for page in pages],
            "media_type": [page.media_type for page in pages],
        }.items():
            numbers = {value: number for number, value in enumerate(dict.fromkeys(values))}
            file.notes[column], rows[column] = list(numbers), list(map(numbers.get, values))

        packed = [block for page in pages for block in page.text]
        first_blocks = offsets_of(np.array([len(page.text) for page in pages], np.int64))
        text, runs = _runs(pages, packed, np.diff(first_blocks))
        scanned = scan(text, runs, rows["language"].astype(np.int32), sketch=True)
        write_forward(file, text, scanned, file.notes["language"])
        positions = Ragged(scanned.run_positions[runs.traits == hits.PLAIN_HIT], first_blocks)
        blocks = Ragged.of(packed)
        rows["checksum"] = _checksums(pages, Ragged(blocks.values, blocks.offsets[first_blocks]))
        write_texts(forward.with_suffix(".text"), pages, positions, blocks)
        write_links(file, pages)
        _write_rows(file, pages, rows, scanned)


def _runs(
    pages: Sequence[Page], blocks: Sequence[bytes], block_counts: Array
) -> tuple[Array, Runs]:
    phrases = "".join(map(_phrases, pages)).encode()
    text = Ragged.of([phrases, *map(open_block, blocks), TEXT_PADDING])
    bounds = np.concatenate((Ragged.of_lines(phrases).offsets, text.offsets[2:-1]))
    numbers = np.arange(len(pages))
    owners = np.concatenate((numbers.repeat(len(_PHRASES)), numbers.repeat(block_counts)))
    traits = np.full(len(owners), hits.PLAIN_HIT)
    traits[: len(pages) * len(_PHRASES)] = np.tile(_PHRASES, len(pages))
    order = np.argsort(owners, kind="stable")
    return text.values, Runs(bounds[order], bounds[order + 1], owners[order], traits[order])


def _phrases(page: Page) -> str:
    """A line for each kind of fancy hit that a page has of its own."""
    if page.kind != Kind.CONTENT:
        return "\n" * len(_PHRASES)
    host, _, path = page.url.partition("://")[2].partition("/")
    host = _host_words(host)
    folders, _, name = unquote(path).rpartition("/")
    stem, dot, ending = name.rpartition(".")
    name = stem if dot and ending in _PAGE_ENDINGS else name
    if name in _FOLDER_PAGES:
        folders, _, name = folders.rpartition("/")
    fields = " ".join(value for _, value in field_values(page.fields)) if page.fields else ""
    if "://" not in page.url:
        fields += f" {page.url}"  # an imported record's ID
    # A public page's date is often only that of the last upload, which says nothing of its subject.
    if page.date is not None and page.private:
        fields += f" {np.datetime64(int(page.date), 's').astype('M8[Y]')}"
    lines = [page.title, host, folders, name, page.keywords, page.description, page.authors, fields]
    if not "".join(lines).isprintable():
        lines = list(map(one_line, lines))
    lines[0] = TITLE_BREAK.sub(_PIECE_MARK, lines[0])
    return "\n".join(lines) + "\n"


@lru_cache
def _host_words(authority: str) -> str:
    words = authority.partition(":")[0].removeprefix("www.").replace(".", " ")
    return "" if words[-1:].isdigit() or words[:1] == "[" else words  # An address is no name.


def _write_rows(file: ArrayWriter, pages: Sequence[Page], rows: Array, scanned: Scan) -> None:
    rows["key"] = np.array([url_key(page.url) for page in pages], np.uint64)
    rows["target"] = np.array([(p.target and url_key(p.target)) or 0 for p in pages], np.uint64)
    rows["title_key"] = hash_rows(Ragged.of([page.title.encode() for page in pages]))
    rows["time"] = [page.time for page in pages]
    rows["date"] = [page.changed or None if page.date is None else page.date for page in pages]
    rows["changes"] = [page.changes and _changes_a_year(page) for page in pages]
    rows["kind"] = [page.kind for page in pages]
    rows["depth"] = np.minimum([page.depth for page in pages], 255)
    rows["flags"] = [
        page.private * PRIVATE
        | page.nosnippet * NOSNIPPET
        | page.noarchive * NOARCHIVE
        | bool(page.fields) * WITH_FIELDS
        | bool(page.description) * DESCRIBED
        for page in pages
    ]
    rows["url_length"] = np.minimum([len(page.url) for page in pages], 0xFFFF)
    rows["url_depth"] = np.clip([_url_depth(page.url) for page in pages], 0, 255)
    rows["length"] = scanned.lengths
    labels = [
        (number, name, label_key(name, value))
        for number, page in enumerate(pages)
        if page.fields
        for name, value in field_values(page.fields)
    ]
    file.notes["fields"] = sorted({name for _, name, _ in labels})
    file.add(
        rows=rows,
        sketches=shrink(scanned.sketches),
        label_pages=np.array([number for number, _, _ in labels], np.int32),
        label_keys=np.array([key for _, _, key in labels], np.uint64),
        **scanned.sections.named("sections"),
        **Ragged.of([f"{page.url}\0{page.title}\0".encode() for page in pages]).named("names"),
    )


def _checksums(pages: Sequence[Page], texts: Ragged) -> Array:
    """Of the content. Pages with no text are never taken for copies of each other."""
    names = (f"{page.title}\n{page.authors}\n{'' if page.text else page.url}" for page in pages)
    seeds, text = map(xxh3_64_intdigest, map(str.encode, names)), texts.values.data
    parts = (text[start:end] for start, end in pairwise(texts.offsets.tolist()))
    return np.fromiter(map(xxh3_64_intdigest, parts, seeds), np.uint64, len(pages))


def _changes_a_year(page: Page) -> int:
    years = max(page.time - page.first_seen, 7 * 86400) / (365 * 86400)
    return min(255, ceil(page.changes / years))


def _url_depth(url: str) -> int:
    """Steps below the site's root. A folder's index page stands for the folder."""
    folder = url.endswith(("/", "/index.html"))
    return url.count("/") - 2 - folder + ("?" in url)
