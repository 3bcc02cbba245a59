"""Show what other pages call a page, who links to it, and where it links."""

import argparse
from typing import TYPE_CHECKING

from firkin.arguments import row_limit
from firkin.config import Config
from firkin.terminal import Style, show, show_json, styled
from pagestore.errors import FirkinError

if TYPE_CHECKING:
    from firkin.backlinks import LinkReport


def add_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("urls", nargs="+", metavar="URL", help="a URL, an imported id or a file")
    parser.add_argument(
        "--limit", type=row_limit, metavar="N", help="rows in each list (default: 20)"
    )
    parser.add_argument("--json", action="store_true", help="print an object a line, with all rows")


def run(options: argparse.Namespace, config: Config) -> None:
    from firkin.backlinks import link_report
    from indexer.generations import current_generation
    from indexer.index import Index
    from pagestore.folder import DataFolder

    folder = DataFolder.open(config["DATA_DIR"])
    index, missing = Index(current_generation(folder)), []
    for address in options.urls:
        limit = options.limit or (None if options.json else 20)
        if (report := link_report(folder, index, address, limit)) is None:
            missing.append(address)
        elif options.json:
            show_json(report)
        else:
            _show(report)
    if missing:
        raise FirkinError(
            f"The index has no page {', '.join(map(repr, missing))}. "
            "Check the URL, or run `firkin index` if it was crawled since."
        )


def _show(report: "LinkReport") -> None:
    show(styled(report.title or report.url, Style.TITLE))
    show(styled(report.url, Style.LINK))
    show(f"PageRank {report.pagerank:.2f} (the mean is 1), {_depth(report.depth)}")
    anchors = [f"{anchor.count:>7,}  {styled(anchor.text)}" for anchor in report.anchors]
    incoming = [f"{_depth(s.depth)}  {styled(s.url, Style.LINK)}" for s in report.incoming]
    outgoing = [
        f"{styled(t.url, Style.LINK)}  {styled(t.text)}{' (nofollow)' * t.nofollow}"
        for t in report.outgoing
    ]
    _show_list("Anchor texts", anchors, report.totals["anchors"])
    _show_list("Linking pages", incoming, report.totals["incoming"])
    _show_list("Outgoing links", outgoing, report.totals["outgoing"])
    show()


def _depth(depth: int | None) -> str:
    from indexer.pagerank import FARTHEST

    return f"depth {FARTHEST}+" if depth is None else f"depth {depth}"


def _show_list(heading: str, lines: list[str], total: int) -> None:
    show(f"\n{styled(heading, Style.TITLE)} ({total:,})")
    for line in lines:
        show(f"  {line}")
    if total > len(lines):
        show(styled(f"  and {total - len(lines):,} more; see --limit", Style.DIM))
