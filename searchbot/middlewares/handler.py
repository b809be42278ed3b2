"""One HTTP exchange, within the limits of size and time."""

import asyncio
import errno
import ipaddress
import ssl
import time
from typing import Any, Self
from urllib.parse import urlsplit

import aiohttp
import yarl
from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.http import Headers, Response
from scrapy.responsetypes import responsetypes

from search import urls
from search.extract.kinds import unreadable
from search.model import Result
from searchbot.middlewares import credentials
from searchbot.middlewares.errors import Fault, NetworkError, NotFetched, too_large
from searchbot.middlewares.route import Route

CONNECT_TIMEOUT = 10.0
SILENCE = 20.0

_SNIFFED_BYTES = 8192
_MAX_HEADER_BYTES = 65536


class _Answer(aiohttp.ClientResponse):
    """Remembers when the request had left, since a delay counted from before connecting is no floor."""

    sent = 0.0
    peer: str | None = None

    async def start(self, connection: aiohttp.connector.Connection) -> aiohttp.ClientResponse:
        self.sent = time.monotonic()
        if connection.transport and (peer := connection.transport.get_extra_info("peername")):
            self.peer = peer[0]
        return await super().start(connection)


class GuardedHandler:
    """Scrapy's handler for http and https. The source's secrets are added here, so no Request ever holds one."""

    lazy = True

    def __init__(self, crawler: Crawler) -> None:
        self._settings = crawler.settings
        self._max_size = crawler.settings.getint("DOWNLOAD_MAXSIZE")
        self._sessions: dict[bool, aiohttp.ClientSession] = {}

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        return cls(crawler)

    async def download_request(self, request: Request) -> Response:
        route: Route = request.meta["route"]
        limit = float(request.meta.get("download_timeout") or self._settings.getfloat("DOWNLOAD_TIMEOUT"))
        answer = None
        try:
            async with asyncio.timeout(limit), await self._send(request, route) as answer:
                request.meta["sent"] = answer.sent
                request.meta["download_latency"] = time.monotonic() - answer.sent
                return _response(request, answer, await self._body(request, answer), route)
        except aiohttp.ClientError as error:
            raise _explained(error, proxied=bool(route.proxy)) from error
        except TimeoutError:
            if answer is None or not answer.content.total_bytes:
                raise NetworkError(Fault.ANSWER, f"It timed out: no answer within {limit:g} s.") from None
            reason = f"Its download is past the fetch time limit of {limit:g} s (DOWNLOAD_TIMEOUT)."
            raise NotFetched(Result.REFUSED, reason, answer.status) from None

    async def close(self) -> None:
        for session in self._sessions.values():
            await session.close()

    async def _send(self, request: Request, route: Route) -> Any:
        headers = request.headers.copy()
        for name, value in credentials.headers_for(route.url, route.source, route.scope).items():
            cookies = headers.get("Cookie") if name.lower() == "cookie" else None
            headers[name] = value.encode() + b"; " + cookies if cookies else value
        is_tunnelled = route.url.startswith("https:")
        for_proxy = headers.pop(b"Proxy-Authorization", None) if is_tunnelled or not route.proxy else None
        return await self._session(route).request(
            request.method,
            _checked_url(request, route),
            data=request.body or None,
            headers=[
                (name.decode(), value.decode(errors="replace")) for name in headers for value in headers.getlist(name)
            ],
            ssl=self._tls(route) if is_tunnelled else True,
            proxy=route.proxy,
            proxy_headers={"Proxy-Authorization": for_proxy[0].decode()} if for_proxy else None,
            allow_redirects=False,
        )

    def _tls(self, route: Route) -> ssl.SSLContext | bool:
        return self._settings.getbool("DOWNLOAD_VERIFY_CERTIFICATES") and credentials.tls_context(route.source.ca_file)

    def _session(self, route: Route) -> aiohttp.ClientSession:
        """A proxy is the owner's choice and may be private, so its connections are not guarded."""
        proxied = bool(route.proxy)
        if proxied not in self._sessions:
            bind = self._settings["DOWNLOAD_BIND_ADDRESS"]
            connector = aiohttp.TCPConnector(
                limit=0,
                resolver=None if proxied else route.addresses,
                use_dns_cache=proxied,
                keepalive_timeout=4,  # Just under the five seconds after which many servers hang up.
                local_addr=(bind if isinstance(bind, str) else bind[0], 0) if bind else None,
            )
            # A raised time limit is for slow servers, so the patience with silence rises with it.
            silence = max(SILENCE, self._settings.getfloat("DOWNLOAD_TIMEOUT") / 3)
            self._sessions[proxied] = aiohttp.ClientSession(
                connector=connector,
                timeout=aiohttp.ClientTimeout(connect=CONNECT_TIMEOUT, sock_read=silence),
                cookie_jar=aiohttp.DummyCookieJar(),
                response_class=_Answer,
                auto_decompress=False,
                skip_auto_headers=("Accept", "Accept-Encoding", "Content-Type", "User-Agent"),
                max_line_size=_MAX_HEADER_BYTES,
                max_field_size=_MAX_HEADER_BYTES,
            )
        return self._sessions[proxied]

    async def _body(self, request: Request, answer: aiohttp.ClientResponse) -> bytes:
        limit = request.meta.get("download_maxsize", self._max_size)
        wanted = request.meta.get("first_bytes")
        body, is_judged = bytearray(), wanted is not None
        async for chunk in answer.content.iter_any():
            body += chunk
            if wanted is not None and len(body) >= wanted:
                break
            if not is_judged and len(body) >= _SNIFFED_BYTES:
                is_judged = True
                if "lease" in request.meta and (reason := _unreadable(answer, bytes(body[:_SNIFFED_BYTES]))):
                    raise NotFetched(Result.REFUSED, reason, answer.status)
                if 0 < limit < (answer.content_length or 0):
                    raise too_large(limit)
            if 0 < limit < len(body):
                raise too_large(limit)
        return bytes(body)


