"""Where an export goes: standard output, or a file that appears whole or not at all."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from tempfile import mkstemp
from typing import BinaryIO

from pagestore.errors import FirkinError


@dataclass(frozen=True)
class Output:
    path: Path | None
    force: bool

    def __post_init__(self) -> None:
        self._check()

    def _check(self) -> None:
        if self.path is None:
            return
        if not self.path.parent.is_dir():
            raise FirkinError(
                f"There is no folder {self.path.parent} to write {self.path.name} in."
            )
        if self.path.exists() and not self.path.is_file():
            raise FirkinError(f"{self.path} is not a file. Give a file's name.")
        if os.path.lexists(self.path) and not self.force:
            raise FirkinError(f"{self.path} exists. Name another file, or replace it with --force.")

    @contextmanager
    def open(self) -> Iterator[BinaryIO]:
        if self.path is None:
            yield sys.stdout.buffer
            return
        # Only its owner can read it, as with the data folder that it comes from.
        descriptor, name = mkstemp(dir=self.path.parent, prefix=".export-")
        try:
            with os.fdopen(descriptor, "wb") as file:
                yield file
                file.flush()
                os.fsync(descriptor)
            self._check()
            Path(name).replace(self.path)
        finally:
            Path(name).unlink(missing_ok=True)
