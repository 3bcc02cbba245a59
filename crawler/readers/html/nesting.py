"""Bounds on how a page nests, which keep the cost of parsing linear.

The HTML parser searches all open elements at most tags, and copies each unclosed `<font>` or `<b>`
into every later paragraph. Start tags past the bounds are dropped. Their text and links stay.
"""

import re
from collections import Counter

from crawler.readers.document import UnreadableError

DEPTH = 512  # past which browsers stop nesting too
UNCLOSED = 8  # formatting elements of one name
ATTRIBUTES = 2000  # of one tag, which the parser compares pairwise

_SHORT = 16_000  # bytes: a shorter page is cheap enough however it nests
_FEW_TAGS = 2000  # and so is one with fewer tags
_TAG = re.compile(
    r"<(?:!--.*?(?:-->|\Z)|(script|style|textarea|title)\b.*?(?:</\1|\Z)"
    r"|(/?)([a-z][^\s/<>]*+)[^<>]*+>)",
    re.IGNORECASE | re.DOTALL,
)
_QUOTED = re.compile(r"\"[^\"]*+\"|'[^']*+'")
_VOID = {"area", "base", "br", "col", "embed", "frame", "hr", "img", "input", "link", "meta"}
_VOID |= {"param", "source", "track", "wbr"}
_CLOSED_BY_NEXT = {"a", "dd", "dt", "li", "option", "p", "td", "th", "tr"}
_LISTS = {"dl", "ol", "table", "ul"}
_FORMATTING = {"b", "big", "code", "em", "font", "i", "nobr", "s", "small", "strike", "strong"}
_FORMATTING |= {"tt", "u"}
_FORMATTING_KEYS = {int.from_bytes(f"{name}\0".encode()[:2]) for name in _FORMATTING}


def limit_nesting(markup: bytes) -> bytes:
    """Takes and gives UTF-8."""
    if len(markup) < _SHORT or _is_ordinary(markup):
        return markup
    source = markup.decode()
    stack: list[str] = []
    opened: Counter[str] = Counter()
    kept: list[str] = []
    start = 0
    for tag in _TAG.finditer(source):
        ends, name = tag[2], (tag[3] or "").lower()
        if name and len(tag[0]) > _SHORT and len(_QUOTED.sub(" ", tag[0]).split()) > ATTRIBUTES:
            raise UnreadableError(f"a tag has more than {ATTRIBUTES} attributes")
        if not name or name in _VOID or (opened["svg"] and tag[0].endswith("/>")):
            continue
        if name in _FORMATTING:
            if ends or opened[name] < UNCLOSED:
                opened[name] = max(0, opened[name] + (-1 if ends else 1))
                continue
        else:
            if opened[name] and (ends or _closes_sibling(name, stack)):
                while (closed := stack.pop()) != name:
                    opened[closed] -= 1
                opened[name] -= 1
            if ends:
                continue
            if len(stack) < DEPTH or (name == "a" and not opened[name]):
                stack.append(name)
                opened[name] += 1
                continue
        kept += source[start : tag.start()], "" if name in _FORMATTING or name == "span" else "<br>"
        start = tag.end()
    return "".join([*kept, source[start:]]).encode()


def _closes_sibling(name: str, stack: list[str]) -> bool:
    if name in _CLOSED_BY_NEXT:
        for outer in stack[:-9:-1]:
            if outer == name or outer in _LISTS:
                return outer == name
    return False


def _is_ordinary(source: bytes) -> bool:
    """A quick test that clears most pages: no kind of start tag gets far ahead of its end tags."""
    import numpy as np  # here, to keep it out of a crawl's start-up

    source += b"<   "
    at = source.find(b"<")
    while at < len(source) - 4:
        if (at := source.rfind(b"<", at + 1, at + 1 + _SHORT)) < 0:  # perhaps one very long tag
            return False
    text = np.frombuffer(source, np.uint8)
    opening = text == ord("<")
    if np.count_nonzero(opening) < _FEW_TAGS:
        return True
    after = opening.nonzero()[0] + 1
    ends = text[after] == ord("/")
    after += ends
    first, second = text[after] | 32, text[after + 1] | 32
    keys = first.astype(np.uint16) << 8 | second * (second >= ord("a"))  # a name's first letters
    order = keys.argsort(kind="stable")
    keys, depths = keys[order], (1 - 2 * ends[order]).cumsum()
    starts = np.append(0, (keys[1:] != keys[:-1]).nonzero()[0] + 1)
    drifts = np.maximum.reduceat(depths, starts) - np.minimum.reduceat(depths, starts)
    drift = dict(zip(keys[starts].tolist(), drifts.tolist(), strict=True))
    unclosed = sum(drift.get(key, 0) for key in _FORMATTING_KEYS)
    return bool(unclosed <= 8 * UNCLOSED and sum(drift.values()) <= DEPTH)
