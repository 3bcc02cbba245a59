"""What shapes an index. It is recorded there, so every interface ranks alike."""

from msgspec import Struct, field, structs

from pagestore.errors import FirkinError


class Ranking(Struct, frozen=True):
    """The weights of the ranking function. A plain word in running text weighs 1."""

    # What one hit weighs.
    title: float = 10.0
    url: float = 4.0
    anchor: float = 4.0
    meta: float = 1.0
    heading: float = 4.0
    navigation: float = 0.2
    part: float = 0.4  # share kept by a part of an identifier
    query_part: float = 0.3
    inflection: float = 0.7  # share kept by another form of the query's word
    capitals: float = 0.1  # share gained by capitals like the query's
    brevity: float = 0.5  # a hit in a title or anchor of n words weighs n ** -brevity
    votes: float = 0.5  # share gained by an anchor text each time its links double
    # BM25F.
    saturation: float = 4.0
    length: float = 0.6
    # Other signals, in units of the query's full weight.
    proximity: float = 0.2
    section: float = 0.2
    name: float = 0.2
    coverage: float = 0.1
    language: float = 0.2
    section_saturation: float = 1.5
    section_length: float = 300
    proximity_saturation: float = 3
    name_anchor: float = 0.6
    name_title: float = 1.0
    name_url: float = 0.8
    prior_decay: float = 0.5
    crowding: float = 0.15
    least: float = 60
    slack: float = 1.0
    # Static rank, in the same units.
    pagerank: float = 0.15
    depth: float = 0.02
    freshness: float = 0.0


class IndexOptions(Struct, frozen=True):
    """Each field is the setting of the same name in capitals."""

    default_language: str = "en"  # of pages that declare none
    index_workers: int = 0  # 0: one per core
    ranking_weights: dict[str, float] = field(default_factory=dict)  # changes to `Ranking`

    def ranking(self) -> Ranking:
        known = Ranking.__struct_fields__
        for name, weight in self.ranking_weights.items():
            if name not in known:
                raise FirkinError(
                    f"RANKING_WEIGHTS has no weight {name!r}. There are: {', '.join(known)}."
                )
            most = 1 if name in ("length", "language", "part", "inflection") else 1000
            if not 0 <= weight <= most:
                raise FirkinError(f"RANKING_WEIGHTS: {name} must be from 0 to {most}.")
        return structs.replace(Ranking(), **self.ranking_weights)
