"""An ordinary spider's Requests as frontier rows."""

import json
import logging
import secrets
from collections import Counter
from collections.abc import Iterator
from weakref import WeakKeyDictionary

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.utils.request import request_from_dict

from crawler.frontier.contract import Role, Row
from pagestore.errors import FirkinError
from pagestore.text import one_line
from pagestore.urls import normalise, url_key

logger = logging.getLogger(__name__)

_REMEDY = "Use spider methods as callbacks, and JSON values in meta and cb_kwargs."


class RequestRows:
    """A Request that JSON cannot hold unchanged waits in memory, and does not survive a restart."""

    def __init__(self, crawler: Crawler) -> None:
        self._crawler = crawler
        self._in_memory: dict[int, Request] = {}
        self._warned = False
        self._start_keys: WeakKeyDictionary[Request, int] = WeakKeyDictionary()
        self._starts: Counter[bytes] = Counter()

    def note_start(self, request: Request) -> None:
        """Every worker runs the spider's `start`, so its unfiltered requests need common keys."""
        fingerprint = self._crawler.request_fingerprinter.fingerprint(request)
        self._starts[fingerprint] += 1
        self._start_keys[request] = url_key(f"{fingerprint.hex()} {self._starts[fingerprint]}")

    def pushed(self, number: int, entry: bytes, url: str) -> Iterator[tuple[int, Request]]:
        """For an entry of the start-URL list, with keys that every worker comes to."""
        make = getattr(self._crawler.spider, "make_request_from_data", None)
        made = make(entry) if make else Request(url)
        for part, request in enumerate([made] if isinstance(made, Request) else made or ()):
            yield url_key(f"pushed {number} {part}"), request

    def key(self, request: Request) -> int:
        if request.meta.pop("skip_dupefilter_once", False) or request.dont_filter:
            return self._start_keys.pop(request, 0) or secrets.randbits(64)
        return int.from_bytes(self._crawler.request_fingerprinter.fingerprint(request)[:8])

    def row(self, key: int, request: Request, referrer: str) -> Row | None:
        """None unless the request is for an http or https URL."""
        if (url := normalise(request.url)) is None:
            return None
        return Row(
            key,
            url,
            Role.REQUEST,
            request.priority,
            depth=request.meta.get("depth", 0),
            referrer=referrer,
            anchor_text=one_line(str(request.meta.get("link_text", ""))),
            request=self._encode(key, request),
        )

    def _encode(self, key: int, request: Request) -> str:
        try:
            fields = request.to_dict(spider=self._crawler.spider)
            fields["body"] = request.body.decode("latin-1")
            fields["headers"] = {
                name.decode("latin-1"): [value.decode("latin-1") for value in values]
                for name, values in request.headers.items()
            }
            text = json.dumps(fields)
            if json.loads(text) == fields:
                return text
            cause = "JSON would change its meta or cb_kwargs"
        except (TypeError, ValueError) as error:
            cause = str(error)
        if self._crawler.settings["REDIS_URL"]:
            raise FirkinError(f"A request cannot be shared through Redis: {cause}. {_REMEDY}")
        if not self._warned:
            self._warned = True
            logger.warning(
                "Some requests wait in memory and cannot be resumed after a stop: %s. %s",
                cause,
                _REMEDY,
            )
        self._in_memory[key] = request
        return ""

    def request(self, row: Row) -> Request | None:
        """None for a request that an earlier process kept in memory."""
        if not row.request:
            return self._in_memory.pop(row.key, None)
        fields = json.loads(row.request)
        fields["body"] = fields["body"].encode("latin-1")
        fields["headers"] = {
            name: [value.encode("latin-1") for value in values]
            for name, values in fields["headers"].items()
        }
        return request_from_dict(fields, spider=self._crawler.spider)
