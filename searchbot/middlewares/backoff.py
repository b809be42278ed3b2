"""Waits between the tries of Scrapy's RetryMiddleware, which has none, and gives up on a server that is down."""

import asyncio
import time

from scrapy import Request
from scrapy.downloadermiddlewares.retry import RetryMiddleware
from scrapy.exceptions import IgnoreRequest
from scrapy.http import Response

from searchbot.middlewares import politeness
from searchbot.middlewares.context import Component
from searchbot.middlewares.errors import Fault, explained, status_reason


class BackoffMiddleware(Component):
    """It sees each failure just before RetryMiddleware does, and sets `dont_retry` where a retry is of no use."""

    def process_request(self, request: Request) -> None:
        request.meta["began"] = time.monotonic()

    async def process_response(self, request: Request, response: Response) -> Response:
        if response.status < 400:
            self.context.server(request).streak = None
            return response
        retry = self.crawler.get_downloader_middleware(RetryMiddleware)
        if retry and response.status in retry.retry_http_codes:
            wait = self._wait(request, retry, politeness.asked_pause(response, time.time()))
            await self._failed(request, wait, status_reason(response.status))
        elif response.status in politeness.RETRIED_STATUSES:
            await self._failed(request, None, status_reason(response.status))
        else:
            self.context.server(request).streak = None
        return response

    async def process_exception(self, request: Request, exception: Exception) -> None:
        if isinstance(exception, IgnoreRequest):
            return
        error, retry = explained(exception, request), self.crawler.get_downloader_middleware(RetryMiddleware)
        if error.fault is None:
            request.meta["dont_retry"] = True
        elif retry and isinstance(exception, retry.exceptions_to_retry) and error.fault is not Fault.SETUP:
            await self._failed(request, self._wait(request, retry, None), error.reason, error.fault)
        else:
            await self._failed(request, None, error.reason, error.fault)

    def _wait(self, request: Request, retry: RetryMiddleware, asked: float | None) -> float | None:
        """Seconds before the next try, or None if there is to be none."""
        meta, streak = request.meta, self.context.server(request).streak
        if meta.get("dont_retry") or (asked is None and streak and streak.outlasted_retries):
            return None
        spent = time.monotonic() - meta.setdefault("first_try", meta["began"])
        retries = meta.get("max_retry_times", retry.max_retry_times)
        return politeness.back_off(meta.get("retry_times", 0) + 1, retries, spent, asked)

    async def _failed(self, request: Request, wait: float | None, reason: str, fault: Fault = Fault.ANSWER) -> None:
        server, now = self.context.server(request), time.monotonic()
        if not request.meta.get("is_robots_txt"):  # The robots middleware draws its own conclusions.
            streak = server.streak = server.streak or politeness.Streak(now)
            streak.urls.add(request.url)
            streak.outlasted_retries |= wait is None and len(streak.urls) >= 3
            if streak.is_outage(now) or (wait is None and fault is not Fault.ANSWER):
                self.context.servers.give_up(server, self.context.source(request), reason)
        if wait is not None and not server.postponement():
            server.retrying += 1
            try:
                with self.context.cancellable(request):
                    await asyncio.sleep(wait)
            finally:
                server.retrying -= 1
        request.meta["dont_retry"] = wait is None or server.postponement() is not None
