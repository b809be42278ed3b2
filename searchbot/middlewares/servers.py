"""Each server's state in this process, and the wait for its turn."""

import asyncio
import contextlib
import math
import time
from dataclasses import dataclass, field
from typing import NamedTuple

from scrapy.core.downloader import Slot
from scrapy.crawler import Crawler

from search import causes
from search.model import Result
from search.vertical import Source
from searchbot.middlewares import politeness
from searchbot.middlewares.errors import NotFetched
from searchbot.middlewares.host_locks import HostLocks

OUTAGE_PAUSE = 300.0

_FORGOTTEN_AFTER = 120.0
_POLL = 0.05


class Pause(NamedTuple):
    until: float  # By time.time(), since the URL table stores it.
    reason: str
    asked: bool
    waited_out: bool = False


@dataclass(slots=True, eq=False)
class Server:
    """A host with its port. Scrapy's slot for it has the delay, the last start and the requests in flight."""

    name: str = ""
    slot: Slot = field(default_factory=lambda: Slot(1, 0, 0))
    opens: float = -math.inf  # No request starts before this monotonic time.
    crawl_delay: float = 0.0
    duration: float = 0.25  # Of a request, smoothed.
    retrying: int = 0
    pause: Pause | None = None
    streak: politeness.Streak | None = None
    queue: asyncio.Lock = field(default_factory=asyncio.Lock)
    changed: asyncio.Event = field(default_factory=asyncio.Event)

    def min_delay(self, source: Source) -> float:
        # A Crawl-delay too long to wait out becomes a pause after each page instead.
        return max(source.delay, self.crawl_delay if self.crawl_delay <= politeness.MAX_WAIT else 0.0)

    def delay(self, source: Source) -> float:
        return max(self.min_delay(source), self.slot.delay)

    def concurrency(self, source: Source) -> int:
        return 1 if self.crawl_delay or source.load_share else source.per_host

    def capacity(self, source: Source) -> int:
        """How many leases keep it busy for about a second."""
        concurrency = self.concurrency(source)
        period = max(self.delay(source), self.duration / (source.load_share or concurrency), 0.001)
        return concurrency + math.ceil(1 / period) + self.retrying

    def next_start(self, source: Source) -> float:
        return max(self.opens, self.slot.lastseen + self.delay(source))

    def wait(self, source: Source) -> float:
        """Seconds until the slot would start a request. Raises NotFetched if the server is paused for long."""
        if pause := self.postponement():
            raise NotFetched(Result.POSTPONED, pause.reason)
        is_full = len(self.slot.active) >= self.concurrency(source)
        return math.inf if is_full else self.next_start(source) - time.monotonic()

    async def sleep(self, seconds: float) -> None:
        """Until the time is up or something about the server changes."""
        self.changed.clear()
        with contextlib.suppress(TimeoutError):
            async with asyncio.timeout(None if seconds == math.inf else seconds):
                await self.changed.wait()

    def postponement(self) -> Pause | None:
        """The pause in force, if it is not one to wait out."""
        return self.pause if self.pause and not self.pause.waited_out and self.pause.until > time.time() else None

    def set_pause(self, seconds: float, reason: str, *, asked: bool) -> None:
        pause = Pause(time.time() + seconds, reason, asked, waited_out=asked and seconds <= politeness.MAX_WAIT)
        if self.pause is None or pause.until > self.pause.until:
            self.pause = pause
        if pause.waited_out:
            self.opens = max(self.opens, time.monotonic() + seconds)
        self.changed.set()

    def is_in_use(self, since: float) -> bool:
        is_busy = self.slot.active or self.queue.locked() or self.retrying or self.postponement()
        return bool(is_busy) or max(self.opens, self.slot.lastseen) > since


@dataclass(slots=True)
class _Address:
    """The limit that the hosts on one IP address share."""

    places: asyncio.Semaphore
    next_start: float = 0.0


class Servers:
    def __init__(self, crawler: Crawler, *, follow: bool) -> None:
        self.host_locks = HostLocks()
        self._crawler, self._follow = crawler, follow
        self._transfers = asyncio.Semaphore(crawler.settings.getint("CONCURRENT_REQUESTS") or 10_000)
        self._servers: dict[str, Server] = {}
        self._addresses: dict[str, _Address] = {}
        self._swept = time.monotonic()

    def __getitem__(self, name: str) -> Server:
        if name not in self._servers:
            self._forget_unused()
            self._servers[name] = Server(name)
        return self._servers[name]

    def get(self, name: str) -> Server | None:
        return self._servers.get(name)

    async def pause(self, server: Server, seconds: float, reason: str) -> None:
        """Pause at the server's own request, for every process."""
        server.set_pause(seconds, reason, asked=True)
        await self.host_locks.pause(server.name, seconds, causes.dump(reason))

    def give_up(self, server: Server, source: Source, reason: str) -> None:
        """Ask nothing more of a server that is out of order."""
        seconds = min(OUTAGE_PAUSE, max(source.revisit.min, politeness.RETRY_WINDOW)) if self._follow else OUTAGE_PAUSE
        server.set_pause(seconds, reason, asked=False)
        server.streak = None

    async def take_turn(self, server: Server, source: Source, address: str | None) -> contextlib.AsyncExitStack:
        """Wait until a request may start. Close the result when the request has ended."""
        async with server.queue:
            while True:
                while (seconds := server.wait(source)) > 0 or self._are_pipelines_full():
                    await server.sleep(seconds if seconds > 0 else _POLL)
                async with contextlib.AsyncExitStack() as taken:
                    if address and source.delay:
                        await self._wait_for_address(address, source, taken)
                    await taken.enter_async_context(self._transfers)
                    if server.wait(source) > 0:
                        continue
                    wait = await self.host_locks.enter(server.name, server.delay(source), server.concurrency(source))
                    if wait is None:
                        taken.push_async_callback(self._leave, server, source)
                        return taken.pop_all()
                if wait.pause:
                    server.set_pause(wait.seconds, causes.load(wait.pause), asked=True)
                else:
                    await server.sleep(wait.seconds)

    async def _wait_for_address(self, name: str, source: Source, taken: contextlib.AsyncExitStack) -> None:
        if name not in self._addresses:
            self._addresses[name] = _Address(asyncio.Semaphore(max(politeness.IP_FACTOR, source.per_host)))
        address = self._addresses[name]
        await taken.enter_async_context(address.places)
        start = max(address.next_start, now := time.monotonic())
        address.next_start = start + min(source.delay, 1.0) / politeness.IP_FACTOR
        if start > now:
            await asyncio.sleep(start - now)

    async def _leave(self, server: Server, source: Source) -> None:
        server.changed.set()
        await self.host_locks.leave(server.name, max(server.next_start(source) - time.monotonic(), 0.0))

    def _are_pipelines_full(self) -> bool:
        """False while they wait for a callback's own request, which must then go ahead."""
        scraper, active = self._crawler.engine.scraper.slot, self._crawler.engine.downloader.active
        return bool(scraper and scraper.needs_backout()) and all("lease" in request.meta for request in active)

    def _forget_unused(self) -> None:
        if (since := time.monotonic() - _FORGOTTEN_AFTER) > self._swept:
            self._swept = time.monotonic()
            self._addresses = {name: each for name, each in self._addresses.items() if each.next_start > since}
            self._servers = {name: each for name, each in self._servers.items() if each.is_in_use(since)}
