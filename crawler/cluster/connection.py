"""Calls to the script in Redis. Each is one round trip, runs once, and waits out an outage.

No message here repeats REDIS_URL, which may hold a password.
"""

import logging
import secrets
import signal
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import msgpack
import redis
from redis.backoff import NoBackoff
from redis.retry import Retry
from scrapy.settings import BaseSettings
from scrapy_redis import get_redis_from_settings

from pagestore.errors import FirkinError

logger = logging.getLogger(__name__)

_RETRY_SECONDS = 0.2
_OUTAGES = (redis.ConnectionError, redis.TimeoutError, redis.ReadOnlyError)


class Connection:
    def __init__(self, settings: BaseSettings) -> None:
        self.worker = ""  # this process's name, once it has joined
        self.seeds_version = 0  # changes when any worker learns of a seed
        self.on_lapse: Callable[[], None] = lambda: None
        self.timeout = settings.getfloat("WORKER_TIMEOUT")
        self._calls = 0
        self._abandoned = False
        self._redis = _client(settings)
        folder = Path(__file__).parent
        source = "".join((folder / name).read_text() for name in ("frontier.lua", "team.lua"))
        self._script = self._redis.register_script(source)
        try:
            self._info = self._redis.info()
        except redis.RedisError as error:
            self._redis.close()
            raise FirkinError(
                f"Cannot use Redis: {str(error).rstrip('.')}. "
                "Check REDIS_URL, and that the server is running."
            ) from None
        if self._info.get("maxmemory") and "allkeys" in self._info["maxmemory_policy"]:
            raise FirkinError(
                "This Redis drops keys when it is full, which would lose URLs. "
                "Set its maxmemory-policy to noeviction."
            )

    @property
    def durable(self) -> bool:
        return bool(self._info.get("aof_enabled"))

    def join(self) -> int:
        """Take a new name, giving up the old one's leases. Returns how many others there are."""
        name = secrets.token_hex(4)
        others: int = self.read("join", name, self.worker, self.timeout)
        self.worker, self._calls = name, 0
        return others

    def call(self, operation: str, *arguments: Any) -> Any:
        """Strings come back as bytes, and nil as False."""
        while self.worker:
            self._calls += 1
            if reply := self._send(operation, self.worker, arguments):
                return self._result(reply)
            logger.warning("Redis had lost track of this worker. Some pages will be fetched again.")
            self.join()
            self.on_lapse()
        return self.read(operation, *arguments)

    def read(self, operation: str, *arguments: Any) -> Any:
        """For operations that may safely run twice."""
        return self._result(self._send(operation, "", arguments))

    def _result(self, reply: bytes) -> Any:
        result, self.seeds_version = msgpack.unpackb(reply, raw=True)
        return result

    def _send(self, operation: str, worker: str, arguments: tuple[Any, ...]) -> Any:
        packed = msgpack.packb(arguments, use_bin_type=False)
        request = operation, worker, self._calls, self.timeout, packed
        if self._abandoned:
            raise _stopped()
        try:
            try:
                return self._script(args=request)
            except _OUTAGES as error:
                logger.warning("Lost Redis (%s). Waiting for it.", str(error).rstrip("."))
            with self._interruptible():
                while not self._abandoned:
                    try:
                        return self._script(args=request)
                    except _OUTAGES:
                        time.sleep(_RETRY_SECONDS)
            raise _stopped()
        except redis.RedisError as error:
            raise FirkinError(
                f"Redis refused: {str(error).rstrip('.')}. Put that right and run the same "
                "command: the crawl goes on from where it stopped."
            ) from None

    @contextmanager
    def _interruptible(self) -> Iterator[None]:
        """The wait holds up the event loop, and with it Scrapy's own handling of Ctrl-C."""

        def abandon(*_: object) -> None:
            self._abandoned = True

        main = threading.current_thread() is threading.main_thread()
        numbers = (signal.SIGINT, signal.SIGTERM) if main else ()
        handlers = {number: signal.signal(number, abandon) for number in numbers}
        try:
            yield
        finally:
            for number, handler in handlers.items():
                signal.signal(number, handler)

    def close(self) -> None:
        self._redis.close()


def _stopped() -> FirkinError:
    return FirkinError("Stopped while Redis was out of reach. The same command resumes.")


def _client(settings: BaseSettings) -> Any:
    try:
        url = urlsplit(settings["REDIS_URL"])
        if "@" in url.path + url.query + url.fragment:
            raise ValueError  # part of the password would be taken for the host
        if url.scheme != "unix":
            int(url.path.strip("/") or 0)  # else a mistyped database would be taken for 0
        client = get_redis_from_settings(settings)
    except (ValueError, TypeError):
        raise FirkinError(
            "REDIS_URL must look like redis://:PASSWORD@HOST:6379/0, with any / ? # or @ in the "
            "password percent-encoded."
        ) from None
    client.set_retry(Retry(NoBackoff(), 0))
    client.connection_pool.connection_kwargs["decode_responses"] = False
    return client
