"""The owner's token: a secret in the data folder, sent as a bearer token or a cookie."""

import hmac
import secrets
from hashlib import sha256

from starlette.requests import Request

from pagestore.folder import DataFolder, replace_file


def owner_token(folder: DataFolder) -> str:
    """Made at first use. Deleting the file revokes it when the server next starts."""
    path = folder.root / "token"
    if path.exists() and (token := path.read_text().strip()):
        return token
    token = secrets.token_urlsafe(32)
    replace_file(path, f"{token}\n".encode())
    return token


def cookie_name(token: str) -> str:
    # Browsers share cookies between ports, so two servers on one machine need two names.
    return f"firkin-{sha256(token.encode()).hexdigest()[:8]}"


def matches(offered: str, token: str) -> bool:
    return hmac.compare_digest(offered.strip().encode(), token.encode())


def from_owner(request: Request, token: str) -> bool:
    scheme, _, offered = request.headers.get("authorization", "").partition(" ")
    if scheme.lower() == "bearer":
        return matches(offered, token)
    # A page on another port counts as the same site, so the browser adds the cookie for it too.
    if request.headers.get("sec-fetch-site") == "same-site":
        return False
    return matches(request.cookies.get(cookie_name(token), ""), token)
