"""What the benchmarks share: the options, and a work folder that lasts between runs."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from benchmarks import testweb
from benchmarks.corpus import Corpus
from benchmarks.processes import FIRKIN, emptied, run


@dataclass
class Workspace:
    folder: Path
    runs: int
    workers: int  # of the crawls that may use several processes
    pages: int  # of the synthetic web
    links: int  # of the PageRank graph

    @property
    def scratches(self) -> Path:
        return self.folder / "benchmark-scratch"

    def scratch(self, name: str) -> Path:
        return emptied(self.scratches / name)

    @cached_property
    def ten(self) -> Corpus:
        """The ten sites, crawled once. `requests.log` beside them is the server's record of it."""
        root = self.folder / "ten"
        if not root.exists():
            partial = self.scratch("ten")
            with testweb.serving(testweb.choose(), partial / "requests.log") as seeds:
                run(FIRKIN, "crawl", *seeds, "--data", partial / "data")
            partial.rename(root)
        return Corpus("ten sites", root)
