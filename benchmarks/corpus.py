"""The same pages made ready for both engines: a data folder, and its text for the peer."""

import json
import random
import re
import shutil
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path

import msgspec

from benchmarks.peers import tantivy_build
from benchmarks.processes import FIRKIN, Run, emptied, run
from pagestore.folder import DataFolder
from pagestore.page import Kind, Page
from pagestore.pagefile import HEADER, SEAL, encode_page, read_pages
from pagestore.text import plain, unpack_text

_WORD = re.compile(r"\w+(?:(?:\.|::)\w+)*")  # as people type it: an identifier stays whole


def sharing_pages(source: Path, root: Path) -> DataFolder:
    """A data folder whose segments are links to those of `source`."""
    data = DataFolder.create(root)
    for link in data.page_files():
        link.unlink()
    for segment in DataFolder.open(source).page_files():
        (data.repository / segment.name).symlink_to(segment)
    return data


class Corpus:
    """`root/data` is given. The rest of `root` is derived from it when first needed."""

    def __init__(self, name: str, root: Path) -> None:
        self.name, self.root, self.data = name, root, root / "data"
        self._indexed = False

    def index_with_firkin(self, *, from_nothing: bool = True, memory: bool = False) -> Run:
        if from_nothing:
            shutil.rmtree(self.data / "index", ignore_errors=True)
        self._indexed = True
        return run(FIRKIN, "index", "--data", self.data, memory=memory)

    def index_with_tantivy(self, peer: str, *, stored: bool = False) -> float:
        """Returns the seconds that it took."""
        folder = emptied(self.root / "tantivy.partial")
        script, tokenizer = tantivy_build.__file__, tantivy_build.TOKENIZERS[peer]
        built = run(sys.executable, script, self.texts, folder, tokenizer, *["--stored"] * stored)
        folder.replace(emptied(self._tantivy_folder(peer, stored)))
        return float(built.output)

    def firkin_index(self) -> Path:
        """The data folder, indexed by today's code."""
        if not self._indexed:
            self.index_with_firkin()
        return self.data

    @contextmanager
    def variant(
        self, folder: Path, weights: dict[str, int], more: Iterable[Page] = ()
    ) -> Iterator[Path]:
        """A data folder with the same pages and `more`, indexed with other weights."""
        data = sharing_pages(self.data, folder / "data")
        records = b"".join([HEADER, *map(encode_page, more), SEAL])
        (data.repository / "more.pages").write_bytes(records)
        run(FIRKIN, "index", "--data", data.root, "-s", f"RANKING_WEIGHTS={json.dumps(weights)}")
        yield data.root
        shutil.rmtree(data.root)

    def tantivy_index(self, peer: str, *, stored: bool = False) -> Path:
        if not self._tantivy_folder(peer, stored).exists():
            self.index_with_tantivy(peer, stored=stored)
        return self._tantivy_folder(peer, stored)

    def _tantivy_folder(self, peer: str, stored: bool) -> Path:
        return self.root / f"tantivy-{tantivy_build.TOKENIZERS[peer]}{'-stored' * stored}"

    @cached_property
    def texts(self) -> Path:
        """A folder of MessagePack lists of URL, title and text."""
        folder = self.root / "texts"
        if not folder.exists():
            partial = emptied(self.root / "texts.partial")
            for number, pages in enumerate(self._segments()):
                rows = [(page.url, page.title, plain(unpack_text(page.text))) for page in pages]
                (partial / f"{number:06}").write_bytes(msgspec.msgpack.encode(rows))
            partial.rename(folder)
        return folder

    def _segments(self) -> Iterator[list[Page]]:
        for path in DataFolder.open(self.data).page_files():
            yield [page for page in read_pages(path) if page.kind == Kind.CONTENT]

    @cached_property
    def word_runs(self) -> list[str]:
        """1,000 seeded runs of one to four words, each from one line of a page."""
        urls = sorted(row[0] for batch in tantivy_build.batches(self.texts) for row in batch)
        chosen = random.Random(1).sample(urls, min(len(urls), 1100))
        wanted, texts = set(chosen), {}
        for batch in tantivy_build.batches(self.texts):
            texts.update({url: text for url, _, text in batch if url in wanted})
        chance, runs = random.Random(2), []
        for url in chosen:
            lines = [_WORD.findall(line) for line in texts[url].lower().split("\n")]
            length = chance.randint(1, 4)
            places = [(line, at) for line in lines for at in range(len(line) - length + 1)]
            if places:
                line, at = chance.choice(places)
                runs.append(" ".join(line[at : at + length]))
        return runs[:1000]
