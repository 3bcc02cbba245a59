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
_OTHER_SCRIPTS = {
    "ar",
    "el",
    "fa",
    "hi",
    "hy",
    "ne",
    "ru",
    "ta",
}  # whose stemmers leave ASCII alone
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
    stemmers, places = _stemmers.of_each(languages, word.isascii())
    stems = [stem_word(word) for stem_word in stemmers]
    return [stems[place] for place in places]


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


@cache
def _algorithm(language: str) -> str:
    try:
        Stemmer.Stemmer(name := _SAME_STEMMER.get(language, language))
    except (KeyError, UnicodeError):
        return "en"  # Latin words on a page in, say, Japanese are mostly English.
    return name


class _Stemmers(threading.local):
    """A stemmer is not safe to share between threads."""

    def __init__(self) -> None:
        self._named = cache(lambda name: _French() if name == "fr" else Stemmer.Stemmer(name, 0))
        self.of_each = lru_cache(8)(self._of_each)

    def of(self, language: str) -> Any:
        return self._named(_algorithm(language))

    def _of_each(self, languages: tuple[str, ...], is_ascii: bool) -> tuple[list[Any], list[int]]:
        """The distinct functions that stem a word, and each language's place among them."""
        names = [
            "" if is_ascii and name in _OTHER_SCRIPTS else _algorithm(name) for name in languages
        ]
        distinct = list(dict.fromkeys(names))
        stemmers = [self._named(name).stemWord if name else str for name in distinct]
        return stemmers, list(map(distinct.index, names))


_stemmers = _Stemmers()
