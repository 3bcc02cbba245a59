"""Ways to finish a query as it is typed, from the index's words, titles and anchor texts."""

import re
from itertools import zip_longest

import numpy as np

from indexer.documents import THIN
from indexer.index import Index
from indexer.kernels import Array
from indexer.stems import fold, stem
from indexer.tokens import TITLE_BREAK
from pagestore.text import unmarked
from searcher.analyser import Analyser
from searcher.matching import Plan
from searcher.ranking import Ranker
from searcher.terms import WEIGHT, having_any

_LONGEST = 100  # characters, of what is typed and of what is offered
_WORDS_WEIGHED = 20
_PAGES_READ = 10
_LAST_WORD = re.compile(r"(.*?)(\w[\w.:+#]*)?", re.DOTALL)


def complete(
    index: Index, analyser: Analyser, ranker: Ranker, visible: Array, typed: str, limit: int
) -> list[str]:
    typed = re.sub(r"\s+", " ", unmarked(typed)).lstrip()
    found = _LAST_WORD.fullmatch(typed) if 0 < len(typed) <= _LONGEST else None
    if not found:
        return []
    head, prefix = found[1], fold(found[2] or "")
    before = analyser.terms(head)
    context = visible
    for term in before[np.argsort(-before[:, WEIGHT])[:3]]:
        context = context & having_any(index.lexicon.full, term[None], len(index))

    language = index.options.default_language
    words = index.vocabulary.starting_with(prefix, _WORDS_WEIGHED) if prefix else []
    terms = analyser.whole_words(words)
    worth: dict[str, tuple[float, int]] = {}
    for number, term in enumerate(terms):
        pages = having_any(index.lexicon.full, term[None], len(index))
        # Forms of one stem are one choice. It should be common here, and here above all.
        if here := np.count_nonzero(pages & context):
            worth.setdefault(
                stem(words[number], language), (-here * here / np.count_nonzero(pages), number)
            )
    order = [number for _, number in sorted(worth.values())]
    finished = [head + words[number] for number in order]

    plan = Plan(np.concatenate((before, terms[order[:3]])), context)
    documents = ranker.rank(plan, 0, _PAGES_READ).results["document"].tolist()
    begins = re.compile(rf"(?<!\w){re.escape(fold(typed))}")
    names = [
        name
        for document in documents
        for name in _names(index, document)
        if len(name) <= _LONGEST and begins.search(fold(name))
    ]
    offered: dict[str, str] = {}
    for pair in zip_longest(finished, names):
        for text in filter(None, pair):
            offered.setdefault(fold(text), text)
    offered.pop(fold(typed).strip(), None)
    return list(offered.values())[:limit]


def _names(index: Index, document: int) -> list[str]:
    """The first piece of its title, and what others most often call it."""
    title = "" if index.rows["flags"][document] & THIN else index.name(document)[1]
    return [TITLE_BREAK.split(title)[0], *(text for text, _ in index.anchors(document, 2))]
