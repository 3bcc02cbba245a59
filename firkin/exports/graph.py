"""The link graph of the index, with redirects and canonicals folded, as GraphML."""

import networkx

from firkin.backlinks import depth_of
from firkin.exports.output import Output
from firkin.terminal import say
from indexer.generations import current_generation
from indexer.index import Index
from pagestore.folder import DataFolder

_NOT_XML = dict.fromkeys((0xFFFE, 0xFFFF))


def export(folder: DataFolder, prefix: str, output: Output) -> None:
    index, graph, urls = Index(current_generation(folder)), networkx.DiGraph(), {}
    for document, rank in enumerate(index.rows["pagerank"].tolist()):
        url, title = index.name(document)
        if url.startswith(prefix):
            urls[document] = url
            graph.add_node(url, title=title.translate(_NOT_XML), pagerank=rank)
            if (depth := depth_of(index, document)) is not None:
                graph.nodes[url]["depth"] = depth
    for document, url in urls.items():
        sources = index.links_to(document).tolist()
        graph.add_edges_from((urls[source], url) for source in sources if source in urls)
    with output.open() as file:
        networkx.write_graphml(graph, file, named_key_ids=True)
    say(f"Exported {len(graph):,} pages and {graph.number_of_edges():,} links.")
