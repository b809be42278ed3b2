"""DNS for the address guard: a private address is given out only for a host that the vertical file names."""

import asyncio
import ipaddress
import socket
import time
from concurrent.futures import ThreadPoolExecutor

from aiohttp.abc import AbstractResolver, ResolveResult
from scrapy.exceptions import CannotResolveHostError
from scrapy.settings import BaseSettings
from scrapy.utils.datatypes import LocalCache

from search.causes import Cause
from search.model import Result
from search.scope import Scope
from searchbot.middlewares.errors import NotFetched

PRIVATE_ADDRESS = Cause(
    "private_address", "Its host has a private address, which is fetched only if the vertical file names the host."
)

_KEPT_FOR = 300.0
_NAT64 = ipaddress.ip_network("64:ff9b::/96")


def is_public(text: str) -> bool:
    """An IPv6 address that only wraps an IPv4 one is judged by that."""
    address = ipaddress.ip_address(text)
    if isinstance(address, ipaddress.IPv6Address):
        translated = ipaddress.IPv4Address(address.packed[-4:]) if address in _NAT64 else None
        address = address.ipv4_mapped or address.sixtofour or translated or address
    return address.is_global and not address.is_multicast


class Resolver(AbstractResolver):
    """The HTTP handler's only resolver, so the address that was checked is the one that is connected to."""

    def __init__(self, scope: Scope, settings: BaseSettings) -> None:
        self._scope, self._timeout = scope, settings.getfloat("DNS_TIMEOUT")
        self._kept_for = _KEPT_FOR if settings.getbool("DNSCACHE_ENABLED") else 0.0
        self._known: LocalCache[str, tuple[float, list[str] | None]] = LocalCache(settings.getint("DNSCACHE_SIZE"))
        self._threads = ThreadPoolExecutor(64, "dns")

    def permits(self, host: str, address: str) -> bool:
        return is_public(address) or self._scope.names_host(f"http://[{host}]/" if ":" in host else f"http://{host}/")

    async def allowed(self, host: str, *, is_proxied: bool = False) -> list[str]:
        """The host's addresses that may be connected to. Raises if there is none.

        Behind a proxy, often only the proxy can look up outside names. Such a name gives an empty list.
        """
        expires, addresses = self._known.get(host, (0.0, None))
        if expires <= time.monotonic() or (addresses is None and not is_proxied):
            try:
                addresses = [address for address in await self._look_up(host) if self.permits(host, address)]
            except (OSError, UnicodeError) as error:
                if not is_proxied:
                    raise CannotResolveHostError(host) from error
                addresses = None
            self._known[host] = (time.monotonic() + self._kept_for, addresses)
        if addresses == []:
            raise NotFetched(Result.REFUSED, PRIVATE_ADDRESS())
        return addresses or []

    async def resolve(
        self, host: str, port: int = 0, family: socket.AddressFamily = socket.AF_UNSPEC
    ) -> list[ResolveResult]:
        return [
            ResolveResult(
                hostname=host,
                host=address,
                port=port,
                family=socket.AF_INET6 if ":" in address else socket.AF_INET,
                proto=0,
                flags=socket.AI_NUMERICHOST,
            )
            for address in await self.allowed(host)
        ]

    async def close(self) -> None:
        self._threads.shutdown(wait=False, cancel_futures=True)

    async def _look_up(self, host: str) -> list[str]:
        loop = asyncio.get_running_loop()
        async with asyncio.timeout(self._timeout):
            found = await loop.run_in_executor(self._threads, socket.getaddrinfo, host, 0, 0, socket.SOCK_STREAM)
        return list(dict.fromkeys(str(entry[4][0]) for entry in found))
