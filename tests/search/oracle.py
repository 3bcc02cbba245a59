"""The ranking function written plainly: every page is scored, from its words, with no index.

It covers one host, one language, and words of small letters that are their own stems.
"""

from collections import Counter, defaultdict
from dataclasses import dataclass, field
from itertools import pairwise
from math import log, log2

import networkx as nx

from indexer.options import Ranking
from pagestore.text import Font

R = Ranking()
LENGTHS = (1, 2, 3, 4, 5, 6, 9, 16)
PROMINENCE = {Font.LARGE: 0.4, Font.MINOR_HEADING: 0.4, Font.HEADING: 1, Font.TOP_HEADING: 1}


@dataclass
class Sheet:
    name: str
    title: list
    lines: list  # of a font and its words
    links: list  # of a target's name, a text, and whether it is in a menu
    is_seed: bool
    names: list = field(default_factory=list)  # as `_names` gives them


def _names(sheet, anchors):
    """The title or an anchor's votes; then its words, a hit's weight, its worth and its length."""

    def length(words):
        return next((n for n in LENGTHS if n >= len(words)), 16)

    yield "title", sheet.title, R.title * length(sheet.title) ** -0.5, 1, length(sheet.title)
    for text, votes in anchors.items():
        strength = int(min(max(log2(votes + 1), 1), 7)) if votes else 0
        words = text.split()
        weight = R.anchor * (1 + R.votes * (strength - 1) if strength else 0.3)
        worth = (1 + 2 * strength / 7) / 3
        yield strength or 0.5, words, weight * length(words) ** -0.5, worth, length(words)


def _text_weight(font):
    if font <= Font.NAVIGATION:
        return R.navigation * (font == Font.NAVIGATION)
    return 1 + R.heading * PROMINENCE.get(font, 0)


