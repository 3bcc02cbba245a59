"""The one normal form of a URL, shared by the crawler and the indexer."""

import re

import ada_url
from xxhash import xxh3_64_intdigest

LONGEST_URL = 16_384  # characters; servers refuse half as many

_ESCAPE = re.compile(r"%[0-9A-Fa-f]{2}")
_BARE_PERCENT = re.compile(r"%(?![0-9A-Fa-f]{2})")
_UNRESERVED = re.compile(r"[A-Za-z0-9._~-]")
_USERINFO = re.compile(r"^(https?://)[^/]*@")
_PATH_SESSION = re.compile(r";(?:jsessionid|phpsessid)=[^/?;]*", re.IGNORECASE)
# Parameters that name the visitor or the campaign, never the page.
_VISITOR_PARAMETER = re.compile(
    r"(?:utm_\w+|gclid|dclid|gbraid|wbraid|fbclid|msclkid|yclid|igshid|mc_[ce]id|_ga|_gl|_hsenc"
    r"|_hsmi|jsessionid|phpsessid|aspsessionid\w*|cfid|cftoken|oscsid|zenid)="
    r"|(?:sid|sess|session|session_?id)=[\w-]{16,}$",
    re.IGNORECASE,
)


def resolve(reference: str, base: str | None = None) -> str | None:
    """The URL that a browser makes of `reference` on the page `base`, or None if it makes none."""
    try:
        if base is None or len(base) > LONGEST_URL:
            return ada_url.normalize_url(reference)
        return ada_url.join_url(base, reference)
    except ValueError:
        return None


def normalise(reference: str, base: str | None = None) -> str | None:
    """The normal form of an http or https URL, or None for anything else or too long.

    It is the browser's form without fragment, credentials, and session or tracking parameters,
    and with one spelling of each percent escape.
    """
    url = resolve(reference, base)
    if url is None or not url.startswith(("http://", "https://")):
        return None
    url = url.partition("#")[0]
    if "@" in url:
        url = _USERINFO.sub(r"\1", url)
    if "%" in url:
        path, mark, query = url.partition("?")
        # Servers refuse a path with a bare percent sign, which can only have meant itself.
        url = _ESCAPE.sub(_respell, _BARE_PERCENT.sub("%25", path) + mark + query)
    if ";" in url:
        url = _PATH_SESSION.sub("", url)
    if "?" in url:
        url, _, query = url.partition("?")
        if kept := "&".join(p for p in query.split("&") if not _VISITOR_PARAMETER.match(p)):
            url = f"{url}?{kept}"
    return url if len(url) <= LONGEST_URL else None


def _respell(escape: re.Match[str]) -> str:
    character = chr(int(escape[0][1:], 16))
    return character if _UNRESERVED.match(character) else escape[0].upper()


def authority(url: str) -> str:
    """The host and any port of a URL in normal form; empty if it has none."""
    return url.partition("://")[2].partition("/")[0]


def origin(url: str) -> str:
    """The scheme and authority of a URL in normal form, with no final slash."""
    return url[: url.index("/", len("https://"))]


def hostname(url: str) -> str:
    """The host of a URL in normal form, with no port and no brackets."""
    host = authority(url)
    return host[1:].partition("]")[0] if host.startswith("[") else host.partition(":")[0]


def url_key(url: str) -> int:
    """The 64-bit checksum by which URLs are joined in bulk."""
    return xxh3_64_intdigest(url.encode())
