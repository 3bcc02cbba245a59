"""Typed values from a request's query string or form."""

from typing import TypeVar
from urllib.parse import parse_qsl

import msgspec
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect, Request

Parameters = TypeVar("Parameters", bound=msgspec.Struct)

_MOST_FORM_BYTES = 32 << 10


def parameters(request: Request, kind: type[Parameters]) -> Parameters:
    return _convert(request.scope["query_string"], kind)


async def form(request: Request, kind: type[Parameters]) -> Parameters:
    body = b""
    try:
        async for chunk in request.stream():
            if len(body := body + chunk) > _MOST_FORM_BYTES:
                raise HTTPException(413, "The form is too large.")
    except ClientDisconnect:
        raise HTTPException(400, "The form was cut off.") from None
    return _convert(body, kind)


def _convert(encoded: bytes, kind: type[Parameters]) -> Parameters:
    """An empty parameter, as a form sends for a blank field, takes its default."""
    given = dict(parse_qsl(encoded.decode(errors="replace")))
    try:
        return msgspec.convert(given, kind, strict=False)
    except msgspec.ValidationError as error:
        problem, _, name = str(error).partition(" - at `$.")
        if not name:
            raise HTTPException(400, f"Missing parameter {problem.split('`')[1]}.") from None
        wanted = problem.partition(", got")[0].replace("`", "")
        raise HTTPException(400, f"Bad parameter {name.rstrip('`')}. {wanted}.") from None