class Oracle:
    def __init__(self, sheets):
        self.sheets = sheets
        graph = nx.DiGraph()
        graph.add_nodes_from(sheet.name for sheet in sheets)
        for sheet in sheets:
            for target, _, in_menu in sorted(sheet.links, key=lambda link: not link[2]):
                if target != sheet.name:
                    graph.add_edge(sheet.name, target, weight=0.2 if in_menu else 1)
        seeds = {sheet.name: 1 for sheet in sheets if sheet.is_seed}
        ranks = nx.pagerank(graph, tol=1e-12, max_iter=1000)
        clicks = nx.multi_source_dijkstra_path_length(graph, seeds, weight=lambda *_: 1)
        restart = {name: 1 for name in graph if clicks.get(name, 8) >= 8}
        restart |= dict.fromkeys(seeds, len(sheets) / len(seeds))
        trust = nx.pagerank(graph, personalization=restart, tol=1e-12, max_iter=1000)

        anchors = defaultdict(Counter)
        for sheet in sheets:
            vote = min(1, trust[sheet.name] * len(sheets) / 0.02) + 1e-6
            for target, text, in_menu in sheet.links:
                if target != sheet.name:
                    anchors[target][text] += 0 if in_menu else vote
        self.static, self.text, self.length, self.starts, self.words = {}, {}, {}, {}, {}
        for sheet in sheets:
            name = sheet.name
            sheet.names = list(_names(sheet, anchors[name]))
            rank = min(ranks[name] * len(sheets), 1 + 4 * trust[name] * len(sheets)) ** 0.6
            steps = 1 + min(clicks.get(name, 8), 8)
            self.static[name] = (
                R.pagerank * rank / (1 + rank) + R.depth * (16 - steps) / 4 + R.language / 2 + 0.02
            )
            text, starts = [], [0]
            for font, words in sheet.lines:
                if font >= Font.MINOR_HEADING and len(text) > starts[-1]:
                    starts.append(len(text))
                text += [(word, font) for word in words]
            content = sum(font > Font.NAVIGATION for _, font in text)
            self.text[name], self.starts[name] = text, starts
            self.length[name] = content + (len(text) - content) // 4
            self.words[name] = {w for w, _ in text} | {w for n in sheet.names for w in n[1]}
        self.mean_length = sum(self.length.values()) / sum(map(bool, self.length.values()))

    def has_phrase(self, sheet, phrase):
        runs = [[word for word, _ in self.text[sheet.name]], *(name[1] for name in sheet.names)]
        return any(f" {' '.join(phrase)} " in f" {' '.join(words)} " for words in runs)

    def search(self, words, quoted=False):
        """Every match with its score."""
        pages = [sum(word in own for own in self.words.values()) for word in words]
        weights = [n and log(1 + (len(self.sheets) - n + 0.5) / (n + 0.5)) for n in pages]
        minor = [not quoted and weight < min(1.5, 0.35 * max(weights)) for weight in weights]
        terms = [
            (w, x / (sum(weights) or 1), m) for w, x, m in zip(words, weights, minor, strict=True)
        ]
        prior = min(8 / (sum(weights) or 1), 2)
        return {
            sheet.name: self._score(sheet, terms) + prior * self.static[sheet.name]
            for sheet in self.sheets
            if (self.has_phrase(sheet, words) if quoted else self.words[sheet.name] & set(words))
        }

    def _word(self, sheet, word):
        """BM25F from 0 to 1, and how far the word's hits are believed."""
        fonts = [font for other, font in self.text[sheet.name] if other == word]
        length = self.length[sheet.name]
        unshrinking = sum(R.heading * PROMINENCE.get(font, 0) / 2 for font in fonts)
        in_text = sum(map(_text_weight, fonts)) - unshrinking
        fancy = Counter()
        for kind, words, weight, *_ in sheet.names:
            fancy["title" if kind == "title" else "anchor"] += weight * words.count(word)
            fancy["votes"] += 0 if kind == "title" else kind * words.count(word)
        visible = sum(font > Font.NAVIGATION for font in fonts)
        fewness = min(max((5 - fancy["votes"]) / 2, 0), 1) if fancy["votes"] else 0
        supported = 1 if visible or fancy["title"] else fewness
        norm = max(1 - R.length + R.length * length / self.mean_length, 0.4)
        own = in_text / norm + unshrinking + fancy["title"]
        frequency = own + min(fancy["anchor"], 2 + 6 * max(own, supported))
        natural = min(1, (12 + 0.1 * length) / max(visible, 1)) ** 3
        return frequency / (frequency + R.saturation) * natural, natural * supported

    def _score(self, sheet, terms):
        total = covered = 0
        earned = []
        for word, share, minor in terms:
            score, belief = self._word(sheet, word)
            if minor and word in self.words[sheet.name]:
                impact = 1 + int(254.99 * score)
                score = (impact | 1 if belief else max(impact & ~1, 2)) / 255
            total += share * score
            covered += share * (score if minor else belief)
            earned.append((word, share if minor else share * belief, minor))
        major = [(word, share) for word, share, minor in earned if share and not minor]
        wanted = [word for word, _, minor in terms if not minor]
        said = sum(w in wanted and font > Font.NAVIGATION for w, font in self.text[sheet.name])
        natural = min(1, (40 + 0.35 * self.length[sheet.name]) / max(said, 1)) ** 3
        return natural * (
            total
            + R.coverage * covered**2
            + R.section * self._best_section(sheet, major)
            + R.proximity * sum(self._nearness(sheet, *pair) for pair in pairwise(major))
            + R.phrase * self._is_verbatim(sheet, earned)
            + R.name * self._best_name(sheet, earned)
        )

    def _is_verbatim(self, sheet, terms):
        shares = [share for _, share, minor in terms if not minor]
        wanted = [(offset, word) for offset, (word, _, minor) in enumerate(terms) if not minor]
        runs = [[word for word, _ in self.text[sheet.name]], *(name[1] for name in sheet.names)]
        return (
            len(shares) > 2
            and all(shares)
            and any(
                all(run[at + offset : at + offset + 1] == [word] for offset, word in wanted)
                for run in runs
                for at in range(len(run))
            )
        )

    def _best_section(self, sheet, terms):
        text, starts, scores = self.text[sheet.name], self.starts[sheet.name], []
        for start, end in pairwise([*starts, None]):
            size = end - start if end else max(self.length[sheet.name] - start, 0)
            sums = [
                sum(_text_weight(f) for w, f in text[start:end] if w == word) for word, _ in terms
            ]
            parts = zip(terms, sums, strict=True)
            scores.append(sum(s * n / (n + 1.5 * (1 + size / 300)) for (_, s), n in parts))
        return max(scores)

    def _nearness(self, sheet, left, right):
        runs = [[(word, name[2]) for word in name[1]] for name in sheet.names]
        runs.append([(word, _text_weight(font)) for word, font in self.text[sheet.name]])
        near = 0
        for run in runs:
            lefts = [i for i, (word, _) in enumerate(run) if word == left[0]]
            for j, (word, weight) in enumerate(run):
                if word == right[0]:
                    distance = min((j - i if i < j else i - j + 1 for i in lefts), default=9)
                    near += weight / distance**2 if distance <= 5 else 0
        return min(left[1], right[1]) * near / (near + 0.35)

    def _best_name(self, sheet, terms):
        named = {word for name in sheet.names for word in name[1]}
        if not any(word in named for word, _, minor in terms if not minor):
            return 0
        scores = []
        for _, words, _, worth, length in sheet.names:
            shares = [share for word, share, _ in terms if word in words]
            scores.append(sum(shares) ** 2 * worth * min(len(shares) / length, 1))
        return max(scores)
