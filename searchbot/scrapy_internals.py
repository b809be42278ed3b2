"""Every private name of Scrapy that Searchbot uses. None has a public equivalent. Check them on an upgrade."""

import ssl
from typing import Any

from scrapy import Request
from scrapy.core.downloader.handlers._aiohttp import AiohttpDownloadHandler, _ClientResponse
from scrapy.core.engine import ExecutionEngine
from scrapy.http import Headers, Response
from scrapy.link import Link
from scrapy.settings import BaseSettings
from scrapy.spiders import CrawlSpider, Rule
from scrapy.utils import _compression
from scrapy.utils.response import _baseurl_cache
from scrapy.utils.ssl import _make_ssl_context

DecompressedTooLarge = _compression._DecompressionMaxSizeExceeded
brotli: Any = vars(_compression)["brotli"]  # The libraries that Scrapy chose for this Python.
zstd: Any = vars(_compression)["zstd"]


class SessionHandler(AiohttpDownloadHandler):
    """Scrapy's aiohttp handler, with a way to give it another session."""

    experimental = False
    response_class = _ClientResponse

    def use_session(self, session: Any) -> None:
        self._session.detach()
        self._session = session

    @staticmethod
    def _extract_headers(response: _ClientResponse) -> Headers:
        # Scrapy encodes aiohttp's decoded headers again, which fails for a Latin-1 Location or file name.
        headers = Headers()
        for name, value in response.raw_headers:
            headers.appendlist(name, value)
        return headers


def tls_context(settings: BaseSettings) -> ssl.SSLContext:
    """A new context by Scrapy's TLS settings."""
    return _make_ssl_context(settings)


def has_requests_in_progress(engine: ExecutionEngine) -> bool:
    """Unlike `downloader.active`, this includes a request on its way between the downloader and the spider."""
    return bool(engine._slot and engine._slot.inprogress)


def set_base_url(response: Response, url: str) -> None:
    """Scrapy looks for <base> only in the first 4 KB."""
    _baseurl_cache[response] = url


def compile_rules(spider: CrawlSpider) -> None:
    """For Rules that are set after the spider was made."""
    spider._compile_rules()


def compiled_rules(spider: CrawlSpider) -> list[Rule]:
    """The spider's Rules, with methods in place of their names."""
    return spider._rules


def rule_request(spider: CrawlSpider, position: int, link: Link) -> Request:
    """The Request that a Rule's `process_request` is given."""
    return spider._build_request(position, link)


def is_rule_method(spider: CrawlSpider, method: object) -> bool:
    """Whether a Request's callback or errback is the one that `rule_request` gave it."""
    return method in (spider._callback, spider._errback)
