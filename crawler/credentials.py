"""Passwords, tokens and cookies. Each belongs to one origin and is added only as it is sent."""

from urllib.parse import unquote, urlsplit

from scrapy.settings import BaseSettings
from w3lib.http import basic_auth_header

from pagestore.errors import FirkinError
from pagestore.urls import hostname, normalise, origin


def has_login(url: str) -> bool:
    return "@" in urlsplit(url).netloc


class Credentials:
    def __init__(self, settings: BaseSettings) -> None:
        self._headers: dict[str, dict[str, str]] = {}
        for site, headers in settings.getdict("SITE_HEADERS").items():
            if not (url := normalise(site)) or not isinstance(headers, dict):
                raise FirkinError(
                    "SITE_HEADERS maps each origin to its headers, as in "
                    '{"https://example.org": {"Authorization": "Bearer TOKEN"}}.'
                )
            self._headers[origin(url)] = {name.title(): str(headers[name]) for name in headers}
        for name in settings.getdict("DEFAULT_REQUEST_HEADERS"):
            if name.lower() in ("authorization", "cookie"):
                raise FirkinError(
                    f"DEFAULT_REQUEST_HEADERS would send {name} to every site. "
                    "Put it in SITE_HEADERS, under the origin that it is for."
                )
        user, password = settings["HTTPAUTH_USER"], settings["HTTPAUTH_PASS"]
        self._login = (str(user), str(password)) if user or password else None
        self._login_host = settings["HTTPAUTH_DOMAIN"]

    def name_seed(self, seed: str) -> None:
        """HTTPAUTH_USER is for the seeds on HTTPAUTH_DOMAIN, or else for the first seed alone."""
        if not (url := normalise(seed)):
            return
        login = None
        if self._login and self._login_host in (None, "", hostname(url)):
            login = self._login
            if not self._login_host:
                self._login = None
        if has_login(seed):
            parts = urlsplit(seed)
            login = unquote(parts.username or ""), unquote(parts.password or "")
        if login:
            header = basic_auth_header(*login, encoding="utf-8").decode()
            self._headers.setdefault(origin(url), {}).setdefault("Authorization", header)

    def headers(self, site: str) -> dict[str, str]:
        """What was given for http on the default port also serves the same host's https."""
        if site not in self._headers and site == f"https://{hostname(site)}":
            site = f"http://{hostname(site)}"
        return self._headers.get(site, {})
