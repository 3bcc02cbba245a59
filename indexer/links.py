"""The URL resolver: each segment's links as docID pairs, and the graph that they make."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from indexer.arrayfile import ArrayFile, ArrayWriter
from indexer.documents import locate
from indexer.hashing import find_slot, hash_range, hash_rows, mix, new_table
from indexer.integers import byte_at
from indexer.kernels import Array, as_int, kernel
from indexer.pagerank import Graph, edges_of
from indexer.ragged import NEWLINE, Ragged, gather, offsets_of
from pagestore.page import NAVIGATION, NOFOLLOW, Page


def write_links(file: ArrayWriter, pages: Sequence[Page]) -> None:
    """Menus repeat on every page, so each distinct target and text is kept once, as an *anchor*."""
    keys = np.frombuffer(b"".join([page.links.keys for page in pages]), "<u8")
    flags = Ragged.of([page.links.flags for page in pages])
    texts = np.frombuffer(b"".join([page.links.text_lines() for page in pages]), np.uint8)
    anchors = np.empty(len(keys), np.int32)
    found = np.empty((3, len(keys)), np.int64)
    capacity = len(keys) // 4
    while (count := _number(keys, texts, new_table(capacity), capacity, anchors, found)) < 0:
        capacity = len(keys)
    links, starts, ends = found[:, :count]
    file.add(
        link_anchors=anchors,
        **flags.named("link_flags"),
        anchor_targets=keys[links],
        **gather(texts, starts, ends).named("anchor_texts"),
    )


@kernel
def _number(
    keys: Array, texts: Array, table: Array, capacity: int, anchors: Array, found: Array
) -> int:
    """Number the anchors and note where each first stands. -1 if there are too many."""
    count = end = 0
    for link in range(len(keys)):
        start = end
        while byte_at(texts, end) != NEWLINE:
            end += 1
        end += 1
        key = mix(hash_range(texts, start, end) ^ keys[link])
        slot = find_slot(table, key)
        if table[slot] == 0:
            if count == capacity:
                return -1
            table[slot], table[slot + 1] = key, count
            found[0, count], found[1, count], found[2, count] = link, start, end
            count += 1
        anchors[link] = as_int(table[slot + 1])
    return count


def resolve_links(forward: Path, plan: Path, segment: int, resolved: Path) -> None:
    """Keep the links that count: followed ones, from a document to another."""
    file, ids = ArrayFile(forward, trusted=True), ArrayFile(plan, trusted=True)
    places = locate(ids["url_keys"], file["anchor_targets"])
    anchor_ids = np.append(ids["url_ids"], np.int32(-1))[places]
    if len(held_out := ids["held_out"]):
        anchor_ids[np.isin(hash_rows(Ragged.read(file, "anchor_texts")), held_out)] = -1
    flags = Ragged.read(file, "link_flags")
    first, end = ids["first_records"][segment : segment + 2]
    sources = np.repeat(ids["record_heirs"][first:end], flags.lengths)
    anchors = file["link_anchors"]
    targets = anchor_ids[anchors]
    counts = (flags.values & NOFOLLOW == 0) & (sources >= 0) & (targets >= 0) & (sources != targets)
    edges = edges_of(sources[counts], targets[counts], flags.values[counts] & NAVIGATION)
    with ArrayWriter(resolved) as out:
        out.add(edges=edges, link_anchors=anchors[counts], anchor_ids=anchor_ids)


def link_graph(resolved: Sequence[Path], documents: int) -> Graph:
    """One link at most from a page to another: in its text if any is."""
    edges = np.concatenate([ArrayFile(path, trusted=True)["edges"] for path in resolved])
    edges.sort()
    offsets = np.zeros(documents, np.int64)
    sources = np.empty(len(edges), np.uint32)
    count = _drop_repeats(edges, sources, offsets)
    return Graph(offsets_of(offsets), sources[:count])


@kernel
def _drop_repeats(edges: Array, sources: Array, counts: Array) -> int:
    count, last = 0, -1
    for edge in edges:
        if edge >> 1 != last:
            last = edge >> 1
            sources[count] = edge & 0xFFFFFFFF
            counts[edge >> 32] += 1
            count += 1
    return count
