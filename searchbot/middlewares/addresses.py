"""The address guard: a private address is connected to only for a host that the vertical file names."""

import asyncio
import ipaddress
import socket
import time
from concurrent.futures import ThreadPoolExecutor

from aiohttp.abc import AbstractResolver, ResolveResult
from scrapy.utils.datatypes import LocalCache

from search.model import Result
from search.scope import Scope
from searchbot.middlewares.errors import Fault, NetworkError, NotFetched

_KEPT_FOR = 300.0
_DNS_TIMEOUT = 10.0
_NAT64 = ipaddress.ip_network("64:ff9b::/96")


def is_public(text: str) -> bool:
    """An IPv6 address that only wraps an IPv4 one is judged by that."""
    address = ipaddress.ip_address(text)
    if isinstance(address, ipaddress.IPv6Address):
        translated = ipaddress.IPv4Address(address.packed[-4:]) if address in _NAT64 else None
        address = address.ipv4_mapped or address.sixtofour or translated or address
    return address.is_global and not address.is_multicast


class Addresses(AbstractResolver):
    """The connector's only resolver, so the address that was checked is the one that is connected to."""

    def __init__(self, scope: Scope) -> None:
        self._scope = scope
        self._known: LocalCache[str, tuple[float, list[str]]] = LocalCache(10_000)
        self._threads = ThreadPoolExecutor(64, "dns")

    async def allowed(self, host: str) -> list[str]:
        """The host's addresses that may be connected to. Raises NotFetched if there is none."""
        expires, addresses = self._known.get(host, (0.0, []))
        if expires <= time.monotonic():
            addresses = await self._look_up(host)
            if not self._scope.names_host(f"http://[{host}]/" if ":" in host else f"http://{host}/"):
                addresses = [address for address in addresses if is_public(address)]
            self._known[host] = (time.monotonic() + _KEPT_FOR, addresses)
        if not addresses:
            reason = "Its host has a private address, which is fetched only if the vertical file names the host."
            raise NotFetched(Result.REFUSED, reason)
        return addresses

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
        try:
            async with asyncio.timeout(_DNS_TIMEOUT):
                found = await loop.run_in_executor(self._threads, socket.getaddrinfo, host, 0, 0, socket.SOCK_STREAM)
        except (OSError, UnicodeError) as error:
            if isinstance(error, TimeoutError) or getattr(error, "errno", None) == socket.EAI_AGAIN:
                raise NetworkError(Fault.CONNECTION, "DNS gave no answer for the host's name.") from error
            raise NetworkError(Fault.SETUP, "DNS does not know the host's name.") from error
        return list(dict.fromkeys(str(entry[4][0]) for entry in found))
