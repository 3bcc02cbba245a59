"""Adds a page's nearness in meaning to the score of its words."""

from contextlib import suppress
from functools import lru_cache
from math import log, sqrt
from typing import NamedTuple

import numpy as np

from indexer.arrayfile import ArrayFile
from indexer.documents import NOSNIPPET
from indexer.index import Index
from indexer.kernels import Array
from indexer.meaning.model import Model
from indexer.meaning.passages import passages
from indexer.meaning.vectors import LIVE, meaning_folder
from pagestore.errors import FirkinError
from searcher.analyser import Analyser
from searcher.matching import Plan
from searcher.meaning.neighbours import Neighbours
from searcher.meaning.wording import wording
from searcher.query import parse
from searcher.results import Hit
from searcher.signals import SITE
from searcher.snippets import LENGTH
from searcher.terms import WEIGHT

_FLOOR = 0.3  # a lower cosine counts for nothing
_SPREAD = 0.09  # of the cosines of unrelated texts
_LEAD = 0.25  # the lead's share of a page's cosine, beside its best passage


class Nearness(NamedTuple):
    lift: Array  # by docID
    passage: Array


class Meaning:
    """Follows the vectors as they are published. Until the first are, it adds nothing."""

    def __init__(self, index: Index, analyser: Analyser) -> None:
        self._index, self._analyser = index, analyser
        self._path = meaning_folder(index.path.parent) / LIVE
        self._live: tuple[object, tuple[Model, Neighbours] | None] = (None, None)
        self._current()

    def nearness(self, query: str, plan: Plan) -> Nearness | None:
        if not (current := self._current()):
            return None
        model, neighbours = current
        text, share = wording(parse(query, self._index.fields), self._analyser, model)
        if not (weight := share * self._index.options.meaning_weight):
            return None
        cosines = neighbours.cosines(model.embed(text), plan.allowed)
        cosine = _LEAD * cosines.lead + (1 - _LEAD) * cosines.best
        floor = _FLOOR
        if not plan.terms[:, WEIGHT].any():
            # With no word to back it, a page must beat the best that so many reach by chance.
            floor = max(floor, _SPREAD * sqrt(2 * log(len(cosine) + 1)))
        return Nearness(weight * np.maximum(cosine - floor, 0), cosines.passage)

    def show_why(self, hits: list[Hit], plan: Plan, results: Array, nearness: Nearness) -> None:
        """Where meaning did more for a hit than its words, show the passage nearest the query."""
        for hit, result in zip(hits, results, strict=True):
            document = int(result["document"])
            if self._index.rows["flags"][document] & NOSNIPPET:
                continue
            if nearness.lift[document] > result["signals"].sum() - result["signals"][SITE]:
                found = passages(hit.title, self._index.marked_text(document))
                _, text, fragment = found[min(nearness.passage[document], len(found) - 1)]
                if text:
                    hit.snippet, hit.fragment = _shortened(text), fragment
                    hit.highlights = self._analyser.highlights(hit.snippet, plan.terms, document)

    def _current(self) -> tuple[Model, Neighbours] | None:
        live = self._live
        with suppress(FileNotFoundError):
            status = self._path.stat()
            if (version := (status.st_ino, status.st_mtime_ns)) != live[0]:
                self._live = live = (version, self._open())
        return live[1]

    def _open(self) -> tuple[Model, Neighbours] | None:
        file, name = ArrayFile(self._path), self._index.options.meaning_model
        if file.notes["model"] != name:
            return None  # The model was changed, and its vectors are still to come.
        model = _model(name, file.notes["checksum"])
        neighbours = Neighbours(self._index, file, model.dimensions)
        neighbours.cosines(np.zeros(model.dimensions), None)  # so no query waits for the compiler
        return model, neighbours


@lru_cache(2)
def _model(name: str, checksum: str) -> Model:
    model = Model(name)
    if model.checksum != checksum:
        raise FirkinError(
            f"{name} is not the model that the pages were embedded with: its files have changed. "
            "Put that model back, or run `firkin index` to embed them with this one."
        )
    return model


def _shortened(text: str) -> str:
    text = " ".join(text.split())
    if len(text) <= LENGTH and text.endswith(tuple(".!?。")):
        return text
    whole_words = text[:LENGTH].rpartition(" ")[0] if len(text) > LENGTH else text
    return f"{whole_words or text[:LENGTH]}…"
