"""The address guard: which IP addresses a crawl may connect to."""

import asyncio
import socket
from collections.abc import Iterable
from ipaddress import IPv4Address, IPv6Address, IPv6Network, ip_address, ip_network

from scrapy.exceptions import IgnoreRequest

from pagestore.errors import FirkinError

Address = IPv4Address | IPv6Address

# IPv6 addresses whose last 32 bits are the IPv4 address that is really reached.
_CARRY_IPV4 = [IPv6Network("::ffff:0:0/96"), IPv6Network("64:ff9b::/96")]


class AddressRefused(IgnoreRequest):
    pass


def _unwrapped(address: Address) -> Address:
    if any(address in network for network in _CARRY_IPV4):
        return IPv4Address(int(address) & 0xFFFFFFFF)
    return address


def is_public(address: Address) -> bool:
    address = _unwrapped(address)
    if isinstance(address, IPv6Address):
        if address.sixtofour:
            return is_public(address.sixtofour)
        if address.is_site_local:
            return False
    return address.is_global and not (address.is_multicast or address.is_reserved)


class Networks:
    """A setting's list of addresses and CIDR ranges."""

    def __init__(self, setting: str, entries: Iterable[str]) -> None:
        try:
            self._networks = [ip_network(entry.strip(), strict=False) for entry in entries]
        except ValueError as error:
            raise FirkinError(
                f"{setting}: {error}. List IP addresses or ranges, such as 10.0.0.0/8."
            ) from None

    def __contains__(self, address: Address) -> bool:
        return any(_unwrapped(address) in network for network in self._networks)


class AddressGuard:
    def __init__(self, allowed: Networks) -> None:
        self._allowed = allowed
        self.named: set[str] = set()  # hosts of the owner's seeds

    def permits(self, host: str, address: Address) -> bool:
        return host in self.named or is_public(address) or address in self._allowed

    async def addresses(self, host: str) -> list[Address]:
        """The host's permitted addresses. Raises AddressRefused if it has only others."""
        found = await look_up(host)
        if permitted := [address for address in found if self.permits(host, address)]:
            return permitted
        raise AddressRefused(
            f"{found[0]} is a private address that no seed names (ALLOW_NETWORKS can admit it)"
        )


async def look_up(host: str) -> list[Address]:
    """In a fixed order, IPv4 first, so that the first one names the server."""
    try:
        return [ip_address(host)]
    except ValueError:
        found = await asyncio.get_running_loop().getaddrinfo(host, 0, type=socket.SOCK_STREAM)
    return sorted({ip_address(info[4][0]) for info in found}, key=lambda a: (a.version, a))
