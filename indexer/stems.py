"""Folds and stems words. Many words go through at once, each ended by a line feed."""

import re
import threading
from collections.abc import Iterable
from unicodedata import normalize
from zlib import crc32

import Stemmer

# Latin and Greek accents, Hebrew and Arabic points, and invisible joiners. The breve of й stays:
# it makes another letter, which Russian endings depend on.
_MARKS = re.compile(
    "[\u0300-\u0305\u0307-\u036f\u0591-\u05c7\u0640\u064b-\u0652\u0670\xad\u200c\u200d\u2060"
    "\ufe00-\ufe0f]|\u0306(?<!и\u0306)"
)
# Letters that Unicode does not take apart.
_LETTERS = dict(zip("øłđðħıæœþ", [*"olddhi", "ae", "oe", "th"], strict=True))
_FRENCH_FEMININE = re.compile(r"ee(s?)$", re.MULTILINE)
_SAME_STEMMER = {"nb": "no", "nn": "no", "hr": "sr", "bs": "sr"}


def fold(words: str) -> str:
    """One spelling for all cases, accents and widths."""
    if not words.isascii():
        words = _MARKS.sub("", normalize("NFKD", normalize("NFKD", words).casefold()))
        for letter, plain in _LETTERS.items():
            words = words.replace(letter, plain)
        words = normalize("NFC", words)
    return words.lower().replace("::", ".")


def stem(folded: str, language: str) -> str:
    return "\n".join(_stemmers[language].stemWords(_prepare(folded, language).split("\n")))


def stem_in_each(word: str, languages: Iterable[str]) -> list[str]:
    """One folded word's stem in each language."""
    return [_stemmers[language].stemWord(_prepare(word, language)) for language in languages]


def _prepare(folded: str, language: str) -> str:
    # The French stemmer knows -ée by the accent that folding has removed.
    return _FRENCH_FEMININE.sub(r"e\1", folded) if language == "fr" else folded


def language_key(language: str) -> int:
    """XORed with a stem's hash, the key of a term. It leaves the bits that choose the barrel."""
    return crc32(language.encode()) << 8


class _Stemmers(threading.local):
    """A stemmer is not safe to share between threads."""

    def __init__(self) -> None:
        self._made: dict[str, Stemmer.Stemmer] = {}

    def __getitem__(self, language: str) -> Stemmer.Stemmer:
        if language not in self._made:
            try:
                self._made[language] = Stemmer.Stemmer(_SAME_STEMMER.get(language, language), 0)
            except (KeyError, UnicodeError):
                # Latin words on a page in, say, Japanese are mostly English.
                self._made[language] = self["en"]
        return self._made[language]


_stemmers = _Stemmers()
