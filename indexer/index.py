"""A published index, opened for reading."""

from collections.abc import Sequence
from functools import cached_property, lru_cache, partial
from pathlib import Path

import numpy as np
from msgspec import convert

from indexer.arrayfile import ArrayFile
from indexer.documents import PRIVATE
from indexer.kernels import Array
from indexer.keysort import locate
from indexer.lexicon import Lexicon
from indexer.options import IndexOptions
from indexer.packed import Packed
from indexer.pagerank import Graph
from indexer.publish import DOCUMENTS, FULL_BARRELS, LEXICON, LINKS, SHORT_BARRELS, text_file
from indexer.texts import Extras, Texts
from indexer.vocabulary import Vocabulary
from pagestore.urls import url_key

_OPEN_TEXTS = 200  # each holds a file descriptor


class Index:
    """Text files open on first use, and raise FileNotFoundError once a later build is live."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._documents = file = ArrayFile(path / DOCUMENTS)
        self._links, self._words = ArrayFile(path / LINKS), ArrayFile(path / LEXICON)
        notes = file.notes
        self.options = convert(notes["options"], IndexOptions)
        self.mean_length: float = notes["mean_length"]
        self.hosts: list[str] = notes["host"]
        self.languages: list[str] = notes["language"]
        self.media_types: list[str] = notes["media_type"]
        self.fields: list[str] = notes["fields"]

        self.rows = file["rows"]  # indexer.documents.DOCUMENT, by docID
        self.static = file["static"]
        self.classes = file["classes"]
        self.copied = file["copied"]  # `docID << 1 | opens a group` for each group of copies
        self.sections, self.section_offsets = file["sections"], file["sections_offsets"]
        self.names, self.name_offsets = file["names"], file["names_offsets"]  # "URL\0title\0"
        full, short = ArrayFile(path / FULL_BARRELS), ArrayFile(path / SHORT_BARRELS)
        self.lexicon = Lexicon(self._words, full, short, self.languages)
        self._files = file, self._links, self._words, full, short
        # Memory views index several times faster than arrays.
        self._names, self._name_offsets = self.names.data, self.name_offsets.data
        self._segments, self._pages = self.rows["segment"].data, self.rows["page"].data
        self._texts = lru_cache(_OPEN_TEXTS)(partial(_open_texts, path))

    def __len__(self) -> int:
        return len(self.rows)

    def is_resized(self) -> bool:
        """Whether something has written over a file, so that the index must be opened again."""
        return any(file.is_resized() for file in self._files)

    @cached_property
    def private(self) -> bool:
        return bool((self.rows["flags"] & PRIVATE).any())

    @cached_property
    def graph(self) -> Graph:
        sources, offsets = self._by_page["sources"]
        return Graph(np.array(offsets, np.int64), sources.whole())

    @cached_property
    def _by_page(self) -> dict[str, tuple[Packed, Sequence[int]]]:
        """The links' sources, their texts and those texts' counts, each with offsets by docID."""
        file, names = self._links, ("sources", "texts", "counts")
        return {name: (Packed(file, name), file[f"first_{name}"].data) for name in names}

    def _of_page(self, name: str, document: int) -> Array:
        values, offsets = self._by_page[name]
        return values.part(offsets[document], offsets[document + 1])

    @cached_property
    def vocabulary(self) -> Vocabulary:
        return Vocabulary(self._words)

    def find(self, url: str) -> int | None:
        """The document that a URL in normal form stands for, through redirects and canonicals."""
        [place] = locate(self._documents["url_keys"], np.array([url_key(url)], np.uint64))
        return None if place < 0 else int(self._documents["url_ids"][place])

    def name(self, document: int) -> tuple[str, str]:
        """URL and title."""
        start, end = self._name_offsets[document], self._name_offsets[document + 1]
        url, title, _ = str(self._names[start:end], "utf-8").split("\0")
        return url, title

    def texts_of(self, document: int) -> tuple[Texts, int]:
        """The file that has a document's text, and its number there."""
        if self._texts(segment := self._segments[document]).file.is_resized():
            self._texts.cache_clear()
        return self._texts(segment), self._pages[document]

    def marked_text(self, document: int) -> str:
        texts, page = self.texts_of(document)
        return texts.marked_text(page)

    def extras(self, document: int) -> Extras:
        texts, page = self.texts_of(document)
        return texts.extras(page)

    def labelled(self, key: int) -> Array:
        """The documents with a label, in order."""
        keys, wanted = self._documents["label_keys"], np.uint64(key)
        first, end = keys.searchsorted(wanted), keys.searchsorted(wanted, "right")
        return np.unique(self._documents["label_ids"][first:end])

    def links_to(self, document: int) -> Array:
        return (self._of_page("sources", document) >> 1).astype(int)

    def anchors(self, document: int, most: int | None = None) -> list[tuple[str, int]]:
        """What other pages call a document, and how many say so, commonest first."""
        texts = self._of_page("texts", document).tobytes().decode()
        pairs = zip(texts.split("\n"), self._of_page("counts", document).tolist(), strict=False)
        return sorted(pairs, key=lambda pair: (-pair[1], pair[0]))[:most]


def _open_texts(index: Path, segment: int) -> Texts:
    return Texts(ArrayFile(index / text_file(segment)))
