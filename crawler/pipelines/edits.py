"""Carrying a pipeline's edits of the plain text over to what is stored."""

import re
from collections import defaultdict, deque

from pagestore.text import SECTION_MARK, Font, plain, unmarked

_FONT_MARKS = "".join(font.mark for font in Font)
_WORD = re.compile(r"\w+")


def remark(text: str, marked: str) -> str:
    """`text` as marked text. A line that is also in `marked` keeps its font and its section."""
    if not marked:
        return "\n".join(filter(str.strip, unmarked(text).split("\n")))
    places: defaultdict[str, deque[tuple[str, str]]] = defaultdict(deque)
    font, section = Font.PLAIN.mark, ""
    for line in marked.split("\n"):
        if line and line[0] in _FONT_MARKS:
            font = line[0]
        if SECTION_MARK in line[:2]:
            # Its fragment often spells out the heading, so it lasts only if that line does.
            section = line.lstrip(_FONT_MARKS) + "\n"
        else:
            places[plain(line)].append((section, font))
            section = ""
    lines, font = [], Font.PLAIN.mark
    for line in filter(str.strip, unmarked(text).split("\n")):
        section, wanted = places[line].popleft() if places.get(line) else ("", Font.PLAIN.mark)
        lines.append(section + (wanted if wanted != font else "") + line)
        font = wanted
    return "\n".join(lines)


class Removed:
    """The words that an edit took out of the text, which anchors and the like must not keep."""

    def __init__(self, before: str, after: str) -> None:
        self._words = set(_WORD.findall(before.casefold())) - set(_WORD.findall(after.casefold()))

    def strip(self, line: str) -> str:
        tokens = line.split()
        return " ".join(t for t in tokens if self._words.isdisjoint(_WORD.findall(t.casefold())))
