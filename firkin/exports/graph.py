"""The link graph of the index, with redirects and canonicals folded, as GraphML.

It is written as it is read: a graph library would hold an object for each link.
"""

from html import escape

from firkin.backlinks import depth_of
from firkin.exports.output import Output
from firkin.terminal import say
from firkin.wording import counted
from indexer.generations import current_generation
from indexer.index import Index
from pagestore.folder import DataFolder

_NOT_XML = dict.fromkeys((0xFFFE, 0xFFFF))
_OPENING = b"""<?xml version="1.0" encoding="UTF-8"?>
<graphml xmlns="http://graphml.graphdrawing.org/xmlns">
<key id="title" for="node" attr.name="title" attr.type="string"/>
<key id="pagerank" for="node" attr.name="pagerank" attr.type="double"/>
<key id="depth" for="node" attr.name="depth" attr.type="long"/>
<graph edgedefault="directed">
"""


def export(folder: DataFolder, prefix: str, output: Output) -> None:
    index, links = Index(current_generation(folder)), 0
    names: dict[int, bytes] = {}
    with output.open() as file:
        file.write(_OPENING)
        for document, rank in enumerate(index.rows["pagerank"].tolist()):
            url, title = index.name(document)
            if url.startswith(prefix):
                name = names[document] = _xml(url).encode()
                values = {
                    "title": _xml(title),
                    "pagerank": rank,
                    "depth": depth_of(index, document),
                }
                data = (f'<data key="{k}">{v}</data>' for k, v in values.items() if v is not None)
                file.write(b'<node id="%b">%b</node>\n' % (name, "".join(data).encode()))
        for document, name in names.items():
            linking = dict.fromkeys(index.links_to(document).tolist())
            if sources := [names[source] for source in linking if source in names]:
                start, end = b'<edge source="', b'" target="%b"/>\n' % name
                file.write(start + (end + start).join(sources) + end)
                links += len(sources)
        file.write(b"</graph>\n</graphml>\n")
    say(f"Exported {counted(len(names), 'page')} and {counted(links, 'link')}.")


def _xml(text: str) -> str:
    return escape(text if text.isascii() else text.translate(_NOT_XML))
