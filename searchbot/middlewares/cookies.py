"""Cookies, kept apart by site and only in memory.

Scrapy's own middleware shares one jar that only grows, and downloads a list of public suffixes to keep sites apart.
"""

from typing import Self

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.exceptions import NotConfigured
from scrapy.http import Response
from scrapy.http.cookies import CookieJar
from scrapy.utils.datatypes import LocalCache
from scrapy.utils.httpobj import urlparse_cached

MAX_JARS = 2000
MAX_COOKIES = 100


class CookiesMiddleware:
    def __init__(self) -> None:
        self._jars: LocalCache[str, CookieJar] = LocalCache(MAX_JARS)

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        if not crawler.settings.getbool("COOKIES_ENABLED"):
            raise NotConfigured
        return cls()

    def process_request(self, request: Request) -> None:
        if request.meta.get("dont_merge_cookies"):
            return
        if isinstance(request.cookies, dict) and request.cookies:
            lines = [f"{name!s}={value!s}; Path=/" for name, value in request.cookies.items()]
            self.process_response(request, Response(request.url, headers={"Set-Cookie": lines}))
        if (jar := self._jars.get(_site(request))) is not None:
            request.headers.pop("Cookie", None)
            jar.add_cookie_header(request)

    def process_response(self, request: Request, response: Response) -> Response:
        if b"Set-Cookie" in response.headers and not request.meta.get("dont_merge_cookies"):
            jar = self._jars.get(_site(request))
            if jar is None or len(jar) > MAX_COOKIES:
                jar = self._jars[_site(request)] = CookieJar()
            jar.extract_cookies(response, request)
        return response


def _site(request: Request) -> str:
    return (urlparse_cached(request).hostname or "").removeprefix("www.")
