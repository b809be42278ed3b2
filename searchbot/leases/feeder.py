"""The loop between a supply of leases and Scrapy's engine. It sees to it that every lease ends exactly once."""

import asyncio
import contextlib
import logging
import time
from collections import Counter
from collections.abc import Callable, Coroutine
from functools import cached_property
from typing import Any

from scrapy import Request
from scrapy.crawler import Crawler

from search import urls
from search.causes import Cause
from search.errors import SearchbotError
from search.model import Lease, Outcome, Result
from search.vertical import Vertical
from searchbot import scrapy_internals
from searchbot.leases.supply import Batch, Supply
from searchbot.middlewares.context import DownloadContext
from searchbot.middlewares.politeness import BUSY_STATUSES
from searchbot.middlewares.servers import Server

logger = logging.getLogger(__name__)

MAX_UNCOMMITTED = 48  # Leases held for one server, and so the most that a crash makes us fetch from it again.
MAX_BACKLOG = 200  # Fetched pages in the pipelines, over all servers.
WAITING_PER_TRANSFER = 8

_DROPPED = Cause("dropped", "A Scrapy component dropped it.")
_TICK = 0.25
_LINGER = 0.05  # How long an outcome waits for others to share its transaction.
_FULL_BATCH = 16
_SHUTDOWN_TIMEOUT = 2.0  # How long work under way may take once the crawl is stopped.


