"""The ways in which a document's language is declared."""

import re
from locale import locale_alias

from scrapy.http import Response

_TAG = re.compile(r"\s*([a-z]{2,3})(?![a-z])")
# Only a real locale, in its own capitals: /it/, /is-is/ and /my-PC/ may be about anything.
_LOCALE_FOLDER = re.compile(r"/([a-z]{2,3})[-_]([A-Z]{2})(?=/)")


def primary_subtag(tag: str) -> str:
    return found[1] if (found := _TAG.match(tag.lower())) else ""


def served_language(response: Response) -> str:
    """For a document that declares none: that of Content-Language, or of a folder like /fr-FR/."""
    if header := response.headers.get(b"Content-Language"):
        return primary_subtag(header.decode("latin-1"))
    for language, region in reversed(_LOCALE_FOLDER.findall(response.url.partition("?")[0])):
        if f"{language}_{region.lower()}" in locale_alias:
            return str(language)
    return ""
