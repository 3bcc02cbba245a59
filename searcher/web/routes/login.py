"""Trades the owner's token for a cookie."""

from urllib.parse import parse_qs

from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import RedirectResponse, Response
from starlette.routing import Route

from searcher.web.responses import error_response
from searcher.web.site import site_of
from searcher.web.token import cookie_name, matches

_MAX_FORM_BYTES = 1024


async def login(request: Request) -> Response:
    token = site_of(request).token
    if not matches(await _offered_token(request), token):
        return error_response(request, 401, "That is not the owner's token.", "login.html")
    response = RedirectResponse("./", 303)
    secure = request.scope["scheme"] == "https"
    response.set_cookie(cookie_name(token), token, secure=secure, httponly=True, samesite="strict")
    return response


async def _offered_token(request: Request) -> str:
    if request.method != "POST":
        return request.query_params.get("token", "")
    form = b""
    async for chunk in request.stream():
        form += chunk
        if len(form) > _MAX_FORM_BYTES:
            raise HTTPException(413)
    return parse_qs(form.decode(errors="replace")).get("token", [""])[0]


ROUTES = [Route("/login", login, methods=["GET", "POST"])]
