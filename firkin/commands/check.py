"""Verify the repository and the index, and name what is damaged and how to mend it."""

import argparse

from firkin.config import Config
from firkin.terminal import Style, say, show, show_json, styled
from firkin.wording import counted
from pagestore.errors import FirkinError


def add_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--mend", action="store_true", help="first rebuild damaged segments, keeping the originals"
    )
    parser.add_argument("--json", action="store_true", help="print an object")


def run(options: argparse.Namespace, config: Config) -> None:
    from pagestore.folder import DataFolder

    folder = DataFolder.open(config["DATA_DIR"])

    from firkin.config.for_scrapy import scrapy_settings
    from firkin.integrity.checkup import check
    from firkin.integrity.findings import MEND

    settings = scrapy_settings(config)
    checkup = check(folder, settings)
    if options.mend and any(finding.remedy.startswith(MEND) for finding in checkup.findings):
        from firkin.integrity.mending import mend

        mend(folder, settings, say)
        checkup = check(folder, settings)
    if options.json:
        show_json(checkup)
    else:
        for finding in checkup.findings:
            show(styled(f"{finding.file} {finding.damage}.", Style.TITLE))
            show(styled(f"  {finding.remedy}"))
    if checkup.findings:
        raise FirkinError(f"Found {counted(len(checkup.findings), 'fault')} in {folder.root}.")
    records, segments = counted(checkup.records, "record"), counted(checkup.segments, "segment")
    say(f"No damage in {folder.root}: {records} in {segments}.")
