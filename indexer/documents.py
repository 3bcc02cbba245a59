"""The document index: which of the repository's records are documents, and their docIDs."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import compress

import numpy as np

from indexer.arrayfile import ArrayFile
from indexer.duplicates import SKETCH_SIZE, likeness
from indexer.kernels import Array
from indexer.keysort import locate, openings, sort_keys
from indexer.ragged import offsets_of
from pagestore.page import Kind

# Bits of a row's flags.
PRIVATE, NOSNIPPET, NOARCHIVE, WITH_FIELDS, DESCRIBED, THIN = (1 << bit for bit in range(6))
UNCACHED = NOARCHIVE | NOSNIPPET | THIN  # any of them keeps its stored text from being shown

_SHARED = [
    ("key", "<u8"),  # of the URL
    ("checksum", "<u8"),  # of the content
    ("date", "<f8"),  # its own, else of the last change seen; NaN if unknown
    ("length", "<i4"),  # words of content
    ("host", "<i4"),  # these three number the lists of the same names in the file's notes
    ("language", "<u2"),
    ("media_type", "<u2"),
    ("flags", "u1"),
    ("url_depth", "u1"),
    ("changes", "u1"),  # seen in a year
]
# A record of the repository, in the forward barrels' file.
PAGE_ROW = np.dtype(
    [
        *_SHARED,
        ("kind", "u1"),
        ("depth", "u1"),
        ("time", "<f8"),
        ("target", "<u8"),
        ("title_key", "<u8"),
        ("url_length", "<u2"),
    ]
)
# A row of the published document index: one cache line.
DOCUMENT = np.dtype(
    [
        *_SHARED,
        ("clicks", "u1"),  # from the nearest seed
        ("segment", "<i4"),
        ("page", "<i4"),  # its number within the segment
        ("original", "<i4"),  # docID of the best copy
        ("copies", "<u2"),  # other documents with the same original
        ("belief", "<u2"),  # of FULL_BELIEF: the share of its words' weight that it keeps
        ("pagerank", "<f4"),  # the mean is 1
        ("trust", "<f4"),  # the same, for a surfer who always restarts at a seed
    ]
)
FULL_BELIEF = 0xFFFF
NAMED_COLUMNS = ("host", "language", "media_type")

_CANONICAL_LIKENESS = 0.5
_DOUBLINGS = 5  # so chains of up to 32 redirects are followed


@dataclass
class Documents:
    """DocIDs rise through the segments, so the sorter joins their hit lists without sorting."""

    rows: Array  # PAGE_ROW by docID
    sketches: Array
    records: Array  # by docID, its number among all records
    first_records: Array  # by segment
    record_ids: Array  # by record: its docID, or -1
    record_heirs: Array  # by record: the docID that its outgoing links count for, or -1
    canonicals: Array  # by docID: the document that it rightly names as canonical, or itself
    url_keys: Array  # sorted
    url_ids: Array  # for each, the docID that links to it are credited to
    names: dict[str, list[str]]  # what each of NAMED_COLUMNS numbers


def choose_documents(segments: Sequence[ArrayFile]) -> Documents:
    first_records = offsets_of(np.array([len(file["rows"]) for file in segments]))
    records, names = _all_records(segments, first_records)
    newest = _newest(records)
    sketches = np.concatenate([file["sketches"] for file in segments]).reshape(-1, SKETCH_SIZE)
    latest = records.take(newest)  # several times faster than indexing, for rows with fields

    heirs, absorbed = _fold(latest, sketches, newest)
    is_document = np.isin(latest["kind"], (Kind.CONTENT, Kind.DISALLOWED)) & ~absorbed
    chosen = np.sort(newest[is_document])
    record_ids = np.full(len(records), -1, np.int32)
    record_ids[chosen] = np.arange(len(chosen))
    record_heirs = np.full(len(records), -1, np.int32)
    record_heirs[newest] = heir_ids = record_ids[newest[heirs]]

    rows = records.take(chosen)
    rows["flags"] |= (rows["kind"] == Kind.DISALLOWED) * np.uint8(THIN)
    known = heir_ids >= 0
    # A seed that redirects makes a seed of its target.
    rows["depth"][heir_ids[known & (latest["depth"] == 0)]] = 0
    for column in NAMED_COLUMNS:
        used = np.bincount(rows[column]) > 0
        rows[column] = (np.cumsum(used) - 1)[rows[column]]
        names[column] = list(compress(names[column], used))
    return Documents(
        rows=rows,
        sketches=sketches.take(chosen, axis=0),
        records=chosen,
        first_records=first_records,
        record_ids=record_ids,
        record_heirs=record_heirs,
        canonicals=record_heirs[chosen],
        url_keys=latest["key"][known],
        url_ids=heir_ids[known],
        names=names,
    )


def _all_records(
    segments: Sequence[ArrayFile], first_records: Array
) -> tuple[Array, dict[str, list[str]]]:
    # As bytes, since NumPy would copy a field at a time.
    records = np.concatenate([file["rows"].view(np.uint8) for file in segments]).view(PAGE_ROW)
    parts = np.split(records, first_records[1:-1])
    names = {}
    for column in NAMED_COLUMNS:
        names[column] = sorted({name for file in segments for name in file.notes[column]})
        numbers = {name: number for number, name in enumerate(names[column])}
        for file, rows in zip(segments, parts, strict=True):
            rows[column] = np.array([numbers[name] for name in file.notes[column]])[rows[column]]
    return records, names


def _newest(records: Array) -> Array:
    """For each URL in order of key, its record of the latest time; the last one if several are."""
    order, keys = sort_keys(np.ascontiguousarray(records["key"]))
    opens, times = openings(keys), records["time"][order]
    latest = np.maximum.reduceat(times, np.flatnonzero(opens))[np.cumsum(opens) - 1] == times
    newest: Array = order[latest][np.roll(openings(keys[latest]), -1)]
    return newest


def _fold(latest: Array, sketches: Array, records: Array) -> tuple[Array, Array]:
    """For each URL, the one that inherits its links, and whether that has all its content too.

    A canonical URL is believed only of a live and similar page on the same host. A page that
    differs from it at all stays a document, so that no word of it is lost.
    """
    own = np.arange(len(latest))
    target = locate(np.ascontiguousarray(latest["key"]), latest["target"])
    content = latest["kind"] == Kind.CONTENT
    heirs = _follow(np.where((latest["kind"] == Kind.REDIRECT) & (target >= 0), target, own))

    naming = np.flatnonzero(content & (target >= 0))
    named = heirs[target[naming]]
    alike = likeness(sketches[records[naming]], sketches[records[named]]) >= _CANONICAL_LIKENESS
    believed = alike & content[named] & (latest["host"][naming] == latest["host"][named])
    canonical = own.copy()
    canonical[naming[believed]] = named[believed]
    canonical = _follow(canonical)
    absorbed = (canonical != own) & (latest["checksum"] == latest["checksum"][canonical])
    return canonical[heirs], absorbed


def _follow(step: Array) -> Array:
    """The end of each chain; its own start if the chain never ends."""
    end = step
    for _ in range(_DOUBLINGS):
        end = end[end]
    return np.where(step[end] == end, end, np.arange(len(step)))
