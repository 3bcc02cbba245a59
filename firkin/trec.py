"""Reads queries and relevance judgments, and writes runs, in TREC's formats."""

import re
from collections.abc import Iterator, Mapping
from pathlib import Path
from urllib.parse import quote

from firkin.tables import Table
from pagestore.errors import FirkinError

_TOPIC = re.compile(
    r"<num>\s*(?:Number:)?\s*([^\s<]+).*?<title>\s*(?:Topic:)?([^<]*)", re.DOTALL | re.IGNORECASE
)
_GRADE = re.compile(r"[-+]?\d{1,6}(?:\.0+)?")
_HEADINGS = {
    "id": r"(?:q|query|topic)?(?:id|number|no)",
    "query": r"(?:query|question|topic)(?:text)?|text|title",
    "page": r"(?:corpus|doc|document|page|p)(?:id|no)?|url",
    "grade": r"score|grade|rel|relevance|label|judge?ment",
}


def read_queries(path: Path) -> dict[str, str]:
    """`<top>` topics, or a row for each query: its ID and its text."""
    text = _read(path)
    if topics := _TOPIC.findall(text):
        return {number: " ".join(title.split()) for number, title in topics}
    table, queries = Table(path, text), dict[str, str]()
    ids = _HEADINGS["id"]
    columns = table.columns(ids, _HEADINGS["query"])
    if not columns:
        table.drop_headings(f"{ids}|query|topic")
    for line, cells in table.rows:
        # Whoever types the file may not quote a query that holds the separator.
        cells = table.pick(cells, columns) if columns else [cells[0], table.join(cells[1:])]
        number, query = cells[0].strip(), " ".join(cells[1].split())
        if not query or len(number.split()) != 1:
            raise table.fault(line, f"expected an ID, {table.separator_name} and a query")
        if number in queries:
            raise table.fault(line, f"the ID {number} is used twice")
        queries[number] = query
    if not queries:
        raise FirkinError(f"{path} holds no queries.")
    return queries


def read_judgments(path: Path) -> dict[str, dict[str, int]]:
    """A row for each: the query's ID, an unused column if wished, the page, and a whole grade."""
    table, judgments = Table(path, _read(path)), dict[str, dict[str, int]]()
    ids = f"{_HEADINGS['id']}|query|topic"
    columns = table.columns(ids, _HEADINGS["page"], _HEADINGS["grade"])
    if not columns:
        table.drop_headings(ids)
    for line, cells in table.rows:
        if columns:
            cells = table.pick(cells, columns)
        elif len(cells) < 3 and table.separator == "\t":  # some collections mix tabs and spaces
            cells = table.join(cells).split()
        cells = [cell.strip() for cell in cells]
        if not (len(cells) in (3, 4) and cells[0] and cells[-2] and _GRADE.fullmatch(cells[-1])):
            raise table.fault(line, "expected `QUERY 0 PAGE GRADE`, with a whole number as grade")
        judgments.setdefault(cells[0], {})[cells[-2]] = int(float(cells[-1]))
    if not judgments:
        raise FirkinError(f"{path} holds no judgments.")
    return judgments


def run_lines(run: Mapping[str, list[str]]) -> Iterator[str]:
    """Scores only restate the ranks, as TREC's tools sort by score and break ties their own way."""
    for query, pages in run.items():
        for rank, page in enumerate(pages, 1):
            yield f"{query} Q0 {as_word(page)} {rank} {len(pages) + 1 - rank} firkin\n"


def as_word(page: str) -> str:
    return re.sub(r"\s", lambda space: quote(space[0]), page)


def _read(path: Path) -> str:
    try:
        return path.read_text("utf-8-sig")
    except UnicodeDecodeError:
        raise FirkinError(f"{path} is not UTF-8 text. Save it as UTF-8.") from None
