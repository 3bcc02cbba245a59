"""The link graph as SVG: the best pages of the largest sites, each site in a cell of its own."""

from collections.abc import Iterator
from math import ceil, sqrt

import networkx as nx
import numpy as np
from markupsafe import Markup, escape

from indexer.index import Index
from indexer.kernels import Array
from indexer.tokens import TITLE_BREAK
from pagestore.text import one_line

_MOST_SITES, _MOST_PAGES, _MOST_CAPTIONS = 12, 150, 30
_WIDTH, _MARGIN = 960, 36
_LINKS_DRAWN = 3  # into each page; menus would join nearly every pair


def link_graph(index: Index) -> Markup:
    """A circle's area grows with PageRank."""
    ranks, hosts = index.rows["pagerank"], index.rows["host"]
    sizes = np.bincount(hosts)
    sites = [h for h in np.argsort(-sizes, kind="stable")[:_MOST_SITES].tolist() if sizes[h]]
    order = np.argsort(-ranks, kind="stable")
    each = min(60, _MOST_PAGES // max(len(sites), 1))
    members = [order[hosts[order] == site][:each].tolist() for site in sites]
    graph = _subgraph(index, [page for pages in members for page in pages])
    columns = max(1, min(len(sites), ceil(sqrt(len(sites))), 4))
    width = _WIDTH / columns
    height = min(width, 480)
    places: dict[int, Array] = {}
    circles: list[str] = []
    labels: list[str] = []
    for number, (site, pages) in enumerate(zip(sites, members, strict=True)):
        middle = np.array([(number % columns + 0.5) * width, (number // columns + 0.5) * height])
        reach = np.array([width, height]) / 2 - _MARGIN
        for page, place in nx.kamada_kawai_layout(graph.subgraph(pages)).items():
            x, y = places[page] = middle + place * reach
            radius = 2.5 + 9 * sqrt(ranks[page] / ranks[pages[0]])
            url, title = index.name(page)
            tip = escape(one_line(f"{title} {url} (PageRank {ranks[page]:.2f})"))
            circles.append(
                f'<circle cx="{x:.0f}" cy="{y:.0f}" r="{radius:.1f}"><title>{tip}</title></circle>'
            )
        if columns <= 2:
            labels += _captions(index, pages, places)
        name = escape(one_line(f"{index.hosts[site][:24] or 'Imported'} · {sizes[site]:,} pages"))
        y = middle[1] + height / 2 - 6
        labels.append(f'<text x="{middle[0]:.0f}" y="{y:.0f}">{name}</text>')
    lines = "".join(
        "M{:.0f} {:.0f}L{:.0f} {:.0f}".format(*places[a], *places[b]) for a, b in graph.edges
    )
    return Markup(
        '<svg xmlns="http://www.w3.org/2000/svg" role="img" class="graph" '
        f'viewBox="0 0 {_WIDTH} {ceil(len(sites) / columns) * height:.0f}">'
        "<title>Links among the top pages of each site</title>"
        f'<path d="{lines}" fill="none" stroke="#8a9099" stroke-opacity=".45"/>'
        f'<g fill="#d08a34" stroke="#9c5d16">{"".join(circles)}</g>'
        '<g fill="currentColor" font-family="sans-serif" font-size="13" text-anchor="middle">'
        f"{''.join(labels)}</g></svg>"
    )


def _captions(index: Index, pages: list[int], places: dict[int, Array]) -> Iterator[str]:
    """The starts of the best pages' titles, where they fall on no earlier one."""
    taken: list[Array] = []
    for page in pages[:_MOST_CAPTIONS]:
        if all(np.any(abs(places[page] - other) > (130, 16)) for other in taken):
            taken.append(places[page])
            x, y = np.clip(places[page][0], 70, _WIDTH - 70), places[page][1] - 14
            caption = escape(one_line(TITLE_BREAK.split(index.name(page)[1])[0])[:22])
            yield f'<text x="{x:.0f}" y="{y:.0f}" font-size="11">{caption}</text>'


def _subgraph(index: Index, pages: list[int]) -> nx.Graph:
    graph = nx.Graph()
    graph.add_nodes_from(pages)
    for page in pages:
        sources = np.intersect1d(index.links_to(page), pages)
        sources = sources[np.argsort(-index.rows["pagerank"][sources], kind="stable")]
        graph.add_edges_from((s, page) for s in sources[:_LINKS_DRAWN].tolist() if s != page)
    return graph
