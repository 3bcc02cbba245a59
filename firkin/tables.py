"""A table in a text file, as people type one or a spreadsheet saves one."""

import csv
import io
import re
from collections import Counter
from pathlib import Path

from pagestore.errors import FirkinError

_NAMES = {"\t": "a tab", ",": "a comma", ";": "a semicolon", "|": "a bar", " ": "a space"}
_FIRST_SEPARATOR = re.compile(r"^ *+(?!#)[^\s,;|]*+(?: *+([\t,;|])| )", re.MULTILINE)
# Between tabs or spaces, quotes mark a phrase, unless the file shows that they enclose cells.
_QUOTED_CELL = re.compile(r'^"|""|\t"[^"\t\n]*\n[^"\t]*"$', re.MULTILINE)
_HEADING_ROWS = 8  # a title, a date and the like may stand above the headings


def _separator(text: str) -> str:
    """What most often follows a line's first word. It is a space only if so in the first line."""
    marks = [mark or " " for mark in _FIRST_SEPARATOR.findall(text)]
    found = Counter(mark for mark in marks if mark != " " or marks[0] == " ")
    return max(_NAMES, key=found.__getitem__)


def _name(heading: str) -> str:
    return re.sub(r"[\W_]", "", heading.lower())


class Table:
    """`rows` has each row's line and cells, without empty rows, `#` comments or final blanks."""

    def __init__(self, path: Path, text: str) -> None:
        self._path, self._lines = path, text.split("\n")
        self.separator = _separator(text)
        self.separator_name = _NAMES[self.separator]
        quoted = self.separator not in "\t " or _QUOTED_CELL.search(text)
        reader = csv.reader(
            io.StringIO(text.replace("\t", " ") if self.separator == " " else text),
            delimiter=self.separator,
            quoting=csv.QUOTE_MINIMAL if quoted else csv.QUOTE_NONE,
            skipinitialspace=self.separator == " ",
            strict=True,
        )
        self.rows: list[tuple[int, list[str]]] = []
        self._width, line = 0, 1
        try:
            for cells in reader:
                while cells and not cells[-1].strip():
                    cells.pop()
                if cells and not cells[0].lstrip().startswith("#"):
                    self.rows.append((line, cells))
                line = reader.line_num + 1
        except csv.Error as error:
            remedy = "Quote a whole cell, and double the quotes inside it"
            raise self.fault(line, f"its cells cannot be read ({error}). {remedy}") from None

    def columns(self, *patterns: str) -> list[int]:
        """Where these headings stand, if a row has them all. It and those above it are dropped."""
        for at, (_, cells) in enumerate(self.rows[:_HEADING_ROWS]):
            if cells[0][-1:].isdigit() and self.separator == " ":
                break  # a query, any of whose words might pass for a heading
            names = dict(enumerate(map(_name, cells)))
            found: list[int] = []
            for pattern in patterns:
                fitting = (n for n in names if n not in found and re.fullmatch(pattern, names[n]))
                if (column := next(fitting, None)) is not None:
                    found.append(column)
            if len(found) == len(patterns):
                self.rows, self._width = self.rows[at + 1 :], len(cells)
                return found
        return []

    def drop_headings(self, first: str) -> None:
        """For headings of which only the first is known."""
        if self.rows and re.fullmatch(first, _name(self.rows[0][1][0])):
            del self.rows[0]

    def pick(self, cells: list[str], columns: list[int]) -> list[str]:
        """Whatever runs past the last heading belongs to it."""
        cells = [*cells[: self._width - 1], self.join(cells[self._width - 1 :])]
        return [cells[column] if column < len(cells) else "" for column in columns]

    def join(self, cells: list[str]) -> str:
        return self.separator.join(cells)

    def fault(self, line: int, cause: str) -> FirkinError:
        shown = self._lines[line - 1].strip()[:60]
        return FirkinError(f"{self._path}, line {line}: {cause}. It reads {shown!r}.")
