"""Report on the crawl and the index: broken links, redirects, duplicates, politeness and more."""

import argparse
from itertools import zip_longest
from pathlib import Path
from typing import TYPE_CHECKING

from firkin.arguments import row_limit
from firkin.config import Config
from firkin.terminal import Style, inert, say, show, show_json, styled

if TYPE_CHECKING:
    from firkin.owner.report import Table

_WIDEST_TABLE = 110
_BAR = 40


def add_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--limit", type=row_limit, metavar="N", help="rows in each table (default: 10)"
    )
    parser.add_argument("--json", action="store_true", help="print an object, with all rows")
    parser.add_argument("--graph", type=Path, metavar="FILE", help="draw the link graph as SVG")
    parser.add_argument("--force", action="store_true", help="replace that file if it exists")


def run(options: argparse.Namespace, config: Config) -> None:
    from firkin.owner.report import report

    if options.graph:
        _draw(options.graph, options.force, config)
    tables = report(config, options.limit or (None if options.json else 10))
    if options.json:
        show_json({table.name: {"total": table.total, "rows": table.rows} for table in tables})
        return
    for table in tables:
        _show(table)
    if not options.graph:
        say("For a picture of the link graph, add --graph links.svg, or open /console.")


def _draw(path: Path, force: bool, config: Config) -> None:
    import firkin
    from firkin.exports.output import Output
    from firkin.owner.picture import link_graph

    with Output(path, force).open() as file:
        file.write(link_graph(firkin.open(config["DATA_DIR"]).snapshot().index).encode())


def _show(table: "Table") -> None:
    show(styled(table.heading, Style.TITLE))
    if table.note and table.rows:
        show(styled(f"  {table.note}", Style.DIM))
    for line in _lines(table) if table.rows else ["None."]:
        show(f"  {line}".rstrip())
    if (more := table.total - len(table.rows)) > 0:
        show(styled(f"  and {more:,} more; see --limit", Style.DIM))
    show()


def _lines(table: "Table") -> list[str]:
    """Columns if they fit, or else each value on a line of its own."""
    from msgspec.structs import astuple

    from firkin.owner.report import cell

    names = [column.replace("_", " ") for column in table.columns]
    rows = [
        [[inert(cell(v)) for v in (value if isinstance(value, list) else [value])] for value in row]
        for row in map(astuple, table.rows)
    ]
    grid = [names, *(line for row in rows for line in zip_longest(*row, fillvalue=""))]
    widths = [max(map(len, column)) for column in zip(*grid, strict=True)]
    if sum(widths) > _WIDEST_TABLE:
        return [
            f"{'  ' * bool(at)}{name + ':' if not n else ' ' * (len(name) + 1)} {text}"
            for row in rows
            for at, (name, texts) in enumerate(zip(names, row, strict=True))
            for n, text in enumerate(texts)
        ]
    aligns = ["<" if isinstance(value, str | list) else ">" for value in astuple(table.rows[0])]
    lines = ["  ".join(map("{:{}{}}".format, line, aligns, widths)) for line in grid]
    if table.name == "progress":
        most = table.rows[-1].pages or 1
        for number, step in enumerate(table.rows, 1):
            lines[number] += "  " + "#" * round(_BAR * step.pages / most)
    return [styled(lines[0].rstrip(), Style.DIM), *lines[1:]]
