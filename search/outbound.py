"""HTTP requests that are no part of a crawl: to outside engines and WebSub hubs. They too obey the address guard."""

import asyncio
import ipaddress
import socket
import ssl
import time
import urllib.request
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple
from urllib.parse import urljoin, urlsplit

import aiohttp
from aiohttp.abc import AbstractResolver, ResolveResult

from search import causes
from search.causes import Cause
from search.errors import SearchbotError

PRIVATE_ADDRESS = Cause(
    "private_address", "Its host has a private address, which is fetched only if the vertical file names the host."
)
TOO_SLOW = Cause("no_answer", "It gave no answer in time.")
_UNREACHABLE = Cause("unreachable", "It cannot be reached.")
_BAD_CERTIFICATE = Cause("bad_certificate", "Its certificate is not trusted.")
_TOO_LARGE = Cause("answer_too_large", "Its answer is larger than the limit of %(limit)s bytes.")

_NAT64 = ipaddress.ip_network("64:ff9b::/96")
_REDIRECTS = (301, 302, 303, 307, 308)
_MAX_REDIRECTS = 5


class RequestError(SearchbotError):
    """Its reason never holds the URL, in which there may be a key."""


class Answer(NamedTuple):
    url: str
    status: int
    headers: Mapping[str, str]
    body: bytes


def is_public(text: str) -> bool:
    """An IPv6 address that only wraps an IPv4 one is judged by that."""
    address = ipaddress.ip_address(text)
    if isinstance(address, ipaddress.IPv6Address):
        translated = ipaddress.IPv4Address(address.packed[-4:]) if address in _NAT64 else None
        address = address.ipv4_mapped or address.sixtofour or translated or address
    return address.is_global and not address.is_multicast


@dataclass(frozen=True)
class Client:
    """Its calls block, and must not be made on an event loop."""

    may_be_private: Callable[[str], bool]  # Whether the owner vouches for a URL's host.
    deadline: float  # By time.monotonic().
    max_bytes: int
    headers: Mapping[str, str] = field(default_factory=dict)
    ca_file: Path | None = None

    def request(self, url: str, form: Mapping[str, str] | None = None) -> Answer:
        """A GET, or a POST of the form, which a redirect repeats. Raises RequestError unless the answer is a 2xx."""
        try:
            for _ in range(_MAX_REDIRECTS + 1):
                answer = self._one_hop(url, form)
                if answer.status not in _REDIRECTS or "Location" not in answer.headers:
                    break
                url = urljoin(url, answer.headers["Location"])
        except TimeoutError:
            raise RequestError(TOO_SLOW()) from None
        except aiohttp.ClientConnectorCertificateError:
            raise RequestError(_BAD_CERTIFICATE()) from None
        except (aiohttp.ClientError, OSError, ValueError):
            raise RequestError(_UNREACHABLE()) from None
        if not 200 <= answer.status < 300:
            raise RequestError(causes.HTTP_STATUS(status=answer.status))
        return answer

    def _one_hop(self, url: str, form: Mapping[str, str] | None) -> Answer:
        parts = urlsplit(url)
        proxy = None if urllib.request.proxy_bypass(parts.netloc) else urllib.request.getproxies().get(parts.scheme)
        try:
            found = socket.getaddrinfo(parts.hostname or "", 0, type=socket.SOCK_STREAM)
        except OSError:
            if not proxy:  # Behind a proxy, often only the proxy can look up outside names.
                raise
            found = []
        addresses = [str(entry[4][0]) for entry in found]
        allowed = [address for address in addresses if is_public(address) or self.may_be_private(url)]
        if addresses and not allowed:
            raise RequestError(PRIVATE_ADDRESS())
        return asyncio.run(self._exchange(url, form, allowed, proxy))

    async def _exchange(
        self, url: str, form: Mapping[str, str] | None, allowed: list[str], proxy: str | None
    ) -> Answer:
        tls = ssl.create_default_context(cafile=self.ca_file) if self.ca_file else True
        connector = aiohttp.TCPConnector(resolver=None if proxy else _Checked(allowed), ssl=tls)
        proxy = proxy if not proxy or "://" in proxy else f"http://{proxy}"
        async with (
            aiohttp.ClientSession(connector=connector, headers={"User-Agent": "searchbot", **self.headers}) as session,
            asyncio.timeout(self.deadline - time.monotonic()),
            session.request("POST" if form else "GET", url, data=form, proxy=proxy, allow_redirects=False) as response,
        ):
            body = bytearray()
            async for chunk in response.content.iter_chunked(2**16):
                body += chunk
                if len(body) > self.max_bytes:
                    raise RequestError(_TOO_LARGE(limit=self.max_bytes))
            return Answer(url, response.status, response.headers, bytes(body))


class _Checked(AbstractResolver):
    """Gives the addresses that were checked, so that a second look-up cannot bring others."""

    def __init__(self, addresses: list[str]) -> None:
        self._addresses = addresses

    async def resolve(
        self, host: str, port: int = 0, family: socket.AddressFamily = socket.AF_UNSPEC
    ) -> list[ResolveResult]:
        return resolved(host, port, self._addresses)

    async def close(self) -> None:
        pass


def resolved(host: str, port: int, addresses: list[str]) -> list[ResolveResult]:
    """Addresses in the form in which aiohttp takes them from a resolver."""
    return [
        ResolveResult(
            hostname=host,
            host=address,
            port=port,
            family=socket.AF_INET6 if ":" in address else socket.AF_INET,
            proto=0,
            flags=socket.AI_NUMERICHOST,
        )
        for address in addresses
    ]
