"""Folds and stems words. Many words go through at once, each ended by a line feed."""

import re
import threading
from functools import cache, lru_cache
from typing import Any
from unicodedata import normalize
from zlib import crc32

import Stemmer

# Latin and Greek accents, Hebrew and Arabic points, and invisible joiners.
_MARKS = re.compile(
    "[\u0300-\u036f\u0591-\u05c7\u0640\u064b-\u0652\u0670\xad\u200c\u200d\u2060\ufe00-\ufe0f]"
)
# Letters that Unicode does not take apart.
_LETTERS = dict(zip("øłđðħıæœþ", [*"olddhi", "ae", "oe", "th"], strict=True))
_SAME_STEMMER = {"nb": "no", "nn": "no", "hr": "sr", "bs": "sr"}


def fold(words: str) -> str:
    """One spelling for all cases, accents and widths."""
    if not words.isascii():
        # The breve of й stays: it makes another letter, which Russian endings depend on.
        words = _MARKS.sub("", normalize("NFKD", words).casefold().replace("и\u0306", "й"))
        for letter, plain in _LETTERS.items():
            words = words.replace(letter, plain)
        words = normalize("NFC", words)
    return words.lower().replace("::", ".")


def stem(folded: str, language: str) -> str:
    return "\n".join(_stemmers.of(language).stemWords(folded.split("\n")))


def stem_in_each(word: str, languages: tuple[str, ...]) -> list[str]:
    """One folded word's stem in each language."""
    return [stem_word(word) for stem_word in _stemmers.of_each(languages)]


def language_key(language: str) -> int:
    """XORed with a stem's hash, the key of a term. It leaves the bits that choose the barrel."""
    return crc32(language.encode()) << 8


class _French:
    """Its stemmer knows -ée by the accent that folding has removed."""

    def __init__(self) -> None:
        self._stemmer = Stemmer.Stemmer("fr", 0)

    def stemWord(self, word: str) -> Any:
        if word.endswith(("ee", "ees")):
            word = word.removesuffix("s")[:-1]
        return self._stemmer.stemWord(word)

    def stemWords(self, words: list[str]) -> list[str]:
        return list(map(self.stemWord, words))


def _new_stemmer(language: str) -> Any:
    try:
        return (
            _French()
            if language == "fr"
            else Stemmer.Stemmer(_SAME_STEMMER.get(language, language), 0)
        )
    except (KeyError, UnicodeError):
        return Stemmer.Stemmer(
            "en", 0
        )  # Latin words on a page in, say, Japanese are mostly English.


class _Stemmers(threading.local):
    """A stemmer is not safe to share between threads."""

    def __init__(self) -> None:
        self.of = of = cache(_new_stemmer)
        self.of_each = lru_cache(4)(lambda languages: [of(name).stemWord for name in languages])


_stemmers = _Stemmers()
