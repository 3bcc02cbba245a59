"""The query language, through Whoosh's parser, set up to forgive whatever people paste."""

import re
from functools import lru_cache
from itertools import accumulate
from typing import Any

from whoosh.qparser import QueryParser, plugins, syntax

from searcher.filters import parse_date
from searcher.query import (
    ANY_FIELD,
    FILTERS,
    MINUS,
    QUOTES,
    TEXT_FIELDS,
    Filter,
    Group,
    Node,
    Not,
    Prefix,
    Text,
)

_DEEPEST = 8  # parentheses; beyond, they are taken for code
# A URL may hold brackets of its own.
_ADDRESS = re.compile(r'\b(site|link|related|copies):((?:[^\s()"]|\([^\s()"]*\))+)', re.IGNORECASE)
_PREFIX = re.compile(r"(.*?)(\w+)\*")


class _SideBySide(syntax.AndGroup):  # type: ignore[misc]
    """Tells `a b` from `a AND b`."""


@lru_cache(8)
def _parser(fields: tuple[str, ...]) -> QueryParser:
    names = "|".join(map(re.escape, (*TEXT_FIELDS, *FILTERS, *fields)))
    grammar = [
        plugins.WhitespacePlugin(),
        plugins.PhrasePlugin(),
        plugins.GroupPlugin(),
        plugins.FieldsPlugin(rf"(?<![^\s(-])(?P<text>(?i:{names})):(?=[^\s:])", False),
        plugins.OperatorsPlugin(AndNot=None, AndMaybe=None, Require=None, Not=MINUS),
    ]
    return QueryParser(None, None, grammar, group=_SideBySide)


def parse_syntax(query: str, fields: tuple[str, ...]) -> Node:
    text = QUOTES.sub('"', query)
    if text.count('"') % 2:
        text = " ".join(text.rsplit('"', 1))
    if max(accumulate((c == "(") - (c == ")") for c in text)) > _DEEPEST:
        text = re.sub(r"[()]", " ", text)
    pieces = text.split('"')
    pieces[::2] = [_ADDRESS.sub(r'\1:"\2"', outside) for outside in pieces[::2]]
    try:
        tree = _convert(_parser(fields).process('"'.join(pieces)))
    except (IndexError, RecursionError):  # Whoosh's answer to operators with nothing to join.
        return Text(query)
    # Nothing but exclusions is more likely an option's name, such as -Wall.
    if isinstance(tree, Group) and all(isinstance(child, Not) for child in tree.children):
        return Text(query)
    return tree


def _convert(node: Any) -> Node:
    if isinstance(node, syntax.GroupNode):
        children = [_convert(child) for child in node if child.has_text or child.has_boost]
        if isinstance(node, syntax.NotGroup):
            return Not(Group("AND", children))
        operator = {syntax.AndGroup: "AND", syntax.OrGroup: "OR"}.get(type(node), "")
        return Group(operator if len(children) > 1 else "", children)
    name, text = (node.fieldname or "").lower(), node.text
    if name in ("after", "before") and parse_date(text) is None:
        return Text(f"{name} {text}")
    if name and name not in TEXT_FIELDS:
        return Filter(name, text)
    field = TEXT_FIELDS.get(name, ANY_FIELD)
    if isinstance(node, plugins.PhrasePlugin.PhraseNode):
        return Text(text, True, field)
    if prefix := _PREFIX.fullmatch(text):
        return Group("", [Text(prefix[1], False, field), Prefix(prefix[2], field)])
    return Text(text, False, field)
