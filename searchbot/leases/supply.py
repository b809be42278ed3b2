"""Where a spider's leases come from and its outcomes go: the local URL table, or a cluster's coordinator."""

import asyncio
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Protocol, TypeVar

from search.model import Lease, Outcome
from search.vertical import Vertical
from searchbot.leases.run import CrawlRun
from searchbot.middlewares.host_locks import FileHostLocks, HostLocks

Room = Callable[[str, str], int]
T = TypeVar("T")


@dataclass(frozen=True, slots=True)
class Batch:
    leases: Sequence[Lease] = ()
    wait: float | None = 0.0  # Seconds until asking again is worth it, if no outcome comes first. None ends the crawl.
    recalled: Callable[[Lease], bool] | None = None  # Which earlier leases to give back, if they have not started.


class Supply(Protocol):
    """Its methods run on the reactor. A `take` may overlap a `settle` or `release`, but no method overlaps itself.

    A SearchbotError from any of them ends the crawl with its message and exit code.
    """

    @property
    def host_locks(self) -> HostLocks:
        """The politeness that this crawl shares with others. It is read after `open`."""

    async def open(self) -> None: ...

    async def take(self, count: int, room: Room) -> Batch:
        """Up to `count` leases, and for each server no more than `room(source, server)`, which is thread-safe.

        It is called at least once a second, also with a count of 0, and should return promptly.
        """

    async def settle(self, outcomes: Sequence[Outcome]) -> None:
        """Return once the outcomes are safe."""

    async def release(self, leases: Sequence[Lease]) -> None:
        """Take back leases that get no outcome."""

    async def close(self, *, stopped: bool, failed: bool) -> None:
        """Always called, and last. `stopped` says that the crawl was ended early, and `failed` that an error did it."""


def host_locks_folder(vertical: Vertical) -> Path:
    """Beside the verticals' own folders, since they may crawl the same servers."""
    return vertical.data.parent / ".servers"


class LocalSupply:
    """Drives a CrawlRun from one thread, so that no transaction holds up the reactor."""

    def __init__(self, run: CrawlRun) -> None:
        self.host_locks = FileHostLocks(host_locks_folder(run.vertical))
        self._run = run
        self._thread = ThreadPoolExecutor(1, "store")

    async def open(self) -> None:
        await self._call(self._run.begin)

    async def take(self, count: int, room: Room) -> Batch:
        return await self._call(self._take, count, room)

    async def settle(self, outcomes: Sequence[Outcome]) -> None:
        await self._call(self._run.apply, outcomes)

    async def release(self, leases: Sequence[Lease]) -> None:
        await self._call(self._run.release, leases)

    async def close(self, *, stopped: bool, failed: bool) -> None:
        self.host_locks.close()
        try:
            if not failed:
                await self._call(self._run.finish, stopped)
        finally:
            await self._call(self._run.close)
            self._thread.shutdown()

    def _take(self, count: int, room: Room) -> Batch:
        self._run.tick()
        leases = self._run.lease(count, room) if count else []
        ended = self._run.stopped()
        wait = 1.0 if leases or not count else self._run.wait()
        return Batch(leases, wait, (lambda lease: lease.source in ended) if ended else None)

    async def _call(self, function: Callable[..., T], *arguments: Any) -> T:
        return await asyncio.get_running_loop().run_in_executor(self._thread, function, *arguments)
