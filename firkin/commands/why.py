"""Tell why a page is or is not a result, and how it ranks for a query.

Give the URL first. Any words after it are the query. Nothing is fetched.
"""

import argparse
from typing import TYPE_CHECKING

from firkin.arguments import add_query
from firkin.config import Config
from firkin.terminal import Style, show, show_json, styled

if TYPE_CHECKING:
    from firkin.owner.story import Story

_MARKS = {"ok": "ok", "stop": "STOP", "note": "-"}


def add_options(parser: argparse.ArgumentParser) -> None:
    parser.usage = "%(prog)s URL [QUERY ...] [--json] [--data DIR] [-s NAME=VALUE]"
    add_query(parser)
    parser.add_argument("--json", action="store_true", help="print the story as an object")


def run(options: argparse.Namespace, config: Config) -> None:
    from firkin.owner.why import tell

    config.refuse_index_options()
    address, *words = options.words or [""]
    story = tell(config, address, " ".join(words))
    if options.json:
        show_json(story)
    else:
        _show(story)


def _show(story: "Story") -> None:
    show(styled(story.url, Style.LINK))
    show(styled(story.verdict, Style.TITLE))
    for chapter in story.chapters:
        style = Style.MATCH if chapter.state == "stop" else Style.DIM
        margin = f"\n{styled(f'{_MARKS[chapter.state]:<5}', style)}{chapter.topic:<12}"
        for line in chapter.lines:
            show(margin + styled(line))
            margin = " " * 17
    if story.contest:
        show(styled(f"{'':<29}{'this page':>10}{'winner':>10}", Style.DIM))
        for name, own, theirs in story.contest.table():
            show(f"{'':<17}{name:<12}{'-' if own is None else f'{own:.3f}':>10}{theirs:>10.3f}")
