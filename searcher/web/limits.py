"""Limits on how often something may be asked."""

import time
from collections import OrderedDict
from collections.abc import Iterable
from functools import lru_cache
from ipaddress import IPv6Address, ip_address, ip_network
from math import ceil

from starlette.exceptions import HTTPException

_MOST_KEYS = 50_000


class RateLimit:
    """A token bucket for each key, kept as the time at which it is full again."""

    def __init__(self, per_second: float, burst: float) -> None:
        self._step, self._slack = 1 / per_second, (max(burst, 1) - 1) / per_second
        self._full_at: OrderedDict[str, float] = OrderedDict()

    def spend(self, key: str) -> None:
        """Raises a 429 if the key has nothing left."""
        now = time.monotonic()
        full_at = max(now, self._full_at.get(key, now))
        if (wait := ceil(full_at - now - self._slack)) > 0:
            message = f"Too many requests. Try again in {wait} s."
            raise HTTPException(429, message, {"retry-after": str(wait)})
        self._full_at[key] = full_at + self._step
        self._full_at.move_to_end(key)
        if len(self._full_at) > _MOST_KEYS:
            self._full_at.popitem(last=False)

    def delay(self, key: str, seconds: float) -> None:
        """Take as much from a key as it earns in that time."""
        if key in self._full_at:
            self._full_at[key] += seconds


class Clients:
    """Tells which client an address stands for."""

    def __init__(self, trusted: Iterable[str]) -> None:
        self._trusted = [ip_network(name) for name in trusted]
        self.key = lru_cache(1024)(self._key)

    def _key(self, host: str) -> str | None:
        """None for a trusted address, which may speak for any number of people."""
        try:
            address = ip_address(host)
        except ValueError:
            return None  # a trusted proxy that does not say
        if isinstance(address, IPv6Address) and address.ipv4_mapped:
            address = address.ipv4_mapped
        if any(address in network for network in self._trusted):
            return None
        # One IPv6 subscriber has a whole /64.
        return address.packed[:8].hex()
