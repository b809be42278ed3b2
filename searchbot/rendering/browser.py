"""Renders a few pages at a time, each under a time limit, and replaces a browser that crashes or hangs."""

import asyncio
import contextlib
import itertools
import logging
import os
import time
from collections.abc import AsyncIterator, Callable
from weakref import WeakValueDictionary

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.http import Response
from scrapy_playwright.page import PageMethod

from search import urls
from search.causes import LOCAL_FAULT, Cause
from search.model import Result
from searchbot.middlewares.errors import Abandoned, NotFetched
from searchbot.rendering.chromium import Chromium
from searchbot.rendering.endings import Shown
from searchbot.rendering.resources import Resources
from searchbot.rendering.tab import TOO_SLOW, Finished, Tab

logger = logging.getLogger(__name__)

START_TIMEOUT = 60.0
MAX_WAITING = 600.0  # Seconds for which a page's requests may wait for their servers' turns, in all.

_CRASHED = Cause("render_crashed", "The browser crashed on it.")
_NO_START = Cause("no_browser", "The browser does not start. --verbose shows why.")

_GRACE = 1.25  # A page that is out of time is taken as it is. It hangs if that is not done by this share of the limit.
_TICK = 0.1


class Browser:
    """Chromium starts with the first page. Each page has a context of its own, so none sees what another left."""

    def __init__(self, crawler: Crawler) -> None:
        self._crawler, self._seconds = crawler, crawler.settings.getfloat("DOWNLOAD_TIMEOUT") / 2
        self._tabs = crawler.settings.getint("PLAYWRIGHT_MAX_CONTEXTS") or min(2 * (os.cpu_count() or 1), 8)
        self._free_tabs, self._line, self._starting = asyncio.Semaphore(self._tabs), asyncio.Lock(), asyncio.Lock()
        self._by_server: WeakValueDictionary[str, asyncio.Semaphore] = WeakValueDictionary()
        self._numbers = itertools.count()
        self._chromium: Chromium | None = None
        self._failed_start = -START_TIMEOUT

    async def show(self, url: str, response: Response, resources: Callable[[], Resources], per_host: int) -> Shown:
        """Raises NotFetched. Pages that go down with the browser are tried again alone, to find the one at fault."""
        async with self._by_server.setdefault(urls.server(url), asyncio.Semaphore(per_host)):
            for tabs in (1, self._tabs):
                async with self._taken(tabs):
                    chromium = await self._running()
                    try:
                        return await self._render(chromium, Tab(url, response, resources(), self._seconds))
                    except NotFetched as error:
                        failure = error
                if chromium.is_running or isinstance(failure, Abandoned):
                    break
        raise failure

    async def close(self) -> None:
        if self._chromium:
            await self._chromium.end()

    @contextlib.asynccontextmanager
    async def _taken(self, tabs: int) -> AsyncIterator[None]:
        async with contextlib.AsyncExitStack() as taken:
            async with self._line:
                for _ in range(tabs):
                    await taken.enter_async_context(self._free_tabs)
            yield

    async def _running(self) -> Chromium:
        async with self._starting:
            if self._chromium and self._chromium.is_running:
                return self._chromium
            await self.close()
            if time.monotonic() - self._failed_start >= START_TIMEOUT:
                self._chromium = Chromium(self._crawler)
                try:
                    async with asyncio.timeout(START_TIMEOUT):
                        await self._chromium.start()
                    return self._chromium
                except Exception:
                    logger.debug("The browser does not start", exc_info=True)
                    self._failed_start = time.monotonic()
                    await self.close()
            raise NotFetched(Result.FAILED, LOCAL_FAULT(problem=_NO_START()))

    async def _render(self, chromium: Chromium, tab: Tab) -> Shown:
        name = f"page {next(self._numbers)}"
        work = asyncio.create_task(chromium.download_request(self._request(tab, name)))
        try:
            await self._watch(work, tab)
        finally:
            tab.close()
            work.cancel()
            await chromium.close_context(name)
        if tab.is_abandoned:
            raise Abandoned
        if (error := work.exception()) is None:
            tab.shown.html = work.result().text
        elif not isinstance(error, Finished):
            logger.debug("Not rendered: %s", tab.shown.url, exc_info=error)
            raise NotFetched(Result.FAILED, _CRASHED())
        return tab.shown

    async def _watch(self, work: asyncio.Task[Response], tab: Tab) -> None:
        began = before = time.monotonic()
        while not (await asyncio.wait([work], timeout=_TICK))[0]:
            now = time.monotonic()
            is_held_up = tab.resources.is_waiting if tab.has_opened else now - began < START_TIMEOUT
            if not is_held_up or now - began > MAX_WAITING:
                tab.spent += now - before
            before = now
            if tab.spent > _GRACE * self._seconds:
                raise NotFetched(Result.FAILED, TOO_SLOW(seconds=self._seconds))

    def _request(self, tab: Tab, context: str) -> Request:
        options = {
            "user_agent": self._crawler.settings["USER_AGENT"],
            "service_workers": "block",
            "accept_downloads": False,
        }
        meta = {
            "playwright": True,
            "playwright_context": context,
            "playwright_context_kwargs": options,
            "playwright_include_page": True,  # Closing the context closes it.
            "playwright_page_init_callback": tab.prepare,
            "playwright_page_goto_kwargs": {"wait_until": "commit"},
            "playwright_page_methods": [PageMethod(tab.settle)],
            "verbatim_url": True,
        }
        return Request(tab.shown.url, meta=meta)
