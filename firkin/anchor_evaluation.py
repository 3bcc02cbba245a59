"""Grades the ranking with no judgments, by taking the crawl's own anchor texts as queries."""

import os
import random
import shutil
from collections import Counter, defaultdict
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory

from firkin.evaluation import Grades, Run, grade
from indexer.build import build_index
from indexer.documents import THIN
from indexer.index import Index
from indexer.stems import fold
from pagestore.errors import FirkinError
from pagestore.folder import DataFolder
from searcher.engine import Searcher

ANCHOR_MEASURES = ("RR@10", "Success@1", "Success@10")

_ANCHOR_QUERIES = 500
_PAGES_SAMPLED = 20_000
_AGREEMENT = 0.8  # of the links with one text, the share that must point at one page


def grade_by_anchors(folder: DataFolder, measures: Sequence[str]) -> tuple[Grades, Run]:
    """Each query is an anchor text, put to an index built without the links that say it."""
    index = Searcher(folder).snapshot().index
    answers, spellings = _anchor_queries(index)
    if not answers:
        raise FirkinError("The pages have no anchor texts to make queries of. Give QUERIES QRELS.")
    with TemporaryDirectory(prefix="eval-", dir=folder.root) as scratch:
        other = DataFolder.create(Path(scratch))
        other.repository.rmdir()
        other.repository.symlink_to(folder.repository)
        with suppress(OSError):  # it only saves reading the pages again
            unfinished = shutil.ignore_patterns("*.partial")
            shutil.copytree(
                folder.indexes / "cache", other.indexes / "cache", False, unfinished, os.link
            )
        if index.options.meaning_enabled:  # The pages are the same, so their embeddings are.
            shutil.copytree(folder.indexes / "meaning", other.indexes / "meaning")
        build_index(other, index.options, held_out=spellings)
        queries = {f"a{number}": text for number, text in enumerate(answers, 1)}
        judgments = {query: {answers[text]: 1} for query, text in queries.items()}
        grades, run = grade(Searcher(other), queries, judgments, measures)
    grades.notes.append(
        "The queries are anchor texts, and each one's answer is the page that it links to; those "
        "links were left out of the index. Authors name a page more exactly than searchers do, and "
        "other good pages count as wrong, so use these figures to compare settings, not engines."
    )
    return grades, run


def _anchor_queries(index: Index) -> tuple[dict[str, str], set[str]]:
    """A seeded sample of texts with the URL that each names, and all their spellings."""
    chance = random.Random(1)
    pages = sorted(range(len(index)), key=index.rows["key"].tolist().__getitem__)
    targets: dict[str, Counter[int]] = defaultdict(Counter)
    spellings: dict[str, set[str]] = defaultdict(set)
    for page in chance.sample(pages, min(len(pages), _PAGES_SAMPLED)):
        for text, count in index.anchors(page):
            if len(text.split()) <= 8 and sum(map(str.isalpha, text)) >= 3 and "://" not in text:
                targets[fold(text)][page] += count
                spellings[fold(text)].add(text)
    answers = {}
    for text in chance.sample(sorted(targets), len(targets)):
        [(page, count)] = targets[text].most_common(1)
        if count >= _AGREEMENT * targets[text].total() and not index.rows["flags"][page] & THIN:
            answers[text] = index.name(page)[0]
            if len(answers) == _ANCHOR_QUERIES:
                break
    held_out = {spelling for text in answers for spelling in spellings[text]}
    return {min(spellings[text]): url for text, url in answers.items()}, held_out
