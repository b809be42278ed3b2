"""Each server's state in this process, and the wait for its turn."""

import asyncio
import contextlib
import math
import time
from collections.abc import AsyncIterator, Callable
from dataclasses import dataclass, field
from typing import NamedTuple

from search.model import Result
from search.vertical import Source
from searchbot.middlewares import politeness
from searchbot.middlewares.errors import NotFetched
from searchbot.middlewares.host_locks import Gates

_FORGOTTEN_AFTER = 120.0
_POLL = 0.05


class Pause(NamedTuple):
    until: float  # By time.time(), since the URL table stores it.
    reason: str
    asked: bool
    waited_out: bool = False


@dataclass(slots=True, eq=False)
class Lane:
    """Lets requests start one at a time, in order, a gap apart and only so many at once. Times are monotonic."""

    started: float = -math.inf
    opens: float = -math.inf
    in_flight: int = 0
    line: asyncio.Lock = field(default_factory=asyncio.Lock)
    changed: asyncio.Event = field(default_factory=asyncio.Event)

    def wait(self, gap: float, width: int) -> float:
        return math.inf if self.in_flight >= width else max(self.opens, self.started + gap) - time.monotonic()

    async def sleep(self, seconds: float) -> None:
        """Until the time is up or something about the lane changes."""
        self.changed.clear()
        with contextlib.suppress(TimeoutError):
            async with asyncio.timeout(None if seconds == math.inf else seconds):
                await self.changed.wait()

    def enter(self) -> None:
        self.started = time.monotonic()
        self.in_flight += 1

    def leave(self) -> None:
        self.in_flight -= 1
        self.changed.set()

    def is_unused(self, now: float) -> bool:
        return not (self.in_flight or self.line.locked()) and max(self.opens, self.started) + _FORGOTTEN_AFTER < now


@dataclass(slots=True, eq=False)
class Server(Lane):
    name: str = ""
    throttle: float = 0.0
    crawl_delay: float = 0.0
    duration: float = 0.25  # Of a request, smoothed.
    retrying: int = 0
    pause: Pause | None = None
    streak: politeness.Streak | None = None

    def gap(self, source: Source) -> float:
        # A Crawl-delay too long to wait out becomes a pause after each page instead.
        return max(source.delay, self.throttle, self.crawl_delay if self.crawl_delay <= politeness.PATIENCE else 0.0)

    def width(self, source: Source) -> int:
        return 1 if self.crawl_delay or source.load_share else source.per_host

    def appetite(self, source: Source) -> int:
        """How many leases keep it busy for about a second."""
        width = self.width(source)
        period = max(self.gap(source), self.duration / (source.load_share or width), 0.001)
        return width + math.ceil(1 / period) + self.retrying

    def postponement(self) -> Pause | None:
        """The pause in force, if it is not one to wait out."""
        return self.pause if self.pause and not self.pause.waited_out and self.pause.until > time.time() else None

    def set_pause(self, seconds: float, reason: str, *, asked: bool) -> None:
        pause = Pause(time.time() + seconds, reason, asked, waited_out=asked and seconds <= politeness.PATIENCE)
        if self.pause is None or pause.until > self.pause.until:
            self.pause = pause
        if pause.waited_out:
            self.opens = max(self.opens, time.monotonic() + seconds)
        self.changed.set()


class Servers:
    def __init__(self, gates: Gates, concurrency: int, is_backed_up: Callable[[], bool]) -> None:
        self.gates = gates
        self._is_backed_up = is_backed_up
        self._transfers = asyncio.Semaphore(concurrency)
        self._servers: dict[str, Server] = {}
        self._addresses: dict[str, Lane] = {}
        self._swept = time.monotonic()

    def __getitem__(self, name: str) -> Server:
        if name not in self._servers:
            self._sweep()
            self._servers[name] = Server(name=name)
        return self._servers[name]

    def get(self, name: str) -> Server | None:
        return self._servers.get(name)

    async def pause(self, server: Server, seconds: float, reason: str) -> None:
        """Pause at the server's own request, for every process."""
        server.set_pause(seconds, reason, asked=True)
        await self.gates.pause(server.name, seconds, reason)

    @contextlib.asynccontextmanager
    async def turn(self, server: Server, source: Source, address: str | None) -> AsyncIterator[None]:
        """Wait until a request may start. Raises NotFetched if the server is paused for long."""
        async with contextlib.AsyncExitStack() as held:
            async with server.line:
                while not await self._enter(server, source, address, held):
                    pass
            yield

    async def _enter(
        self, server: Server, source: Source, address: str | None, held: contextlib.AsyncExitStack
    ) -> bool:
        while (seconds := _own_wait(server, source)) > 0 or self._is_backed_up():
            await server.sleep(seconds if seconds > 0 else _POLL)
        async with contextlib.AsyncExitStack() as taken:
            if address and source.delay:
                await self._enter_address(address, source, taken)
            await taken.enter_async_context(self._transfers)
            if _own_wait(server, source) > 0:
                return False
            wait = await self.gates.enter(server.name, server.gap(source), server.width(source))
            if wait is None:
                server.enter()
                held.push_async_exit(taken.pop_all())
                held.push_async_callback(self._leave, server, source)
                return True
        if wait.pause:
            server.set_pause(wait.seconds, wait.pause, asked=True)
        else:
            await server.sleep(wait.seconds)
        return False

    async def _enter_address(self, address: str, source: Source, taken: contextlib.AsyncExitStack) -> None:
        lane = self._addresses.get(address) or self._addresses.setdefault(address, Lane())
        async with lane.line:
            gap = min(source.delay, 1.0) / politeness.IP_FACTOR
            while (seconds := lane.wait(gap, max(politeness.IP_FACTOR, source.per_host))) > 0:
                await lane.sleep(seconds)
            lane.enter()
            taken.callback(lane.leave)

    async def _leave(self, server: Server, source: Source) -> None:
        server.leave()
        await self.gates.leave(server.name, max(server.wait(server.gap(source), server.in_flight + 1), 0.0))

    def _sweep(self) -> None:
        now = time.monotonic()
        if now - self._swept > _FORGOTTEN_AFTER:
            self._swept = now
            self._addresses = {name: lane for name, lane in self._addresses.items() if not lane.is_unused(now)}
            self._servers = {
                name: server
                for name, server in self._servers.items()
                if not server.is_unused(now) or server.retrying or server.postponement()
            }


def _own_wait(server: Server, source: Source) -> float:
    if pause := server.postponement():
        raise NotFetched(Result.POSTPONED, pause.reason)
    return server.wait(server.gap(source), server.width(source))
