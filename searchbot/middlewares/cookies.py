"""Cookies, kept apart by site and only in memory.

Scrapy's own middleware shares one jar that only grows, and downloads a list of public suffixes to keep sites apart.
"""

import logging

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.exceptions import NotConfigured
from scrapy.http import Response
from scrapy.http.cookies import CookieJar
from scrapy.utils.datatypes import LocalCache
from scrapy.utils.httpobj import urlparse_cached

from search import urls
from searchbot.middlewares.context import Component

logger = logging.getLogger(__name__)

MAX_JARS = 2000
MAX_COOKIES = 100


class CookiesMiddleware(Component):
    def __init__(self, crawler: Crawler) -> None:
        super().__init__(crawler)
        if not self.settings.getbool("COOKIES_ENABLED"):
            raise NotConfigured
        self._jars: LocalCache[tuple[str, object], CookieJar] = LocalCache(MAX_JARS)

    def process_request(self, request: Request) -> None:
        if request.meta.get("dont_merge_cookies"):
            return
        if isinstance(request.cookies, dict) and request.cookies:
            lines = [f"{name!s}={value!s}; Path=/" for name, value in request.cookies.items()]
            self.process_response(request, Response(request.url, headers={"Set-Cookie": lines}))
        if self._jars and (jar := self._jars.get(_jar_key(request))) is not None:
            request.headers.pop("Cookie", None)
            jar.add_cookie_header(request)
            self._debug("Sending cookies to", request, request.headers.getlist("Cookie"))

    def process_response(self, request: Request, response: Response) -> Response:
        if b"Set-Cookie" in response.headers and not request.meta.get("dont_merge_cookies"):
            jar = self._jars.get(_jar_key(request))
            if jar is None or len(jar) > MAX_COOKIES:
                jar = self._jars[_jar_key(request)] = CookieJar()
            jar.extract_cookies(response, request)
            self._debug("Received cookies from", response, response.headers.getlist("Set-Cookie"))
        return response

    def _debug(self, action: str, message: Request | Response, cookies: list[bytes]) -> None:
        if cookies and self.settings.getbool("COOKIES_DEBUG"):
            logger.debug("%s: %s %s", action, message, cookies)


def _jar_key(request: Request) -> tuple[str, object]:
    return urls.site(urlparse_cached(request).hostname or ""), request.meta.get("cookiejar")
