"""Scrapy's Headers and Response from raw bytes and back, without its conversion of each value."""

from collections.abc import Iterable

from scrapy.http import Headers, Response
from scrapy.responsetypes import responsetypes


def as_headers(lines: Iterable[tuple[bytes, bytes]]) -> Headers:
    headers = Headers()
    spellings: dict[bytes, bytes] = {}
    for name, value in lines:
        dict.setdefault(headers, spellings.setdefault(name.lower(), name), []).append(value)
    return headers


def header_lines(headers: Headers) -> list[tuple[bytes, bytes]]:
    return [(name, value) for name, values in dict.items(headers) for value in values]


def as_response(url: str, status: int, headers: Headers, body: bytes) -> Response:
    kind = responsetypes.from_args(headers=headers, url=url, body=body)
    response = kind(url, status, body=body)
    response.headers = headers  # which the constructor would copy
    return response
