"""The peers that are commands. Each function returns the seconds that it took."""

import sys
from pathlib import Path

from benchmarks.processes import run

_SOME_LINK_WAS_BROKEN = 8


def crawlspider(seeds: list[str], folder: Path) -> float:
    script = Path(__file__).with_name("crawlspider.py")
    return run(sys.executable, script, folder / "pages", *seeds).seconds


def wget(seeds: list[str], folder: Path, only: str = "--accept=html,htm") -> float:
    options = "--no-config -q -r -l inf --no-parent --follow-tags=a"
    command = ["wget", *options.split(), only, "-P", folder, *seeds]
    return run(*command, accept=(0, _SOME_LINK_WAS_BROKEN)).seconds


def omindex(mirror: Path, folder: Path) -> float:
    return run("omindex", "--db", folder, "--url", "/", mirror).seconds


def pagefind(mirror: Path, folder: Path) -> float:
    return run(sys.executable, "-m", "pagefind", "--site", mirror, "--output-path", folder).seconds
