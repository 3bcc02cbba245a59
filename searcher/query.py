"""A query as a tree."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple, TypeAlias

from indexer.hits import ANCHOR, TITLE, URL
from searcher.errors import QueryError

LONGEST_QUERY = 2000  # characters
ANY_FIELD = -1
TEXT_FIELDS = {"intitle": TITLE, "inurl": URL, "inanchor": ANCHOR}
FILTERS = ("site", "filetype", "lang", "after", "before", "link", "related", "copies")

# Among so many other words, quotes are part of a text that was written or pasted, and no condition.
_PROSE = 16
QUOTES = re.compile('["“”„«»]')
# -word excludes, but --option, -o and -1 are what someone is looking for.
MINUS = r'(?<![^\s(])-(?=["(]|[^\W\d]\S)'
_SIGNS = re.compile('["“”„«»*:OA-]')  # a quick first test, since any syntax has one
_SYNTAX = re.compile(rf"""["“”„«»*]|{MINUS}|\b(?:OR|AND)\b|\w:[^\s:]""")
_ONE_PHRASE = re.compile(r'"([^"]+)"')


class Text(NamedTuple):
    text: str
    quoted: bool = False
    field: int = ANY_FIELD


class Prefix(NamedTuple):
    text: str
    field: int = ANY_FIELD


class Filter(NamedTuple):
    name: str  # one of FILTERS, or a field added by a pipeline
    value: str


class Not(NamedTuple):
    child: "Node"


class Group(NamedTuple):
    operator: str  # "AND", "OR", or "" for things merely written side by side
    children: Sequence["Node"]


Node: TypeAlias = Text | Prefix | Filter | Not | Group


def parse(query: str, fields: Sequence[str]) -> Node:
    """`fields` are the names that pipelines have added. Any unmarked text makes a tree."""
    if len(query) > LONGEST_QUERY:
        raise QueryError(f"The query is too long: the limit is {LONGEST_QUERY:,} characters.")
    if not (query := query.strip()):
        raise QueryError("The query is empty. Give a word or two to search for.")
    # The parser takes longer than a whole search, so the commonest queries go round it.
    if not (_SIGNS.search(query) and _SYNTAX.search(query)):
        return Text(query)
    if phrase := _ONE_PHRASE.fullmatch(query):
        return Text(phrase[1], quoted=True)
    if prose := without_quotes(query, _PROSE):
        return Text(prose)
    from searcher.syntax import parse_syntax

    return parse_syntax(query, tuple(fields))


def without_quotes(query: str, fewest: int) -> str | None:
    """If the query has quotes, no operator, and at least `fewest` words outside the quotes."""
    pieces = QUOTES.split(query)
    words = [word for outside in pieces[::2] for word in outside.split()]
    if len(pieces) > 2 and len(words) >= fewest and not any(map(_SYNTAX.search, words)):
        return " ".join(pieces)
    return None


def wanted(node: Node) -> Iterator[Node]:
    """A node and all below it, in order, except what is excluded."""
    if not isinstance(node, Not):
        yield node
    if isinstance(node, Group):
        for child in node.children:
            yield from wanted(child)
