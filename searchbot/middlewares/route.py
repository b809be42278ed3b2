"""Where a request goes: directly or through a proxy, and to which address."""

import urllib.request
from dataclasses import dataclass, field

from scrapy import Request

from search import urls
from search.model import Result
from search.scope import Scope
from search.vertical import Source, Vertical
from searchbot.middlewares.addresses import Addresses
from searchbot.middlewares.errors import NetworkError, NotFetched


@dataclass(slots=True)
class Route:
    url: str  # The normal form of the request's URL.
    source: Source = field(repr=False)
    scope: Scope
    addresses: Addresses
    proxy: str | None = field(repr=False)
    address: str | None = None

    async def resolve(self) -> None:
        """Raises NotFetched for an address that is not allowed, be it behind a proxy or spelled in the URL."""
        try:
            self.address = (await self.addresses.allowed(urls.hostname(self.url)))[0]
        except NetworkError:
            # Behind a proxy, often only the proxy can look up outside names.
            if not self.proxy:
                raise


class Router:
    def __init__(self, vertical: Vertical, *, proxies: bool) -> None:
        self.scope = Scope(vertical)
        self._vertical = vertical
        self._addresses = Addresses(self.scope)
        self._proxies = urllib.request.getproxies() if proxies else {}

    def route(self, request: Request) -> Route:
        try:
            url = urls.normalise(request.url)
        except urls.BadURLError as error:
            raise NotFetched(Result.REFUSED, "It is not an http or https address.") from error
        source = self._vertical.source(request.meta.get("source") or self.scope.decide(url).source)
        proxy = request.meta["proxy"] if "proxy" in request.meta else self._standard_proxy(url)
        return Route(
            url, source, self.scope, self._addresses, proxy and (proxy if "://" in proxy else f"http://{proxy}")
        )

    def _standard_proxy(self, url: str) -> str | None:
        proxy = self._proxies.get(url.partition(":")[0]) or self._proxies.get("all")
        return proxy if proxy and not urllib.request.proxy_bypass(urls.server(url)) else None