def _checked_url(request: Request, route: Route) -> yarl.URL:
    """The host is the one that the guard saw, however another parser would read the request's URL."""
    parts = urlsplit(request.url)
    query = f"?{parts.query}" if parts.query else ""
    return yarl.URL(f"{urls.origin(route.url)}/{parts.path.removeprefix('/')}{query}", encoded=True)


def _unreadable(answer: aiohttp.ClientResponse, first_bytes: bytes) -> str | None:
    if answer.status != 200 or answer.headers.get("Content-Encoding", "identity") != "identity":
        return None
    return unreadable(answer.headers.get("Content-Type"), first_bytes)


def _response(request: Request, answer: _Answer, body: bytes, route: Route) -> Response:
    headers = Headers()
    for name, value in answer.raw_headers:
        headers.appendlist(name, value)
    address = route.address if route.proxy else answer.peer
    return responsetypes.from_args(headers=headers, url=request.url, body=body)(
        url=request.url,
        status=answer.status,
        headers=headers,
        body=body,
        ip_address=ipaddress.ip_address(address) if address else None,
    )


def _explained(error: aiohttp.ClientError, *, proxied: bool) -> NetworkError:
    """aiohttp's own messages may hold a proxy's password, so none is passed on."""
    match error:
        case aiohttp.ClientConnectorCertificateError():
            detail = str(getattr(error.certificate_error, "verify_message", "it is not valid")).rstrip(".")
            advice = " For a company's own authority, set ca_file." if "issuer" in detail or "self" in detail else ""
            return NetworkError(Fault.SETUP, f"The TLS certificate is not trusted: {detail}.{advice}")
        case aiohttp.ClientSSLError():
            return NetworkError(Fault.SETUP, "The TLS handshake failed. Does the server speak https on this port?")
        case aiohttp.ClientHttpProxyError():
            return NetworkError(Fault.CONNECTION, f"The proxy answered HTTP {error.status}.")
        case aiohttp.ClientConnectorError() | aiohttp.ConnectionTimeoutError() | aiohttp.InvalidURL() if proxied:
            return NetworkError(Fault.CONNECTION, "The proxy cannot be reached. Check http_proxy and https_proxy.")
        case aiohttp.InvalidURL():
            return NetworkError(Fault.SETUP, "Its host is not a valid name or address.")
        case aiohttp.ConnectionTimeoutError():
            return NetworkError(Fault.CONNECTION, f"It timed out: no connection within {CONNECT_TIMEOUT:g} s.")
        case aiohttp.ClientConnectorError() if error.errno in (errno.ECONNREFUSED, None):
            return NetworkError(Fault.CONNECTION, "The connection was refused.")
        case aiohttp.ClientConnectorError():
            return NetworkError(Fault.CONNECTION, f"The connection failed ({errno.errorcode.get(error.errno or 0)}).")
        case aiohttp.ServerTimeoutError():
            return NetworkError(Fault.ANSWER, "It timed out: the server fell silent.")
        case aiohttp.ClientResponseError():
            return NetworkError(Fault.ANSWER, "The server's answer is not valid HTTP.")
    return NetworkError(Fault.ANSWER, "The server closed the connection before its answer was complete.")
