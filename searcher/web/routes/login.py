"""Trades the owner's token for a cookie."""

from msgspec import Struct
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import RedirectResponse, Response
from starlette.routing import Route

from searcher.web.parameters import form, parameters
from searcher.web.responses import query_string
from searcher.web.site import site_of
from searcher.web.token import COOKIE, matches, owners_prefix


class Login(Struct):
    token: str = ""
    then: str = ""


async def login(request: Request) -> Response:
    token, asked = site_of(request).token, parameters(request, Login)
    offered = (await form(request, Login)).token if request.method == "POST" else asked.token
    if not matches(offered, token):
        raise HTTPException(401, "That is not the owner's token.")
    # A reverse proxy may add to the path, so the cookie takes its own from the request's.
    if (used := request.scope["prefix"]) != (prefix := owners_prefix(token)):
        again = f"{prefix}/login{query_string(token=asked.token, then=asked.then)}"
        return RedirectResponse(f"..{again}" if used else f".{again}", 307)
    response = RedirectResponse("console" if asked.then == "console" else "./", 303)
    secure = request.scope["scheme"] == "https"
    response.set_cookie(COOKIE, token, path=None, secure=secure, httponly=True, samesite="strict")
    return response


ROUTES = [Route("/login", login, methods=["GET", "POST"])]
