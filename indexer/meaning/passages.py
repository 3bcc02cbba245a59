"""What is embedded of a page: its title with its lead, and the opening of its longer sections."""

import re
from dataclasses import dataclass, field
from typing import NamedTuple

from pagestore.text import SECTION_MARK, Font

MOST_SECTIONS = 32

# In characters. A lead ends with its paragraph; a section's opening is cut.
_LEAD, _LONGEST_LEAD, _OPENING, _LONGEST_NAME = 350, 2000, 200, 200
_SHORTEST_SECTION = 300
_PROSE = 40  # a shorter line is a label or a button, unless it ends a sentence
_SENTENCE_ENDS = tuple(".!?。！？")
# One font's lines, or a section's mark.
_RUN = re.compile(r"([\x01-\x07\x0e])((?<=\x0e)[^\n]*|[^\x01-\x07\x0e]*)([^\x01-\x07\x0e]*)")


class Passage(NamedTuple):
    name: str  # the page's title, after the section's heading if there is one
    text: str
    fragment: str = ""

    @property
    def embedded(self) -> str:
        return f"{self.name}\n{self.text}"


@dataclass
class _Section:
    fragment: str = ""
    heading: str = ""
    lines: list[str] = field(default_factory=list)


def passages(title: str, marked: str) -> list[Passage]:
    """The lead comes first. A page with neither title nor text has none."""
    title, sections = title[:_LONGEST_NAME], _sections(marked)
    lines = [line for section in sections for line in section.lines]
    lead = _opening(lines, _LEAD)[:_LONGEST_LEAD]
    if not (name := title or next((s.heading for s in sections if s.heading), "")) and not lead:
        return []
    found = [Passage(name, lead)]
    sized = [(sum(map(len, section.lines)), section) for section in sections]
    long = [(size, section) for size, section in sized if size >= _SHORTEST_SECTION]
    for _, section in sorted(long, key=lambda pair: -pair[0])[:MOST_SECTIONS]:
        if (text := _opening(section.lines, _OPENING)[:_OPENING]) not in lead:
            found.append(Passage(f"{section.heading}\n{name}", text, section.fragment))
    return found


def _sections(marked: str) -> list[_Section]:
    """The content, without navigation and hidden text, cut at each heading and fragment."""
    sections, font = [_Section()], Font.PLAIN.value
    for mark, first, rest in _RUN.findall(Font.PLAIN.mark + marked):
        if mark == SECTION_MARK:
            sections.append(_Section(first))
        else:
            font, rest = ord(mark) - 1, first
        if font < Font.PLAIN or not (text := rest.strip()):
            continue
        if font >= Font.MINOR_HEADING and sections[-1].lines:
            sections.append(_Section())
        section = sections[-1]
        is_term = font == Font.LARGE and section.fragment and not section.heading
        if font >= Font.MINOR_HEADING or (is_term and not section.lines):
            section.heading = section.heading or text[:_LONGEST_NAME]
        else:
            section.lines += text.split("\n")
    return sections


def _opening(lines: list[str], length: int) -> str:
    """The first lines of prose that reach `length`; failing any, the first lines."""
    prose = (line for line in lines if len(line) >= _PROSE or line.endswith(_SENTENCE_ENDS))
    for choice in (prose, lines):
        text = ""
        for line in choice:
            text += f"{line} "
            if len(text) >= length:
                break
        if text:
            return text.strip()
    return ""
