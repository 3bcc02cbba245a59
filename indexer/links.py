"""The URL resolver: each segment's links as docID pairs, and the graph that they make."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from indexer.arrayfile import ArrayFile, ArrayWriter
from indexer.hashing import hash_rows, quick_keys
from indexer.kernels import Array, kernel
from indexer.keytable import fetch, number_keys
from indexer.pagerank import Graph, edges_of
from indexer.ragged import Ragged, offsets_of
from pagestore.page import NAVIGATION, NOFOLLOW, Page


def write_links(file: ArrayWriter, pages: Sequence[Page]) -> None:
    """Menus repeat on every page, so each distinct target and text is kept once, as an *anchor*."""
    keys = np.frombuffer(b"".join([page.links.keys for page in pages]), "<u8")
    flags = Ragged.of([page.links.flags for page in pages])
    texts = Ragged.of_lines(b"".join([page.links.text_lines() for page in pages]))
    links, anchors = number_keys(quick_keys(texts) + keys | np.uint64(1))
    file.add(
        link_anchors=anchors,
        **flags.named("link_flags"),
        anchor_targets=keys[links],
        **texts.take(links).named("anchor_texts"),
    )


def resolve_links(forward: Path, plan: Path, segment: int, resolved: Path) -> None:
    """Keep the links that count: followed ones, from a document to another."""
    file, ids = ArrayFile(forward, trusted=True), ArrayFile(plan, trusted=True)
    anchor_ids = fetch(ids["urls"], file["anchor_targets"]).astype(np.int32) - 1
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
