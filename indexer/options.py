"""What shapes an index. It is recorded there, so every interface ranks alike."""

import re

from msgspec import Struct, field, structs

from pagestore.errors import FirkinError


class Ranking(Struct, frozen=True):
    """The weights of the ranking function. 0 switches a signal off."""

    # What a hit weighs, beside 1 for a word of running text.
    title: float = 7.0
    url: float = 4.0
    anchor: float = 6.0
    meta: float = 4.0
    heading: float = 2.5  # this much more, in an h1, h2 or h3
    navigation: float = 0.2
    part: float = 0.15  # the share kept by a part of an identifier
    votes: float = 1.0  # the share gained by an anchor text each time its links double
    inflection: float = 0.25  # the share lost by another form of the query's word
    capitals: float = 0.3  # the share gained by a capital where the query has one
    # BM25's k1 and b.
    saturation: float = 4.0
    length: float = 0.9
    # Other signals, beside 1 for having every word of the query many times.
    proximity: float = 0.22
    phrase: float = 0.1
    section: float = 0.08
    name: float = 0.6
    coverage: float = 0.16
    site: float = 0.9  # the share of a word's weight earned by being on the site that it names
    language: float = 0.2  # the share lost in a language that seldom uses the word
    pagerank: float = 0.25
    depth: float = 0.013
    freshness: float = 0.0
    distrust: float = 0.7  # the share of its words' weight lost by a page with no trust
    crowding: float = 0.15  # the share lost after many results from the same host


_SHARES = ("length", "language", "part", "inflection", "site", "distrust", "crowding")


class IndexOptions(Struct, frozen=True):
    """Each field is the setting of the same name in capitals."""

    default_language: str = "en"  # of pages that declare none
    index_workers: int = 0  # 0: one per core
    ranking_weights: dict[str, float] = field(default_factory=dict)  # changes to `Ranking`
    pin: dict[str, list[str]] = field(default_factory=dict)  # by query, the URLs that come first
    # These two name a host, a folder with its final slash, or one page.
    boost: dict[str, float] = field(default_factory=dict)
    ban: list[str] = field(default_factory=list)
    meaning_enabled: bool = False
    meaning_model: str = "Xenova/all-MiniLM-L6-v2"  # on the Hugging Face hub, or a folder
    meaning_weight: float = 1.4

    def __post_init__(self) -> None:
        if not re.fullmatch(r"[a-z]{2,3}", self.default_language):
            raise FirkinError("DEFAULT_LANGUAGE must be a code in lower case, such as en or de.")
        if self.index_workers < 0:
            raise FirkinError("INDEX_WORKERS must be 0 (one for each core) or more.")
        if not all(-10 <= amount <= 10 for amount in self.boost.values()):
            raise FirkinError("Each BOOST must be from -10 to 10. Try 0.2 first.")
        if not 0 <= self.meaning_weight <= 8:
            raise FirkinError("MEANING_WEIGHT must be from 0 to 8.")
        for name, weight in self.ranking_weights.items():
            if name not in Ranking.__struct_fields__:
                known = ", ".join(Ranking.__struct_fields__)
                raise FirkinError(f"RANKING_WEIGHTS has no weight {name!r}. There are: {known}.")
            if not 0 <= weight <= (most := 1 if name in _SHARES else 1000):
                raise FirkinError(f"RANKING_WEIGHTS: {name} must be from 0 to {most}.")

    def ranking(self) -> Ranking:
        return structs.replace(Ranking(), **self.ranking_weights)
