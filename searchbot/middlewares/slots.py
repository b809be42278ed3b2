"""One Scrapy download slot for each server, set by its source's keys, its robots.txt and its answers."""

import time
from contextlib import AsyncExitStack
from typing import NamedTuple, Self

from scrapy import Request, signals
from scrapy.crawler import Crawler
from scrapy.extensions.throttle import AutoThrottle
from scrapy.http import Response

from search import urls
from search.causes import Cause
from search.vertical import Source
from searchbot.middlewares import politeness
from searchbot.middlewares.context import Component
from searchbot.middlewares.servers import Server

_RETRY_AFTER = Cause("retry_after", "HTTP %(status)s with Retry-After pauses the host.")
_CRAWL_DELAY = Cause("crawl_delay", "robots.txt sets a Crawl-delay of %(seconds)s s, which pauses the host.")
_SLOT_KEYS = {"delay": "delay", "concurrency": "per_host"}


class Turn(NamedTuple):
    server: Server
    source: Source
    held: AsyncExitStack


class SlotMiddleware(Component):
    """The last middleware before the downloader. It holds a request back until its slot would start it at once.

    In a slot's own queue, a request could neither be recalled nor wait for a Retry-After or for another process.
    """

    def __init__(self, crawler: Crawler) -> None:
        super().__init__(crawler)
        self._download_slots = self.settings.getdict("DOWNLOAD_SLOTS")
        crawler.signals.connect(self._lift_total_limit, signals.spider_opened)
        crawler.signals.connect(self._set_up_slot, signals.request_reached_downloader)

    async def process_request(self, request: Request) -> None:
        server, source = self.context.server(request), self._source(request)
        server.crawl_delay = request.meta.get("crawl_delay", server.crawl_delay)
        with self.context.cancellable(request):
            held = await self.context.servers.take_turn(server, source, request.meta.get("address"))
        request.meta.update(turn=Turn(server, source, held), download_slot=server.name, began=time.monotonic())

    async def process_response(self, request: Request, response: Response) -> Response:
        await self._end_turn(request, response)
        return response

    async def process_exception(self, request: Request, exception: Exception) -> None:
        await self._end_turn(request, None)

    def _source(self, request: Request) -> Source:
        source, url = self.context.source(request), self.context.url(request)
        own = self._download_slots.get(urls.server(url)) or self._download_slots.get(urls.hostname(url))
        return (
            source.model_copy(update={_SLOT_KEYS[key]: own[key] for key in _SLOT_KEYS if key in own}) if own else source
        )

    def _lift_total_limit(self) -> None:
        # Scrapy counts waiting requests against CONCURRENT_REQUESTS, so a few slow servers would stall all others.
        # The turn applies the setting to transfers alone.
        self.crawler.engine.downloader.total_concurrency = 0

    def _set_up_slot(self, request: Request) -> None:
        server, source, _ = request.meta["turn"]
        slot = self.crawler.engine.downloader.slots[server.name]
        if slot is not server.slot:  # A new slot has the project's DOWNLOAD_DELAY, which yields to a source's delay.
            is_throttled = self.crawler.get_extension(AutoThrottle)
            server.slot, slot.delay = slot, self.settings.getfloat("AUTOTHROTTLE_START_DELAY") if is_throttled else 0.0
        slot.delay = server.delay(source) if source.delay else server.min_delay(source)
        slot.concurrency, slot.jitter = server.concurrency(source), 0
        slot.close()  # Drops a timer that was set for an earlier delay.

    async def _end_turn(self, request: Request, response: Response | None) -> None:
        if turn := request.meta.pop("turn", None):
            server, now = turn.server, time.monotonic()
            duration = now - request.meta["began"]
            server.duration = (server.duration + duration) / 2
            server.opens = max(server.opens, now + politeness.rest(duration, turn.source.load_share))
            async with turn.held:
                if response is not None:
                    await self._pause_if_asked(request, response, server)

    async def _pause_if_asked(self, request: Request, response: Response, server: Server) -> None:
        if asked := politeness.asked_pause(response, time.time()):
            await self.context.servers.pause(server, asked, _RETRY_AFTER(status=response.status))
        elif response.status == 429:
            server.opens = max(server.opens, time.monotonic() + 1)
        if request.meta.get("crawl_delay", 0) > politeness.MAX_WAIT:
            await self.context.servers.pause(server, server.crawl_delay, _CRAWL_DELAY(seconds=server.crawl_delay))


class ThrottleLimits:
    """AutoThrottle has one floor and one target for all slots. Just before it sees a response, this sets its slot's."""

    def __init__(self, crawler: Crawler) -> None:
        self.crawler, self._target = crawler, crawler.settings.getfloat("AUTOTHROTTLE_TARGET_CONCURRENCY")
        self._ceiling = crawler.settings.getfloat("AUTOTHROTTLE_MAX_DELAY")
        crawler.signals.connect(self._response_downloaded, signals.response_downloaded)

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        return cls(crawler)

    def _response_downloaded(self, response: Response, request: Request) -> None:
        server, source, _ = request.meta["turn"]
        if throttle := self.crawler.get_extension(AutoThrottle):
            floor = throttle.mindelay = server.min_delay(source)
            throttle.maxdelay = max(floor, self._ceiling if source.delay else 0.0)
            throttle.target_concurrency = self._target * source.per_host
            target = request.meta.get("download_latency", 0.0) / throttle.target_concurrency
            delay = politeness.delay_after(response.status, server.slot.delay, target, floor)
            server.slot.delay = min(delay, throttle.maxdelay)
