"""The one error that a query itself can cause."""

from pagestore.errors import FirkinError


class QueryError(FirkinError):
    """The query is empty or past a limit, or asks for a page of results that cannot exist."""
