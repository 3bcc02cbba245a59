"""Typed values from a request's query string."""

from typing import TypeVar

import msgspec
from starlette.exceptions import HTTPException
from starlette.requests import Request

Parameters = TypeVar("Parameters", bound=msgspec.Struct)


def parameters(request: Request, kind: type[Parameters]) -> Parameters:
    """An empty parameter, as a form sends for a blank field, takes its default."""
    given = {name: value for name, value in request.query_params.items() if value}
    try:
        return msgspec.convert(given, kind, strict=False)
    except msgspec.ValidationError as error:
        problem, _, name = str(error).partition(" - at `$.")
        wanted = problem.partition(", got")[0].replace("`", "")
        raise HTTPException(400, f"Bad parameter {name.rstrip('`')}. {wanted}.") from None
