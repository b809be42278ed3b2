"""Scrapy's downloader with one lane for each server in place of its slots, and with the retries.

Scrapy's own ignores Crawl-delay and Retry-After, lets a gap fall below the delay, and counts a request that waits for
a slow server against CONCURRENT_REQUESTS.
"""

import asyncio
import itertools
import logging
import time
import traceback
from collections.abc import Callable
from typing import Any

from scrapy import Request, Spider, signals
from scrapy.core.downloader import Downloader
from scrapy.crawler import Crawler
from scrapy.exceptions import IgnoreRequest
from scrapy.http import Response
from scrapy.utils.defer import deferred_from_coro
from twisted.internet.defer import Deferred

from search import urls
from search.vertical import Source
from searchbot.leases.outcomes import header, status_reason
from searchbot.middlewares import politeness
from searchbot.middlewares.errors import Abandoned, Fault, NetworkError, NotFetched, too_large
from searchbot.middlewares.host_locks import OpenGates
from searchbot.middlewares.route import Route, Router
from searchbot.middlewares.servers import Server, Servers

logger = logging.getLogger(__name__)

OUTAGE_PAUSE = 300.0

Attempt = Response | NetworkError


class PoliteDownloader(Downloader):
    def __init__(self, crawler: Crawler) -> None:
        spider: Any = crawler.spider or crawler.spidercls  # `scrapy shell` builds the engine before the spider.
        self.router = Router(spider.vertical, proxies=crawler.settings.getbool("HTTPPROXY_ENABLED"))
        self.servers = Servers(
            OpenGates(), crawler.settings.getint("CONCURRENT_REQUESTS") or 10_000, self._is_backed_up
        )
        self.closed = False
        self._follows = spider.follow is True
        self._retries = crawler.settings.getint("RETRY_TIMES") if crawler.settings.getbool("RETRY_ENABLED") else 0
        self._tasks: dict[Request, asyncio.Task[Any]] = {}
        self._transferring: set[Request] = set()
        super().__init__(crawler)

    def needs_backout(self) -> bool:
        return False  # The feeder bounds what waits here.

    def fetch(self, request: Request, spider: Spider | None = None) -> Deferred[Response | Request]:
        self.active.add(request)
        return deferred_from_coro(self._fetch(request))

    def abandon(self, chosen: Callable[[Request], bool], *, started: bool = False) -> None:
        """End the chosen requests that wait, and with `started` also those on the wire."""
        for request, task in list(self._tasks.items()):
            if (started or request not in self._transferring) and chosen(request):
                task.cancel()

    def give_up(self, server: Server, source: Source, reason: str) -> None:
        """Ask nothing more of a server that is out of order."""
        seconds = min(OUTAGE_PAUSE, max(source.revisit.min, politeness.RETRY_WINDOW)) if self._follows else OUTAGE_PAUSE
        server.set_pause(seconds, reason, asked=False)
        server.streak = None

    async def _fetch(self, request: Request) -> Response | Request:
        if task := asyncio.current_task():
            self._tasks[request] = task
        try:
            if self.closed:
                raise Abandoned
            return await self.middleware.download_async(self._with_retries, request)
        except asyncio.CancelledError:
            raise Abandoned from None
        except NotFetched as error:
            level = logging.DEBUG if "source" in request.meta else logging.WARNING
            logger.log(level, "Not fetched %s: %s", request, error.reason)
            raise
        except IgnoreRequest as error:
            if "DOWNLOAD_MAXSIZE" not in str(error):  # Scrapy's decompression tells of its limit only in words.
                raise
            # Its frames hold all that was unpacked, which would stay in memory until a full garbage collection.
            error.__cause__ = error.__context__ = None
            traceback.clear_frames(error.__traceback__)
            raise too_large(self.settings.getint("DOWNLOAD_MAXSIZE")) from None
        finally:
            self._tasks.pop(request, None)
            self.active.discard(request)

    async def _with_retries(self, request: Request) -> Response:
        route = self.router.route(request)
        server = self.servers[urls.server(route.url)]
        server.crawl_delay = request.meta.get("crawl_delay", server.crawl_delay)
        attempt = await self._attempt(request, route, server)
        began = request.meta["began"]
        for tries in itertools.count(1):
            if not (reason := _failure(attempt)):
                server.streak = None
                break
            wait = self._before_retry(request, attempt, server, tries, time.monotonic() - began)
            self._count_failure(request, route, server, attempt, reason, is_last=wait is None)
            if wait is None or not (retried := await self._retry(request, route, server, wait)):
                break
            attempt = retried
        if isinstance(attempt, NetworkError):
            raise attempt
        return attempt

    def _before_retry(
        self, request: Request, attempt: Attempt, server: Server, tries: int, spent: float
    ) -> float | None:
        asked = _asked_pause(attempt)
        is_hopeless = isinstance(attempt, NetworkError) and attempt.fault is Fault.SETUP
        is_in_outage = asked is None and server.streak is not None and server.streak.outlasted_retries
        if tries > self._retries or request.meta.get("dont_retry") or is_hopeless or is_in_outage:
            return None
        return politeness.back_off(tries, spent, asked)

    def _count_failure(
        self, request: Request, route: Route, server: Server, attempt: Attempt, reason: str, *, is_last: bool
    ) -> None:
        if request.meta.get("is_robots_txt"):
            return  # The robots middleware draws its own conclusions.
        now = time.monotonic()
        streak = server.streak = server.streak or politeness.Streak(now)
        streak.urls.add(route.url)
        streak.outlasted_retries |= is_last and len(streak.urls) >= 3
        is_unreachable = is_last and isinstance(attempt, NetworkError) and attempt.fault is not Fault.ANSWER
        if is_unreachable or streak.is_outage(now):
            self.give_up(server, route.source, reason)

    async def _retry(self, request: Request, route: Route, server: Server, wait: float) -> Attempt | None:
        """None if the server was given up meanwhile."""
        server.retrying += 1
        try:
            await asyncio.sleep(0 if server.postponement() else wait)
        finally:
            server.retrying -= 1
        if server.postponement():
            return None
        self.crawler.stats.inc_value("retry/count")
        return await self._attempt(request, route, server)

    async def _attempt(self, request: Request, route: Route, server: Server) -> Attempt:
        request.meta["began"] = time.monotonic()
        try:
            await route.resolve()
            async with self.servers.turn(server, route.source, route.address):
                return await self._transfer(request, route, server)
        except NetworkError as error:
            return error

    def _is_backed_up(self) -> bool:
        """Whether the pipelines are full, and are not themselves waiting for a callback's own request."""
        scraper = self.crawler.engine.scraper.slot
        return bool(scraper and scraper.needs_backout()) and all("lease" in request.meta for request in self.active)

    async def _transfer(self, request: Request, route: Route, server: Server) -> Response:
        began = time.monotonic()
        request.meta.update(route=route, began=began, sent=began)
        self._transferring.add(request)
        try:
            response = await self.handlers.download_request_async(request)
        finally:
            self._transferring.discard(request)
            del request.meta["route"]
            now = time.monotonic()
            server.started = max(server.started, request.meta["sent"])
            server.duration = (server.duration + now - began) / 2
            server.opens = max(server.opens, now + politeness.rest(now - began, route.source.load_share))
        self.signals.send_catch_log(
            signals.response_downloaded, response=response, request=request, spider=self.crawler.spider
        )
        # This happens before the turn ends, so that the next request in line already obeys it.
        await self._heed(request, response, route.source, server)
        return response

    async def _heed(self, request: Request, response: Response, source: Source, server: Server) -> None:
        if source.delay and self.settings.getbool("AUTOTHROTTLE_ENABLED"):
            server.throttle = politeness.throttled(
                max(server.throttle, source.delay),
                request.meta.get("download_latency", 0.0),
                response.status,
                floor=source.delay,
                ceiling=self.settings.getfloat("AUTOTHROTTLE_MAX_DELAY"),
                concurrency=source.per_host * self.settings.getfloat("AUTOTHROTTLE_TARGET_CONCURRENCY"),
            )
        if asked := _asked_pause(response):
            await self.servers.pause(server, asked, f"HTTP {response.status} with Retry-After pauses the host.")
        elif response.status == 429:
            server.opens = max(server.opens, time.monotonic() + 1)
        if request.meta.get("crawl_delay", 0) > politeness.PATIENCE:
            reason = f"robots.txt sets a Crawl-delay of {server.crawl_delay:g} s, which pauses the host."
            await self.servers.pause(server, server.crawl_delay, reason)


def _failure(attempt: Attempt) -> str:
    """The reason of an attempt that is worth another."""
    if isinstance(attempt, NetworkError):
        return attempt.reason
    return status_reason(attempt.status) if attempt.status in politeness.RETRIED_STATUSES else ""


def _asked_pause(attempt: Attempt) -> float | None:
    if isinstance(attempt, NetworkError) or attempt.status not in politeness.BUSY_STATUSES:
        return None
    return politeness.retry_after(header(attempt, "Retry-After"), header(attempt, "Date"), time.time()) or None
