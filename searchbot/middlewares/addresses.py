"""Where a request may go: through which proxy, and to which address."""

import contextlib
import ipaddress
import urllib.request

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.exceptions import NotConfigured
from scrapy.http import Response

from search import urls
from search.model import Result
from search.outbound import PRIVATE_ADDRESS, is_public
from searchbot.middlewares.context import Component
from searchbot.middlewares.errors import NotFetched

__all__ = ["AddressGuardMiddleware", "ProxyVariablesMiddleware", "is_public"]


class AddressGuardMiddleware(Component):
    """Refuses a private address under any download handler, be it spelled in the URL or behind a proxy."""

    async def process_request(self, request: Request) -> None:
        host, is_proxied = urls.hostname(self.context.url(request)), bool(request.meta.get("proxy"))
        with self.context.cancellable(request):
            request.meta["address"] = next(iter(await self.context.resolver.allowed(host, is_proxied=is_proxied)), None)

    def process_response(self, request: Request, response: Response) -> Response:
        checked = request.meta.get("address")
        if request.meta.get("proxy"):
            response.ip_address = ipaddress.ip_address(checked) if checked else None
        elif response.ip_address and (reached := str(response.ip_address)) != checked:
            # A handler with a resolver of its own may have been given another address than the one that was checked.
            host = urls.hostname(self.context.url(request))
            if not self.context.resolver.permits(host, reached):
                raise NotFetched(Result.REFUSED, PRIVATE_ADDRESS())
        return response


class ProxyVariablesMiddleware(Component):
    """Picks the proxy for Scrapy's HttpProxyMiddleware, which knows neither all_proxy nor networks in no_proxy."""

    def __init__(self, crawler: Crawler) -> None:
        super().__init__(crawler)
        self._proxies = urllib.request.getproxies()
        if not (self._proxies and self.settings.getbool("HTTPPROXY_ENABLED")):
            raise NotConfigured
        self._networks = []
        for entry in self._proxies.get("no", "").split(","):
            with contextlib.suppress(ValueError):
                self._networks.append(ipaddress.ip_network(entry.strip(" []"), strict=False))

    def process_request(self, request: Request) -> None:
        # A redirect inherits the proxy of the request before it, so one that was picked here is picked again.
        if request.meta.setdefault("standard_proxy", "proxy" not in request.meta):
            request.meta["proxy"] = self._proxy_for(self.context.url(request))

    def _proxy_for(self, url: str) -> str | None:
        proxy = self._proxies.get(url.partition(":")[0]) or self._proxies.get("all")
        address = urls.address(urls.hostname(url))
        is_excepted = address and any(address in network for network in self._networks)
        if not proxy or is_excepted or urllib.request.proxy_bypass(urls.server(url)):
            return None
        return proxy if "://" in proxy else f"http://{proxy}"
