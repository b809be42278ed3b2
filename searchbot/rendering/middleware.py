"""Chooses the pages to render, and hands on what the browser made of them in place of their HTML."""

import asyncio
import time
from collections.abc import Iterable
from typing import cast

from scrapy import Request, signals
from scrapy.crawler import Crawler
from scrapy.exceptions import NotConfigured
from scrapy.http import HtmlResponse, Response

from search import urls
from search.causes import JAVASCRIPT_SHELL
from search.extract import tree
from search.extract.blocks import Element
from search.extract.kinds import is_html
from search.extract.limits import too_large
from search.extract.process import Extractor
from search.extract.text import decode
from search.extract.walls import unfilled_mount_points
from search.model import Lease, Page, Result, Role
from search.vertical import Source
from searchbot.leases import outcomes
from searchbot.middlewares.context import Component
from searchbot.middlewares.errors import NotFetched
from searchbot.rendering import endings, installed
from searchbot.rendering.resources import Cache, Resources

ENOUGH_TEXT = 3000  # Under "auto", a page that has more characters without its scripts is taken as it is.

_TEXT = "//body//text()[not(ancestor::script or ancestor::style or ancestor::noscript or ancestor::template)]"
# A shell's validators stay the same when its content changes.
_OF_THE_SHELL = ("ETag", "Last-Modified", "Content-Length", "Content-Type")


class RenderMiddleware(Component):
    """It sees a response after all other middlewares, when its server's turn is free for the browser's requests.

    It sets `is_shell` in the meta of an empty shell, and `moved_to` if a script leads to another page.
    """

    def __init__(self, crawler: Crawler) -> None:
        super().__init__(crawler)
        if all(self.context.vertical.source(name).render == "never" for name in self.context.sources):
            raise NotConfigured
        installed.check(self.context.vertical, self.settings)
        from searchbot.rendering.browser import Browser

        self._browser: Browser = Browser(crawler)
        self._cache = Cache()
        self._shell_hosts: set[str] = set()  # Until the URL table knows them, and says so in each lease.
        crawler.signals.connect(self._browser.close, signals.spider_closed)

    async def process_response(self, request: Request, response: Response) -> Response:
        lease: Lease | None = request.meta.get("lease")
        if lease is None or lease.role not in (Role.PAGE, Role.PROBE) or response.status != 200:
            return response
        source, page = self.context.source(request), outcomes.of_response(lease, response).page
        if source.render == "never" or page is None or page.exceeded_limit or not is_html(page):
            return response
        with self.context.cancellable(request):
            if source.render == "auto" and not await self._needs_scripts(request, page, source):
                return response
            shown = await self._browser.show(
                lease.url, response, lambda: Resources(self.crawler, self._cache, lease.url, source), source.per_host
            )
        self.crawler.stats.inc_value("render/pages")
        if target := endings.moved_to(lease.url, shown):
            request.meta["moved_to"] = target
        else:
            endings.check(lease.url, shown)
        body = shown.html.encode(errors="replace")
        if 0 < (limit := request.meta["download_maxsize"]) < len(body):
            raise NotFetched(Result.REFUSED, too_large(limit))
        headers = response.headers.copy()
        for name in _OF_THE_SHELL:
            headers.pop(name, None)
        headers["Content-Type"] = "text/html; charset=utf-8"
        return response.replace(cls=HtmlResponse, body=body, headers=headers, encoding="utf-8")

    async def _needs_scripts(self, request: Request, page: Page, source: Source) -> bool:
        lease, host = request.meta["lease"], urls.server(page.url)
        if "#" in lease.url:
            return True  # Every route has the same HTML.
        root = await asyncio.to_thread(lambda: tree.parse(decode(page)))
        if not await asyncio.to_thread(_is_thin, root):
            return False
        if lease.is_on_shell_host or host in self._shell_hosts:
            return True
        extractor = cast(Extractor, getattr(self.crawler.spider, "extractor"))  # noqa: B009
        reading = await asyncio.wrap_future(extractor.submit(page, lease, source, time.time()))
        if is_shell := reading.cause == JAVASCRIPT_SHELL:
            request.meta["is_shell"] = True
            self._shell_hosts.add(host)
        return is_shell or _has_a_gap(root)


def _has_a_gap(root: Element) -> bool:
    """A site's name or a notice around the gap keeps it from counting as a shell, since it may be a short page."""
    return bool(unfilled_mount_points(root) or root.xpath("//main[not(normalize-space())]"))


def _is_thin(root: Element) -> bool:
    """Whether it has scripts and little text."""
    texts: Iterable[str] = root.xpath(_TEXT, smart_strings=False)
    return root.find(".//script") is not None and sum(len(text.strip()) for text in texts) <= ENOUGH_TEXT
