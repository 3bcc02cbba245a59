"""What of a query the model is asked, and how far its answer is believed.

A model spells an identifier, a foreign word or nonsense from scraps of its vocabulary, and then
finds pages that merely look alike. So it counts by the share of the words that it can read.
"""

from indexer.meaning.model import Model
from searcher.analyser import Analyser
from searcher.query import ANY_FIELD, Node, Text, wanted
from searcher.terms import WEIGHT

# The fewest letters for each piece of a readable word: one that some page has, and any other.
_LETTERS_IF_INDEXED, _LETTERS = 1.5, 3
_AROUND = ".,;:!?()'\"“”„«»"
_WITHIN = str.maketrans("", "", "-'’")


def wording(tree: Node, analyser: Analyser, model: Model) -> tuple[str, float]:
    """Filters, exclusions and words that neither the model nor any page knows are left out."""
    texts = [n.text for n in wanted(tree) if isinstance(n, Text) and n.field == ANY_FIELD]
    words = [word for word in " ".join(texts).split() if any(map(str.isalnum, word))]
    kept, readable = [], 0
    for word in words:
        letters = word.strip(_AROUND).translate(_WITHIN)
        is_indexed = analyser.terms(word)[:, WEIGHT].any()
        most = max(1, len(letters) / (_LETTERS_IF_INDEXED if is_indexed else _LETTERS))
        is_readable = letters.isalpha() and 0 < model.pieces(letters) <= most
        readable += is_readable
        if is_readable or is_indexed:
            kept.append(word)
    return " ".join(kept), readable / max(len(words), 1)
