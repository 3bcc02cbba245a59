"""Reads queries and relevance judgments, and writes runs, in TREC's formats."""

import re
from collections.abc import Iterator, Mapping
from pathlib import Path
from urllib.parse import quote

from pagestore.errors import FirkinError

_TOPIC = re.compile(
    r"<num>\s*(?:Number:)?\s*([^\s<]+).*?<title>\s*(?:Topic:)?([^<]*)", re.DOTALL | re.IGNORECASE
)
_QUERY = re.compile(r'"?([^\s,;|"]+)"?(?:\s*[,;|]|\s)\s*(.*)')
_ID_HEADING = re.compile(r"(?:q|query|topic)?[ _-]?(?:id|number|no)|query|topic", re.IGNORECASE)
_COLUMNS = re.compile(r"\s*[,;|]\s*")


def read_queries(path: Path) -> dict[str, str]:
    """`<top>` topics, or a line for each query: its ID, a tab or another separator, its text."""
    text = _read(path)
    if topics := _TOPIC.findall(text):
        return {number: " ".join(title.split()) for number, title in topics}
    queries: dict[str, str] = {}
    for place, line in _lines(path, text):
        if not (found := _QUERY.fullmatch(line)) or not found[2]:
            raise FirkinError(f"{place}: expected an ID, a tab and a query, not {line[:60]!r}.")
        if found[1] in queries:
            raise FirkinError(f"{place}: the ID {found[1]} is used twice.")
        query = found[2]
        # Spreadsheets quote a cell that has their separator or a quote in it, or else every cell.
        quotes_cells = "\t" not in line or line.startswith('"')
        if quotes_cells and (cell := re.fullmatch(r'"((?:[^"]|"")*)"', query)):
            query = cell[1].replace('""', '"')
        if queries or not _ID_HEADING.fullmatch(found[1]):
            queries[found[1]] = query
    if not queries:
        raise FirkinError(f"{path} holds no queries.")
    return queries


def read_judgments(path: Path) -> dict[str, dict[str, int]]:
    """A line for each: the query's ID, an unused column if wished, the page, and a whole grade."""
    judgments: dict[str, dict[str, int]] = {}
    for number, (place, line) in enumerate(_lines(path, _read(path))):
        cells = line.split()
        if len(cells) not in (3, 4) or cells[0].endswith((",", ";", "|")):
            cells = _COLUMNS.split(line)
        cells = [cell.strip('"') for cell in cells]
        if len(cells) in (3, 4) and re.fullmatch(r"[-+]?\d{1,6}(\.0+)?", cells[-1]):
            judgments.setdefault(cells[0], {})[cells[-2]] = int(float(cells[-1]))
        elif number or not _ID_HEADING.match(line.lstrip('"')):
            raise FirkinError(f"{place}: expected `QUERY 0 PAGE GRADE`, not {line[:60]!r}.")
    if not judgments:
        raise FirkinError(f"{path} holds no judgments.")
    return judgments


def run_lines(run: Mapping[str, list[str]]) -> Iterator[str]:
    """Scores only restate the ranks, as TREC's tools sort by score and break ties their own way."""
    for query, pages in run.items():
        for rank, page in enumerate(pages, 1):
            name = re.sub(r"\s", lambda space: quote(space[0]), page)
            yield f"{query} Q0 {name} {rank} {len(pages) + 1 - rank} firkin\n"


def _read(path: Path) -> str:
    try:
        return path.read_text("utf-8-sig")
    except UnicodeDecodeError:
        raise FirkinError(f"{path} is not UTF-8 text. Save it as UTF-8.") from None


def _lines(path: Path, text: str) -> Iterator[tuple[str, str]]:
    for number, line in enumerate(text.split("\n"), 1):
        if (line := line.strip()).strip(',;|" \t') and not line.startswith("#"):
            yield f"{path}, line {number}", line
