"""Which parts of a page are its content, and which are navigation or hidden.

Markup says so only loosely: a restaurant's `menu` is content, a `has-sidebar` wraps the whole
page, and an unclosed `<nav>` does too. So each claim is checked against the text it covers.
"""

import re
from collections.abc import Iterable
from enum import Enum, auto
from functools import cached_property, lru_cache

from selectolax.lexbor import LexborNode

from crawler.readers.html import marks
from crawler.readers.html.elements import Elements
from crawler.readers.html.links import Labels


class Claim(Enum):
    DECLARED = auto()  # navigation by its element or role
    FOOTER = auto()  # named as a footer, which needs no links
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
# Not `opacity: 0` or `font-size: 0`, which pages use to fade real content in and to lay it out.
_HIDING = re.compile(
    r"(?<![\w-])(?:display\s*:\s*none|visibility\s*:\s*(?:hidden|collapse)"
    r"|(?:left|top|text-indent)\s*:\s*-\d{4})",
    re.IGNORECASE,
)

_CAPTION = 150  # characters of prose that a bar of links may carry
_ARTICLE = 400  # characters of prose that may be a page's real content
_PASSES = 8  # over the page's text, which bounds the cost of nested claims that all fail
_FREE = 10_000  # characters beyond those
_BLANKS = marks.BLANKS.encode()


def _claim_by_name(name: str | None) -> Claim | None:
    name = (name or "").lower()
    if "footer" in name:
        return Claim.FOOTER
    return Claim.LINKS if _LINK_WORDS.search(name) else None


_claim_by_class = lru_cache(maxsize=1024)(_claim_by_name)  # classes repeat, and ids do not


def _size(text: str) -> int:
    return len(text.encode().translate(None, _BLANKS))


class Zones:
    def __init__(self, html: LexborNode, labels: Labels) -> None:
        self.outermost = marks.PLAIN
        self.found: list[tuple[LexborNode, str]] = []
        self.aside: set[int] = set()  # the links that are not part of the content
        self.title = 0  # the top heading, if it stands above the content
        self._html = html
        self._labels = labels
        self._all_linked = _size("".join([text for _, text, _ in labels.values()]))
        self._longest = self._largest = 0  # of the parts measured, and so least for the page
        self._spent = 0  # characters read in judging claims
        self._has_top = False

    @cached_property
    def _text(self) -> str:
        """This and the next take a walk over the page, which its parts seldom leave need for."""
        return self._html.text()

    @cached_property
    def _size(self) -> int:
        return _size(self._text)

    def _measure(self, text: str) -> int:
        """The size of a part of the page."""
        self._longest = max(self._longest, len(text))
        self._largest = max(self._largest, size := _size(text))
        return size

    def _exceeds(self, size: int) -> bool:
        """Whether the page is larger than this."""
        return self._largest > size or self._size > size

    def find(self, elements: Elements, chosen: list[LexborNode], ignored: list[LexborNode]) -> None:
        """`chosen` and `ignored` are the elements that the user's selectors match."""
        claims, mains, hidden = [], [], []
        for node in self._html.css("main, [role], [hidden], [style]"):
            attributes = node.attributes
            role = (attributes.get("role") or "").lower()
            if _is_hidden(attributes):
                hidden.append(node)
            elif role == "main" or node.tag == "main":
                mains.append(node)
            elif role in _ROLES:
                claims.append((node, Claim.DECLARED))
        content = _outermost(chosen or mains)
        if content and not chosen and not self._is_content(content):
            content = []
        tops = [node for node in elements.prominent if node.tag == "h1"]
        self._has_top = bool(tops)
        if content:
            self.outermost = marks.OUTSIDE
            self.found += [(node, marks.CONTENT) for node in content]
            self.aside = set(self._labels).difference(*map(self._links, content))
            if tops and not chosen and not any(node.css_first("h1") for node in content):
                self.title = 0 if self._is_link(tops[-1]) else tops[-1].mem_id
        if len(tops) > 1 and self._is_link(tops[0]) and not self._is_link(tops[1]):
            claims.append((tops[0], Claim.DECLARED))  # the site's name, leading home

        wrappers, settled = _with_ancestors(content), set()
        for node, claim in claims + _claims(elements.containers):
            if node.mem_id not in wrappers and node.mem_id not in settled:
                settled.add(node.mem_id)
                self._judge(node, claim)
        for node in _outermost([node for node in hidden if node.mem_id not in wrappers]):
            if self._exceeds(_size(node.text())):  # or else a script is about to show the page
                self._set_aside(node, marks.HIDDEN, self._links(node))
        for node in _outermost(ignored):
            self._set_aside(node, marks.IGNORED, self._links(node))

    def _set_aside(self, node: LexborNode, zone: str, links: list[int]) -> None:
        self.found.append((node, zone))
        self.aside.update(links)

    def _links(self, node: LexborNode) -> list[int]:
        return [key for link in node.css("[href]") if (key := link.mem_id) in self._labels]

    def _linked(self, links: Iterable[int]) -> int:
        return _size("".join([self._labels[key][1] for key in links]))

    def _is_content(self, mains: list[LexborNode]) -> bool:
        """Whether the main elements hold a fair part of the prose, and are no empty shell."""
        other = self._measure(_text_around(mains)) - self._all_linked
        if other < _ARTICLE:
            return any(marks.text_length(node, 0) for node in mains)
        return 9 * self._measure("".join([node.text() for node in mains])) > other

    def _is_link(self, heading: LexborNode) -> bool:
        """Whether the heading is nothing but a link to another page."""
        links = [key for key in self._links(heading) if "#" not in self._labels[key][0]]
        return self._linked(links) >= _size(heading.text())

    def _judge(self, node: LexborNode, claim: Claim) -> None:
        share = (self._spent - _FREE) / _PASSES
        if share > self._longest and share > len(self._text):
            return
        text, links = node.text(), self._links(node)
        self._spent += len(text) + 1
        if claim is Claim.LINKS and not links:
            return
        size, linked = self._measure(text), self._linked(links)
        prose = size - linked
        whole_page = linked == self._all_linked and not self._exceeds(size)
        if whole_page or (prose > _ARTICLE and not self._exceeds(2 * prose + self._all_linked - 1)):
            return
        if claim is not Claim.DECLARED and self._holds_title(node):
            return
        if claim is Claim.LINKS:
            if prose > _CAPTION and 3 * prose > 2 * size:
                return
            if node.tag == "header" and _is_in_article(node):
                return
        self._set_aside(node, marks.NAVIGATION, links)

    def _holds_title(self, node: LexborNode) -> bool:
        top = node.css_first("h1") if self._has_top else None
        return top is not None and not self._is_link(top)


