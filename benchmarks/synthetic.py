"""A seeded web of any size, written straight to `.pages` segments.

python -m benchmarks.synthetic PAGES DATA
"""

import sys
from concurrent.futures import ProcessPoolExecutor
from functools import cache, partial
from multiprocessing import get_context
from pathlib import Path

import numba
import numpy as np

from indexer.kernels import Array
from pagestore.folder import DataFolder
from pagestore.page import Links, Page
from pagestore.pagefile import HEADER, SEAL, encode_page
from pagestore.text import Font, pack_text

WORDS = 500  # a page, on average
LINKS = 30

_SEGMENT_PAGES = 4000  # about SEGMENT_BYTES
_LINE_WORDS = 40
_SYLLABLES = np.array(
    [list(f"{a}{b}{c}".encode()) for a in "bdfgkpt" for b in "aeiou" for c in "mr"], np.uint8
)
_MOST_SYLLABLES = 6
_SCATTER = 2_147_483_647  # a prime, which spreads the popular pages over the segments


def _ranks(chance: np.random.Generator, count: int) -> Array:
    """Zipf-Mandelbrot with an open tail, so the vocabulary grows as the text to the power 2/3."""
    ranks: Array = 20 * ((1 - chance.random(count)) ** -2 - 1)
    return ranks.clip(max=len(_SYLLABLES) ** _MOST_SYLLABLES - 1).astype(np.int64)


@numba.njit  # type: ignore[untyped-decorator]
def _spell(ranks: Array, ends: Array, syllables: Array, text: Array) -> int:
    """A word is its rank in syllables, so frequent words are short. A tab follows each text."""
    at = piece = 0
    for word in range(len(ranks)):
        rank = ranks[word] + 1
        while rank:
            rank, digit = divmod(rank - 1, len(syllables))
            for letter in range(3):
                text[at + letter] = syllables[digit, letter]
            at += 3
        if word + 1 == ends[piece]:
            text[at], piece = 9, piece + 1
        else:
            text[at] = 32 if word % _LINE_WORDS else 10
        at += 1
    return at


def _texts(chance: np.random.Generator, lengths: Array) -> list[str]:
    ranks = _ranks(chance, lengths.sum())
    text = np.empty(len(ranks) * (3 * _MOST_SYLLABLES + 1), np.uint8)
    end = _spell(ranks, lengths.cumsum(), _SYLLABLES, text)
    return text[: end - 1].tobytes().decode().split("\t")


@cache
def _titles(pages: int) -> list[str]:
    chance = np.random.default_rng(0)
    return [title.replace("\n", " ") for title in _texts(chance, chance.integers(2, 6, pages))]


def link_targets(chance: np.random.Generator, pages: int, links: int) -> Array:
    """The number of links into a page follows a power law, with an exponent near the web's 2.1."""
    popularity = ((1 + chance.random(links) * (pages**0.1 - 1)) ** 10).astype(np.int64)
    targets: Array = popularity * _SCATTER % pages
    return targets


def _url(number: int) -> str:
    return f"http://site{number // 1000}.test/{number}.html"


def write_segment(folder: DataFolder, pages: int, numbers: range, version: int = 0) -> Path:
    """Pages with these numbers, of a web of `pages`. A later version has other text and links."""
    chance, titles = np.random.default_rng([1, numbers.start, version]), _titles(pages)
    texts = _texts(chance, 1 + chance.gamma(2, WORDS / 2, len(numbers)).astype(np.int64))
    counts = chance.poisson(LINKS, len(numbers))
    targets = np.split(link_targets(chance, pages, counts.sum()), counts.cumsum()[:-1])
    records = [HEADER]
    for number, text, linked in zip(numbers, texts, targets, strict=True):
        page = Page(
            _url(number), version, title=titles[number], language="en", depth=min(number, 1)
        )
        page.text = pack_text(f"{Font.TOP_HEADING.mark}{page.title}\n{Font.PLAIN.mark}{text}")
        page.links = Links.pack([(_url(target), titles[target], 0) for target in linked.tolist()])
        records.append(encode_page(page))
    path = folder.repository / f"{version}-{numbers.start:010}.pages"
    path.write_bytes(b"".join([*records, SEAL]))
    return path


def write_web(data: Path, pages: int) -> None:
    parts = [range(pages)[at : at + _SEGMENT_PAGES] for at in range(0, pages, _SEGMENT_PAGES)]
    with ProcessPoolExecutor(mp_context=get_context("spawn")) as pool:
        list(pool.map(partial(write_segment, DataFolder.create(data), pages), parts))


if __name__ == "__main__":
    if len(sys.argv) != 3 or not sys.argv[1].isdecimal() or Path(sys.argv[2]).exists():
        sys.exit("Usage: python -m benchmarks.synthetic PAGES DATA, where DATA is a new folder.")
    write_web(Path(sys.argv[2]), int(sys.argv[1]))
