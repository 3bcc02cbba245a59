"""The index's words as folded, ordered by their first eight bytes, with how often each occurs."""

from collections.abc import Sequence

import numpy as np

from indexer.arrayfile import ArrayFile, ArrayWriter
from indexer.integers import byte_at
from indexer.kernels import Array, as_hash, kernel
from indexer.ragged import Ragged, frozen


def write_vocabulary(file: ArrayWriter, parts: Sequence[Ragged], counts: Sequence[Array]) -> None:
    words = Ragged.join(parts)
    prefixes = np.empty(len(words), np.uint64)
    _prefixes(frozen(words.values), words.offsets, prefixes)
    order = np.argsort(prefixes)
    file.add(word_counts=np.concatenate(counts)[order], **words.take(order).named("words"))


@kernel
def _prefixes(text: Array, offsets: Array, prefixes: Array) -> None:
    for word in range(len(prefixes)):
        prefix = as_hash(0)
        for at in range(offsets[word], offsets[word] + 8):
            byte = byte_at(text, at) if at < offsets[word + 1] - 1 else 0
            prefix = prefix << as_hash(8) | as_hash(byte)
        prefixes[word] = prefix


class Vocabulary:
    """A word that two languages stem differently may stand twice."""

    def __init__(self, file: ArrayFile) -> None:
        self.text = file["words"]  # each word is ended by a line feed
        self.offsets = file["words_offsets"]
        self.counts = file["word_counts"]