def _claims(containers: list[LexborNode]) -> list[tuple[LexborNode, Claim]]:
    claims = []
    for node in containers:
        claim = _TAGS.get(node.tag or "")
        if claim is Claim.LINKS and "note" in f"{node.attrs.get('role')} {node.attrs.get('class')}":
            continue  # a footnote or a call-out is content, however many links it has
        if not claim and (attributes := node.attributes):
            claim = _claim_by_class(attributes.get("class"))
            if not claim and (name := attributes.get("id")):
                claim = _claim_by_name(name)
                if claim and _is_named_by_heading(node):
                    continue
        if claim:
            claims.append((node, claim))
    return claims


def _is_named_by_heading(node: LexborNode) -> bool:
    """A chapter on menus or footers often has its heading's words for an id."""
    heading = node.css_first("h1, h2, h3, h4, h5, h6")
    words = heading.text().lower() if heading else ""
    return "contents" not in words and _claim_by_name(words) is not None


def _is_in_article(node: LexborNode) -> bool:
    outer = node.parent
    while outer and outer.tag not in ("article", "main", "section"):
        outer = outer.parent
    return outer is not None


def _is_hidden(attributes: dict[str, str | None]) -> bool:
    if "hidden" in attributes and attributes["hidden"] != "until-found":
        return True
    return bool(_HIDING.search(attributes.get("style") or ""))


def _text_around(nodes: list[LexborNode]) -> str:
    """All of the page's text but theirs, in no order. It is often a small part."""
    wrappers, texts = _with_ancestors(nodes), []
    for key in wrappers.keys() - {node.mem_id for node in nodes}:
        texts += [part.text() for part in wrappers[key].iter(True) if part.mem_id not in wrappers]
    return "".join(texts)


def _with_ancestors(nodes: list[LexborNode]) -> dict[int, LexborNode]:
    found = {}
    for start in nodes:
        node: LexborNode | None = start
        while node and node.mem_id not in found:
            found[node.mem_id] = node
            node = node.parent
    return found


def _outermost(nodes: list[LexborNode]) -> list[LexborNode]:
    """Of nodes in document order, those that lie in no other."""
    if len(nodes) < 2:
        return nodes
    inner: set[int] = set()
    outer = []
    for node in nodes:
        if node.mem_id not in inner:
            outer.append(node)
            inner.update([element.mem_id for element in node.css("*")])
    return outer
