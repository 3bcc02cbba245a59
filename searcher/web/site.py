"""What every route shares."""

from dataclasses import dataclass
from ipaddress import ip_network
from typing import TYPE_CHECKING

from msgspec import Struct
from starlette.requests import Request

from pagestore.errors import FirkinError
from pagestore.urls import normalise, origin
from searcher.web.feedback import Feedback

if TYPE_CHECKING:
    from searcher.engine import Searcher


class ServeOptions(Struct, frozen=True):
    """Each field `foo_bar` is the setting SERVE_FOO_BAR, which holds its default."""

    host: str
    port: int
    allowed_hosts: tuple[str, ...]
    title: str
    publish_private: bool
    url: str
    embed_origins: tuple[str, ...]
    rate_limit: float
    trusted_networks: tuple[str, ...]
    votes: bool
    log_misses: bool

    def __post_init__(self) -> None:
        if self.url and not normalise(self.url):
            raise FirkinError("SERVE_URL must be a URL, such as https://example.org/search/.")
        for name in self.embed_origins:
            if name != "*" and ("*" in name or not normalise(name)):
                raise FirkinError(
                    f"SERVE_EMBED_ORIGINS: {name!r} is not an origin. "
                    'Write each like https://docs.example.org, or "*" for all.'
                )
        try:
            self.networks()
        except ValueError as error:
            raise FirkinError(
                f"SERVE_TRUSTED_NETWORKS: {error}. List addresses or ranges, such as 10.0.0.0/8."
            ) from None

    def origins(self) -> frozenset[str]:
        """`embed_origins` as browsers spell them."""
        return frozenset(origin(u) if (u := normalise(o)) else o for o in self.embed_origins)

    def networks(self) -> list[str]:
        return [str(ip_network(name.strip(), strict=False)) for name in self.trusted_networks]


@dataclass(frozen=True)
class Site:
    searcher: "Searcher"
    options: ServeOptions
    token: str

    @property
    def locked(self) -> bool:
        """Whether only the owner may search."""
        return self.searcher.private and not self.options.publish_private

    @property
    def feedback(self) -> Feedback:
        return Feedback(self.searcher.folder)

    def note_miss(self, request: Request, query: str) -> None:
        # In that mode no one reads the answer: another site's page has sent the request.
        if self.options.log_misses and request.headers.get("sec-fetch-mode") != "no-cors":
            self.feedback.add_miss(query)


def site_of(request: Request) -> Site:
    site: Site = request.app.state.site
    return site
