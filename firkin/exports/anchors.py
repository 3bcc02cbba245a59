"""Every link with its anchor text, as CSV."""

import codecs
import csv
import re

from firkin.exports.output import Output
from firkin.exports.pages import released_pages
from pagestore.folder import DataFolder
from pagestore.page import NAVIGATION, NOFOLLOW

# Where a spreadsheet would see a formula begin, also if it splits cells at semicolons.
_FORMULA = re.compile(r'(^|;)(?=[\s"]*+[=+\-@＝＋－＠])')


def export(folder: DataFolder, prefix: str, output: Output) -> None:
    with output.open() as file:
        table = csv.writer(codecs.getwriter("utf-8")(file))
        table.writerow(["source", "target", "text", "navigation", "nofollow"])
        for page in released_pages(folder, prefix):
            source = _cell(page.url)
            table.writerows(
                (source, _cell(url), _cell(text), flags & NAVIGATION, flags // NOFOLLOW & 1)
                for url, text, flags in page.links.unpack()
            )


def _cell(text: str) -> str:
    return text if text[:1].isalnum() and ";" not in text else _FORMULA.sub(r"\1'", text)