class Feeder:
    def __init__(self, crawler: Crawler, vertical: Vertical, request_for: Callable[[Lease], Request]) -> None:
        self.error: BaseException | None = None
        self.began = False
        self.stopped = False
        self._crawler, self._vertical, self._request_for = crawler, vertical, request_for
        self._supply: Supply | None = None
        self._open: dict[tuple[int, int], Lease] = {}  # Those with no outcome yet.
        self._unfetched: set[tuple[int, int]] = set()
        self._held_by_server: Counter[str] = Counter()  # Until the outcome is committed.
        self._unfetched_by_server: Counter[str] = Counter()
        self._outcomes: list[Outcome] = []
        self._returns: list[Lease] = []
        self._commit = asyncio.Event()  # Set once the outcomes now waiting are committed.
        self._has_room, self._has_ends, self._timed_out = asyncio.Event(), asyncio.Event(), asyncio.Event()
        self._awaited: set[asyncio.Future[Any]] = set()
        self._tasks: list[asyncio.Task[None]] = []
        self._is_closing = False
        self._idle_since: float | None = None

    async def run(self, make_supply: Callable[[], Supply]) -> None:
        """Returns when there is no more to lease. It goes on by itself if Scrapy cancels the caller."""
        try:
            self._supply = supply = make_supply()
        except Exception as error:
            self._fail(error)
            return
        self._tasks = [
            asyncio.create_task(self._guarded(job)) for job in (self._feed(supply), self._commit_outcomes(supply))
        ]
        await asyncio.shield(self._tasks[0])

    def stop(self) -> None:
        """Start nothing more, and give the work under way a moment to end."""
        if not self.stopped:
            self.stopped = True
            self._has_room.set()
            if self._supply:
                self._downloads.is_stopping = True
                self._downloads.cancel()
                asyncio.get_running_loop().call_later(_SHUTDOWN_TIMEOUT, self._cancel_all)

    async def close(self) -> None:
        if self._supply is None:
            return
        self._is_closing = True
        self._has_room.set()
        await self._tasks[0]
        for lease in list(self._open.values()):
            self.give_back(lease)
        self._has_ends.set()
        await self._tasks[1]
        await self._guarded(self._supply.close(stopped=self.stopped, failed=self.error is not None))

    def holds(self, lease: Lease) -> bool:
        return (lease.id, lease.token) in self._open

    def fetched(self, lease: Lease) -> None:
        if (lease.id, lease.token) in self._unfetched:
            self._unfetched.remove((lease.id, lease.token))
            _count_down(self._unfetched_by_server, lease)

    def settle(self, outcome: Outcome) -> None:
        """A second outcome or release of the same lease is ignored."""
        if self._end(outcome.lease):
            server = self._downloads.servers.get(urls.server(outcome.lease.url))
            if pause := server and server.postponement():
                outcome.pause_until, outcome.pause_asked = pause.until, pause.asked
                outcome.reason = outcome.reason or pause.reason
                if pause.asked and outcome.status in BUSY_STATUSES:
                    outcome.result, outcome.reason = Result.POSTPONED, pause.reason
            self._outcomes.append(outcome)

    def give_back(self, lease: Lease) -> None:
        if self._end(lease):
            self._returns.append(lease)

    async def committed(self) -> None:
        """Wait until the outcomes settled so far are safe."""
        if self._outcomes:
            await self._commit.wait()

    async def wait_for(self, work: asyncio.Future[Any]) -> bool:
        """Return False if the shutdown timeout passed first."""
        self._awaited.add(work)
        if self._timed_out.is_set():
            work.cancel()
        await asyncio.wait([work])
        self._awaited.remove(work)
        return not work.cancelled()

    @cached_property
    def _downloads(self) -> DownloadContext:
        return DownloadContext.of(self._crawler)

    async def _guarded(self, job: Coroutine[Any, Any, None]) -> None:
        try:
            await job
        except Exception as error:
            self._fail(error)

    def _fail(self, error: Exception) -> None:
        if not isinstance(error, SearchbotError):
            logger.error("The crawl failed", exc_info=error)
        self.error = self.error or error
        self.stop()

    async def _feed(self, supply: Supply) -> None:
        await supply.open()
        self._downloads.servers.host_locks = supply.host_locks
        self.began = True
        while not self._has_ended():
            self._has_room.clear()
            batch = await supply.take(self._capacity(), self._room)
            self._start(batch)
            if batch.wait is None and not self._held_by_server:
                return
            self._settle_lost()
            await _until(self._has_room, _TICK if self._open else min(batch.wait or _TICK, 1.0))

    def _has_ended(self) -> bool:
        engine = self._crawler.engine
        # No signal tells that Scrapy has begun to close the spider, but only that or a full scraper makes it back out.
        if self._is_closing or (
            engine.needs_backout() and engine.scraper.slot and not engine.scraper.slot.needs_backout()
        ):
            self.stop()
        return self.stopped

    def _capacity(self) -> int:
        if len(self._open) - len(self._unfetched) >= MAX_BACKLOG:
            return 0
        transfers = self._crawler.settings.getint("CONCURRENT_REQUESTS") or 512
        return max(WAITING_PER_TRANSFER * transfers - len(self._unfetched), 0)

    def _room(self, source: str, name: str) -> int:
        capacity = (self._downloads.servers.get(name) or _UNKNOWN).capacity(self._vertical.source(source))
        return max(min(MAX_UNCOMMITTED - self._held_by_server[name], capacity - self._unfetched_by_server[name]), 0)

    def _start(self, batch: Batch) -> None:
        if recalled := batch.recalled:
            self._downloads.cancel(lambda request: "lease" in request.meta and recalled(request.meta["lease"]))
        for lease in batch.leases:
            if self.holds(lease):
                continue
            self._open[lease.id, lease.token] = lease
            self._unfetched.add((lease.id, lease.token))
            self._held_by_server[urls.server(lease.url)] += 1
            self._unfetched_by_server[urls.server(lease.url)] += 1
            if not self.stopped:
                self._crawler.engine.crawl(self._request_for(lease))

    def _settle_lost(self) -> None:
        """A middleware of the user's may swallow a request or an item. Its lease is still open when Scrapy is idle."""
        engine = self._crawler.engine
        under_way = engine.downloader.active or scrapy_internals.has_requests_in_progress(engine)
        is_busy = under_way or (engine.scheduler and engine.scheduler.has_pending_requests())
        if is_busy or not self._open or (engine.scraper.slot and not engine.scraper.slot.is_idle()):
            self._idle_since = None
        elif self._idle_since is None:
            self._idle_since = time.monotonic()
        elif time.monotonic() - self._idle_since > _TICK:
            for lease in list(self._open.values()):
                self.settle(Outcome(lease, Result.FAILED, time.time(), reason=_DROPPED()))

    def _end(self, lease: Lease) -> bool:
        self.fetched(lease)
        self._idle_since = None
        self._has_ends.set()
        return self._open.pop((lease.id, lease.token), None) is not None

    async def _commit_outcomes(self, supply: Supply) -> None:
        while not (self._is_closing and self._tasks[0].done() and not self._held_by_server):
            await self._has_ends.wait()
            deadline = time.monotonic() + _LINGER
            self._has_ends.clear()
            while self._open and len(self._outcomes) < _FULL_BATCH and (left := deadline - time.monotonic()) > 0:
                await _until(self._has_ends, left)
                self._has_ends.clear()
            outcomes, returns, commit = self._outcomes, self._returns, self._commit
            self._outcomes, self._returns, self._commit = [], [], asyncio.Event()
            if outcomes and not self.error:
                await self._guarded(supply.settle(outcomes))
            if returns and not self.error:
                await self._guarded(supply.release(returns))
            for lease in (*returns, *(outcome.lease for outcome in outcomes)):
                _count_down(self._held_by_server, lease)
            commit.set()
            self._has_room.set()

    def _cancel_all(self) -> None:
        self._timed_out.set()
        self._downloads.cancel(started=True)
        for work in self._awaited:
            work.cancel()


_UNKNOWN = Server()


def _count_down(counts: Counter[str], lease: Lease) -> None:
    server = urls.server(lease.url)
    counts[server] -= 1
    if not counts[server]:
        del counts[server]


async def _until(event: asyncio.Event, seconds: float) -> None:
    with contextlib.suppress(TimeoutError):
        async with asyncio.timeout(seconds):
            await event.wait()
