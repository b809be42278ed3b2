"""DNS for the address guard: a private address is given out only for a host that the vertical file names."""

import asyncio
import socket
import time
from concurrent.futures import ThreadPoolExecutor

from aiohttp.abc import AbstractResolver, ResolveResult
from scrapy.exceptions import CannotResolveHostError
from scrapy.settings import BaseSettings
from scrapy.utils.datatypes import LocalCache

from search.model import Result
from search.outbound import PRIVATE_ADDRESS, is_public, resolved
from search.scope import Scope
from searchbot.middlewares.errors import NotFetched

_KEPT_FOR = 300.0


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
        return resolved(host, port, await self.allowed(host))

    async def close(self) -> None:
        self._threads.shutdown(wait=False, cancel_futures=True)

    async def _look_up(self, host: str) -> list[str]:
        loop = asyncio.get_running_loop()
        async with asyncio.timeout(self._timeout):
            found = await loop.run_in_executor(self._threads, socket.getaddrinfo, host, 0, 0, socket.SOCK_STREAM)
        return list(dict.fromkeys(str(entry[4][0]) for entry in found))
