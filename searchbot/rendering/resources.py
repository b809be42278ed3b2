"""The requests of one page's scripts. Scrapy sends them all, so they obey whatever a crawl's own requests do."""

import time
from collections import OrderedDict
from collections.abc import Hashable
from typing import NamedTuple

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.http import Response

from search import urls
from search.causes import Cause
from search.model import Result
from search.vertical import Source
from searchbot.links import redirect_target
from searchbot.middlewares.addresses import is_public
from searchbot.middlewares.context import DownloadContext
from searchbot.middlewares.errors import NOT_HTTP, NotFetched, explained

MAX_REQUESTS = 200
MAX_REDIRECTS = 5
MAX_BYTES = 32 * 2**20
CACHE_BYTES = 64 * 2**20
CACHE_SECONDS = 600.0

_TOO_MANY = Cause("too_many_requests", "It is past the limit of %(limit)s requests a page.")
_NOT_ITS_OWN = Cause("foreign_request", "A page of another site may not ask a private or password-protected server.")
_OURS = ("host", "user-agent", "accept-encoding", "content-length", "connection", "cookie", "proxy-", "sec-")


class ResourceRequest(NamedTuple):
    url: str
    method: str
    headers: dict[str, str]
    body: bytes
    is_data: bool  # Otherwise it is a script or a style sheet.

    @property
    def key(self) -> Hashable:
        return (
            self.url,
            self.method,
            self.body,
            frozenset(item for item in self.headers.items() if item[0] != "referer"),
        )


class _Cached(NamedTuple):
    response: Response
    page: str  # The one that asked first.
    expires: float


class Cache:
    """What a site's pages share, such as its scripts and its menu, is fetched once. The least recently used goes."""

    def __init__(self) -> None:
        self._entries: OrderedDict[Hashable, _Cached] = OrderedDict()
        self._size = 0

    def get(self, key: Hashable) -> _Cached | None:
        if (entry := self._entries.get(key)) is None or entry.expires <= time.monotonic():
            return None
        self._entries.move_to_end(key)
        return entry

    def put(self, key: Hashable, entry: _Cached) -> None:
        self._size += _size(entry) - _size(self._entries.pop(key, None))
        self._entries[key] = entry
        while self._size > CACHE_BYTES:
            self._size -= _size(self._entries.popitem(last=False)[1])


class Resources:
    def __init__(self, crawler: Crawler, cache: Cache, page: str, source: Source) -> None:
        self._crawler, self._context = crawler, DownloadContext.of(crawler)
        self._cache, self._page, self._source = cache, page, source
        self._under_way: set[Request] = set()
        self._count = 0

    @property
    def is_waiting(self) -> bool:
        """Whether a request waits for its server's turn, which is no fault of the page."""
        return any("turn" not in request.meta for request in self._under_way)

    async def get(self, wanted: ResourceRequest) -> Response:
        """Raises NotFetched."""
        key = (self._source.name, urls.server(self._page), wanted.key)
        cached = self._cache.get(key)
        # A page that is visited again wants to know whether its data has changed.
        if cached and not (wanted.is_data and cached.page == self._page):
            return cached.response
        response = await self._followed(wanted)
        may_keep = b"no-store" not in (response.headers.get("Cache-Control") or b"") or not wanted.is_data
        if wanted.method == "GET" and response.status in (200, 404) and may_keep:
            expires = time.monotonic() + min(CACHE_SECONDS, self._source.revisit.min)
            self._cache.put(key, _Cached(response.replace(request=None), self._page, expires))
        return response

    def cancel(self) -> None:
        self._context.cancel(lambda request: request.meta.get("asked_by") is self, started=True)

    async def _followed(self, wanted: ResourceRequest) -> Response:
        """Playwright would let the browser follow a redirect unseen."""
        response = await self._download(wanted)
        for _ in range(MAX_REDIRECTS):
            if (target := redirect_target(response)) is None:
                break
            if urls.origin(target) != urls.origin(wanted.url):
                wanted = wanted._replace(headers={"accept": wanted.headers.get("accept", "*/*")})
            if response.status < 307:
                wanted = wanted._replace(method="GET", body=b"")
            response = await self._download(wanted := wanted._replace(url=target))
        return response

    async def _download(self, wanted: ResourceRequest) -> Response:
        self._count += 1
        if self._count > MAX_REQUESTS:
            raise NotFetched(Result.REFUSED, _TOO_MANY(limit=MAX_REQUESTS))
        try:
            url, request = urls.normalise(wanted.url), self._request(wanted)
        except ValueError:
            raise NotFetched(Result.REFUSED, NOT_HTTP()) from None
        self._under_way.add(request)
        try:
            await self._check(url)
            return await self._crawler.engine.download_async(request)
        except Exception as error:
            raise explained(error, request) from None
        finally:
            self._under_way.remove(request)

    def _request(self, wanted: ResourceRequest) -> Request:
        site = urls.site(urls.hostname(self._page))
        is_own = urls.site(urls.hostname(urls.normalise(wanted.url))) == site
        meta = {
            "asked_by": self,
            "source": self._source.name,
            "cookiejar": None if is_own else site,  # No page gets to use the session that we have with another site.
            "dont_retry": not is_own,
            "dont_redirect": True,
            "dont_cache": True,
            "verbatim_url": True,
            "download_maxsize": MAX_BYTES,
            "download_timeout": self._crawler.settings.getfloat("DOWNLOAD_TIMEOUT") / 4,
        }
        headers = {name: value for name, value in wanted.headers.items() if not name.startswith(_OURS)}
        return Request(wanted.url, method=wanted.method, headers=headers, body=wanted.body, meta=meta)

    async def _check(self, url: str) -> None:
        """Scripts can read and pass on what they get, so what the owner opened to the crawl is not open to all."""
        scope, source = self._context.scope, self._source
        if block := scope.blocks(url):
            raise NotFetched(Result.REFUSED, block.reason)
        if urls.server(url) == urls.server(self._page) or not scope.names_host(url):
            return
        if source.name and scope.names_host(self._page, source.name) and scope.names_host(url, source.name):
            return
        has_secrets = (source.auth or source.headers) and source.name and scope.names_server(url, source.name)
        addresses = await self._context.resolver.allowed(urls.hostname(url), is_proxied=True)
        if has_secrets or not (addresses and all(map(is_public, addresses))):
            raise NotFetched(Result.REFUSED, _NOT_ITS_OWN())


def _size(entry: _Cached | None) -> int:
    return len(entry.response.body) + 2048 if entry else 0
