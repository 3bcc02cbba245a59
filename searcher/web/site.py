"""What every route shares."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

from msgspec import Struct
from starlette.requests import Request

if TYPE_CHECKING:
    from searcher.engine import Searcher


class ServeOptions(Struct, frozen=True):
    """Each field `foo_bar` is the setting SERVE_FOO_BAR, which holds its default."""

    host: str
    port: int
    allowed_hosts: tuple[str, ...]
    title: str
    publish_private: bool


@dataclass(frozen=True)
class Site:
    searcher: "Searcher"
    options: ServeOptions
    token: str

    @property
    def locked(self) -> bool:
        """Whether only the owner may search."""
        return self.searcher.private and not self.options.publish_private


def site_of(request: Request) -> Site:
    site: Site = request.app.state.site
    return site
