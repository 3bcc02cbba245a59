"""The index's words as folded, ordered by their first eight bytes, with how often each occurs."""

from bisect import bisect_left, bisect_right

import numpy as np

from indexer.arrayfile import ArrayFile, ArrayWriter
from indexer.integers import byte_at
from indexer.kernels import Array, as_hash, kernel
from indexer.packed import Packed, write_packed
from indexer.ragged import Ragged, frozen, narrowed

_SORTED = 8  # bytes


def write_vocabulary(file: ArrayWriter, words: Ragged, counts: Array) -> None:
    prefixes = np.empty(len(words), np.uint64)
    _prefixes(frozen(words.values), words.offsets, prefixes)
    order = np.argsort(prefixes)
    write_packed(file, "words", words.take(order).values)
    write_packed(file, "counts", counts[order])


@kernel
def _prefixes(text: Array, offsets: Array, prefixes: Array) -> None:
    for word in range(len(prefixes)):
        prefix = as_hash(0)
        for at in range(offsets[word], offsets[word] + _SORTED):
            byte = byte_at(text, at) if at < offsets[word + 1] else 0
            prefix = prefix << as_hash(8) | as_hash(byte)
        prefixes[word] = prefix


class Vocabulary:
    """A word that two languages stem differently may stand twice."""

    def __init__(self, file: ArrayFile) -> None:
        words = Ragged.of_lines(Packed(file, "words").whole())
        self.text, self.offsets = words.values, frozen(narrowed(words.offsets))  # of lines
        self.counts = Packed(file, "counts").whole()
        self._text, self._offsets = self.text.data, self.offsets.data  # quicker to index

    def __getitem__(self, word: int) -> str:
        return self._bytes(word)[:-1].decode()

    def _bytes(self, word: int) -> bytes:
        return self._text[self._offsets[word] : self._offsets[word + 1]].tobytes()

    def has(self, word: str) -> bool:
        return len(self._starting_with(word.encode() + b"\n")) > 0

    def starting_with(self, prefix: str, most: int) -> list[str]:
        """The commonest words with a folded prefix, commonest first."""
        found = self._starting_with(prefix.encode())
        if len(found) > most:
            found = found[self.counts[found] >= np.partition(self.counts[found], -most)[-most]]
        found = found[np.argsort(-self.counts[found].astype(np.int64), kind="stable")[:most]]
        return list(dict.fromkeys(map(self.__getitem__, found.tolist())))

    def _starting_with(self, start: bytes) -> Array:
        head, numbers = start[:_SORTED], range(len(self.counts))

        def head_of(word: int) -> bytes:
            return self._bytes(word)[: len(head)]

        first = bisect_left(numbers, head, key=head_of)
        found = np.arange(first, bisect_right(numbers, head, first, key=head_of))
        for i in range(_SORTED, len(start)):
            found = found[self.text[self.offsets[found] + i] == start[i]]
        return found
