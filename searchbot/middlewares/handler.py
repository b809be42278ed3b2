"""Scrapy's aiohttp download handler, with the guard's resolver, each source's `ca_file`, and bounded connections."""

import functools
import math
import ssl
import sys
import time
from contextvars import ContextVar
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import aiohttp
import yarl
from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.http import Response

from search import urls
from searchbot import scrapy_internals
from searchbot.middlewares.context import Component

CONNECT_TIMEOUT = 10.0
SILENCE = 20.0
MAX_KEPT_ALIVE = 200 if sys.platform == "win32" else 400  # With the transfers, Windows' select() takes 512.

_MAX_HEADER_BYTES = 65536
_request: ContextVar[Request] = ContextVar("request")


class HttpHandler(scrapy_internals.SessionHandler):
    lazy = True

    def __init__(self, crawler: Crawler) -> None:
        super().__init__(crawler)
        self._sessions = _Sessions(crawler)
        self.use_session(self._sessions)

    async def download_request(self, request: Request) -> Response:
        _request.set(request)
        with self._sessions.context.cancellable(request, started=True):
            return await super().download_request(request)


class _Sessions(Component):
    """Stands in for the handler's one session. A proxy may be private, so proxied requests get one with no guard."""

    def __init__(self, crawler: Crawler) -> None:
        super().__init__(crawler)
        self._sessions = {False: self._session(self.context.resolver), True: self._session(None)}
        self._tls = functools.cache(self._tls_context)

    def request(self, method: str, url: str | yarl.URL, **options: Any) -> Any:
        request = _request.get()
        origin, parts, total = urls.origin(self.context.url(request)), urlsplit(request.url), options["timeout"].total
        # A raised time limit is for slow servers, so the limit on silence rises with it.
        options["timeout"] = aiohttp.ClientTimeout(total, CONNECT_TIMEOUT, max(SILENCE, total / 3), None, math.inf)
        options["data"] = options["data"] or None  # Or every GET would have a Content-Length.
        if ca_file := self.context.source(request).ca_file:
            options["ssl"] = self._tls(ca_file)
        # The host is the one that the guard saw, however another parser would read the request's URL.
        url = yarl.URL(f"{origin}/{parts.path.removeprefix('/')}{parts.query and '?'}{parts.query}", encoded=True)
        return self._sessions[bool(options["proxy"])].request(method, url, **options)

    async def close(self) -> None:
        for session in self._sessions.values():
            await session.close()

    def _tls_context(self, ca_file: Path) -> ssl.SSLContext:
        # Not ssl.create_default_context(): since Python 3.13 it refuses a CA made by plain `openssl req -x509`.
        context = scrapy_internals.tls_context(self.settings)
        context.load_verify_locations(ca_file)
        return context

    def _session(self, resolver: aiohttp.abc.AbstractResolver | None) -> aiohttp.ClientSession:
        bind = self.settings["DOWNLOAD_BIND_ADDRESS"]
        connector = _Connector(
            limit=0,
            resolver=resolver,
            use_dns_cache=resolver is None,
            keepalive_timeout=4,  # Just under the five seconds after which many servers hang up.
            local_addr=(bind, 0) if isinstance(bind, str) else bind and tuple(bind),
        )
        return aiohttp.ClientSession(
            connector=connector,
            cookie_jar=aiohttp.DummyCookieJar(),
            response_class=HttpHandler.response_class,
            auto_decompress=False,
            skip_auto_headers=("Accept", "Accept-Encoding", "Content-Type", "User-Agent"),
            max_line_size=_MAX_HEADER_BYTES,
            max_field_size=_MAX_HEADER_BYTES,
        )


class _Connector(aiohttp.TCPConnector):
    """Keeps only so many connections alive: aiohttp has no limit on idle ones."""

    def __init__(self, **options: Any) -> None:
        super().__init__(**options)
        self._kept_alive: set[Any] = set()

    async def connect(self, *arguments: Any, **options: Any) -> aiohttp.connector.Connection:
        connection = await super().connect(*arguments, **options)
        if turn := _request.get().meta.get("turn"):
            turn.server.slot.lastseen = time.monotonic()  # A delay counted from before connecting would be no floor.
        if (protocol := connection.protocol) is not None and protocol not in self._kept_alive:
            if len(self._kept_alive) >= MAX_KEPT_ALIVE:
                self._kept_alive = {each for each in self._kept_alive if each.is_connected()}
            if len(self._kept_alive) < MAX_KEPT_ALIVE:
                self._kept_alive.add(protocol)
            else:
                protocol.force_close()  # Once the response is read.
        return connection
