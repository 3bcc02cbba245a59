"""The owner's token: a secret in the data folder, sent as a bearer token or a cookie.

Browsers send a cookie to every port of its host, where the crawled site itself may be. So the whole
site is served again under a secret path, and the cookie is set for that path alone.
"""

import hmac
import re
import secrets

from starlette.requests import Request
from starlette.types import Scope

from pagestore.folder import DataFolder, replace_file

COOKIE = "firkin-token"

_PREFIX = re.compile(r"/~[0-9a-f]{32}(?=/)")


def owner_token(folder: DataFolder) -> str:
    """Made at first use. Deleting the file revokes it when the server next starts."""
    path = folder.root / "token"
    if path.exists() and (token := path.read_text().strip()):
        return token
    token = secrets.token_urlsafe(32)
    replace_file(path, f"{token}\n".encode())
    return token


def owners_prefix(token: str) -> str:
    return "/~" + hmac.digest(token.encode(), b"prefix", "sha256")[:16].hex()


def without_prefix(scope: Scope) -> Scope:
    """The prefix grants nothing, so that of a token since changed leads to the sign-in form."""
    prefix = found[0] if (found := _PREFIX.match(scope["path"])) else ""
    return {**scope, "path": scope["path"].removeprefix(prefix), "prefix": prefix}


def matches(offered: str, token: str) -> bool:
    return hmac.compare_digest(offered.strip().encode(), token.encode())


def from_owner(request: Request, token: str) -> bool:
    scheme, _, offered = request.headers.get("authorization", "").partition(" ")
    if scheme.lower() == "bearer":
        return matches(offered, token)
    # A page on another port counts as the same site, so the browser adds the cookie for it too.
    if request.headers.get("sec-fetch-site") == "same-site":
        return False
    return matches(request.cookies.get(COOKIE, ""), token)
