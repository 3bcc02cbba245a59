"""The crawl log, a run at a time."""

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import msgspec

from pagestore.crawllog import Event
from pagestore.folder import DataFolder


def runs(folder: DataFolder) -> list[Path]:
    return sorted(folder.log.glob("*.jsonl"))


def read_run(path: Path) -> Iterator[Event]:
    decode = msgspec.json.Decoder(Event).decode
    with path.open("rb") as lines:
        for line in lines:
            with suppress(msgspec.DecodeError):  # cut off by a crash
                yield decode(line)
