"""Which parts of a page are its content, and which are navigation or hidden.

Markup says so only loosely: a restaurant's `menu` is content, a `has-sidebar` wraps the whole
page, and an unclosed `<nav>` does too. So each claim is checked against the text it covers.
"""

import re
from enum import Enum, auto
from functools import lru_cache

from selectolax.lexbor import LexborNode

from crawler.readers.html import marks
from crawler.readers.html.elements import Elements
from crawler.readers.html.links import Labels
from pagestore.text import Font


class Claim(Enum):
    DECLARED = auto()  # navigation by its element or role
    FOOTER = auto()  # named as a footer
    LINKS = auto()  # named as something that is navigation if it is mostly links


_TAGS = {
    "nav": Claim.DECLARED,
    "footer": Claim.DECLARED,
    "aside": Claim.LINKS,
    "header": Claim.LINKS,
    "menu": Claim.LINKS,
}
_ROLES = frozenset(
    {"navigation", "banner", "contentinfo", "search", "menu", "menubar", "doc-toc", "complementary"}
)
_LINK_WORDS = re.compile(
    r"nav(?![aey])|menu|side-?bar|breadcrumb|pagina|pager|masthead|skip-?(?:link|to)"
    r"|(?<![a-z])toc(?![kcs])|table.?of.?contents"
)
_HIDING = re.compile(r"(?:^|;)\s*(?:display\s*:\s*none|visibility\s*:\s*hidden)", re.IGNORECASE)

_CAPTION = 150  # characters of prose that a bar of links may carry
_ARTICLE = 400  # characters of prose that may be a page's real content
_PASSES = 8  # over the page's text, which bounds the cost of nested claims that all fail


@lru_cache(maxsize=4096)
def _claim_by_name(name: str) -> Claim | None:
    name = name.lower()
    if "footer" in name:
        return Claim.FOOTER
    return Claim.LINKS if _LINK_WORDS.search(name) else None


def _size(text: str) -> int:
    return len(text.encode().translate(None, b"\0 \t\r\n"))


class Zones:
    """Marks a page's zones in its tree, and notes the links that lie outside the content."""

    def __init__(self, root: LexborNode, labels: Labels) -> None:
        self.outermost: Font | str = Font.PLAIN
        self.aside: set[int] = set()
        self._root = root
        self._labels = labels
        self._size = _size(root.text())
        self._prose = self._size - _size("".join([label[1] for label in labels.values()]))
        self._budget = _PASSES * self._size + 10_000

    def mark(self, elements: Elements, chosen: list[LexborNode], ignored: list[LexborNode]) -> None:
        declared, mains, hidden = set(), [], []
        for node in self._root.css("main, [role], [hidden], [style]"):
            attributes = node.attributes
            role = (attributes.get("role") or "").lower()
            if _is_hidden(attributes):
                hidden.append(node)
            elif role == "main" or node.tag == "main":
                mains.append(node)
            elif role in _ROLES:
                declared.add(node)
        content = chosen or self._real(mains)
        wrappers = _ancestors(content)
        zones: list[tuple[LexborNode, Font | str]] = [(node, marks.CONTENT) for node in content]
        if content:
            self.outermost = marks.OUTSIDE
            self.aside = set(self._labels).difference(*map(self._links, content))
        for node in [*declared, *elements.containers]:
            claim = Claim.DECLARED if node in declared else _claim(node)
            if claim and node.mem_id not in wrappers and self._holds(node, claim):
                zones.append((node, Font.NAVIGATION))
        for node in hidden:
            if node.mem_id not in wrappers and _size(node.text()) < self._size:
                zones.append((node, Font.HIDDEN))
                self.aside.update(self._links(node))
        for node in ignored:
            zones.append((node, marks.IGNORED))
            self.aside.update(self._links(node))
        for node, zone in zones:
            marks.enclose(node, zone)

    def _real(self, mains: list[LexborNode]) -> list[LexborNode]:
        return mains if 10 * sum(_size(node.text()) for node in mains[:8]) > self._prose else []

    def _links(self, node: LexborNode) -> list[int]:
        return [key for link in node.css("[href]") if (key := link.mem_id) in self._labels]

    def _holds(self, node: LexborNode, claim: Claim) -> bool:
        if self._budget < 0:
            return False
        size, links = _size(node.text()), self._links(node)
        self._budget -= size + 1
        prose = size - _size("".join([self._labels[key][1] for key in links]))
        if size == self._size or (prose > _ARTICLE and 2 * prose > self._prose):
            return False
        if claim is Claim.LINKS and not (links and (prose < _CAPTION or 3 * prose < 2 * size)):
            return False
        self.aside.update(links)
        return True


def _claim(node: LexborNode) -> Claim | None:
    return (
        _TAGS.get(node.tag or "")
        or _claim_by_name((node.attrs.get("class") or "")[:200])
        or _claim_by_name((node.id or "")[:200])
    )


def _is_hidden(attributes: dict[str, str | None]) -> bool:
    if "hidden" in attributes and attributes["hidden"] != "until-found":
        return True
    return bool(_HIDING.search(attributes.get("style") or ""))


def _ancestors(nodes: list[LexborNode]) -> set[int]:
    found = set()
    for start in nodes:
        node: LexborNode | None = start
        while node and node.mem_id not in found:
            found.add(node.mem_id)
            node = node.parent
    return found
