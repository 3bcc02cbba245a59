"""Trades the owner's token for a cookie."""

from msgspec import Struct
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import RedirectResponse, Response
from starlette.routing import Route

from searcher.web.parameters import form, parameters
from searcher.web.site import site_of
from searcher.web.token import cookie_name, matches


class Login(Struct):
    token: str = ""
    then: str = ""


async def login(request: Request) -> Response:
    token, asked = site_of(request).token, parameters(request, Login)
    offered = (await form(request, Login)).token if request.method == "POST" else asked.token
    if not matches(offered, token):
        raise HTTPException(401, "That is not the owner's token.")
    response = RedirectResponse("console" if asked.then == "console" else "./", 303)
    secure = request.scope["scheme"] == "https"
    response.set_cookie(cookie_name(token), token, secure=secure, httponly=True, samesite="strict")
    return response


ROUTES = [Route("/login", login, methods=["GET", "POST"])]
