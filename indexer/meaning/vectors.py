"""The files in `index/meaning`, which outlast a build because they know a page by its checksum.

    NAME.batch       keys, vectors: work in progress, so that an interrupted step loses little
    live.vectors     the same for every passage of the pages embedded, page after page, with
                     pages (their checksums, sorted) and offsets (each one's first passage)

A passage's key is the checksum of its text. The notes of each file name the model.
"""

from pathlib import Path

import numpy as np
from xxhash import xxh3_64_intdigest

from indexer.kernels import Array

LIVE = "live.vectors"


def meaning_folder(indexes: Path) -> Path:
    return indexes / "meaning"


def passage_key(text: str) -> int:
    return xxh3_64_intdigest(text.encode())


def scale(dimensions: int) -> float:
    """The length of a stored vector: a byte then spans ten standard deviations each way."""
    return float(12.7 * dimensions**0.5)


def quantised(vector: Array) -> Array:
    return np.rint(vector * scale(len(vector))).clip(-127, 127).astype(np.int8)
