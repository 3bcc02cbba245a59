"""What of a query the model is asked, and how far its answer is believed.

A model spells an identifier, a foreign word or nonsense from scraps of its vocabulary, and then
finds pages that merely look alike. So it counts by the share of the words that it can read.
"""

from indexer.meaning.model import Model
from searcher.analyser import Analyser
from searcher.query import ANY_FIELD, Node, Text, wanted
from searcher.terms import WEIGHT

_LETTERS_PER_PIECE = 3
_AROUND = ".,;:!?()'\"“”„«»"


def wording(tree: Node, analyser: Analyser, model: Model) -> tuple[str, float]:
    """Filters, exclusions and words that neither the model nor any page knows are left out."""
    texts = [n.text for n in wanted(tree) if isinstance(n, Text) and n.field == ANY_FIELD]
    words = [word for word in " ".join(texts).split() if any(map(str.isalnum, word))]
    readable = [_is_readable(word.strip(_AROUND), model) for word in words]
    known = [
        word
        for word, is_readable in zip(words, readable, strict=True)
        if is_readable or analyser.terms(word)[:, WEIGHT].any()
    ]
    return " ".join(known), sum(readable) / max(len(words), 1)


def _is_readable(word: str, model: Model) -> bool:
    letters = word.replace("-", "").replace("'", "").replace("’", "")
    return letters.isalpha() and 0 < model.pieces(letters) <= max(1, len(word) / _LETTERS_PER_PIECE)
