"""The supply of a spider that works for a coordinator."""

import asyncio
import contextlib
import itertools
import os
import socket
import time
import uuid
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any, TypeVar

from pydantic_core import PydanticSerializationError
from redis import RedisError, ResponseError
from scrapy.settings import SETTINGS_PRIORITIES

from search.causes import Cause
from search.model import Lease, Outcome, Result
from searchbot import components
from searchbot.cluster.connection import Connection
from searchbot.cluster.host_locks import RedisHostLocks
from searchbot.cluster.jobs import JobQueue
from searchbot.cluster.membership import Membership
from searchbot.cluster.messages import Done, Job, Recall, Report, Returned
from searchbot.cluster.outcomes import OutcomeStream
from searchbot.cluster.registry import LOST_AFTER, Registry
from searchbot.cluster.rules import rules_of
from searchbot.cluster.workload import Workload
from searchbot.console import note
from searchbot.leases.supply import Batch, Room, Supply
from searchbot.spiders.leased import LeasedSpider

T = TypeVar("T")

_POLL = 0.1
_REPORT_EVERY = 0.2
_SHUTDOWN_TIMEOUT = 3.0  # How long a worker that is stopping waits for the coordinator's receipts.
_NOT_JSON = Cause("not_json", "Its outcome holds a value that JSON cannot carry.")
_TROUBLE = (Result.FAILED, Result.POSTPONED, Result.REFUSED)


def supply_for(spider: LeasedSpider) -> Supply:
    return RedisSupply(spider, Connection(spider.settings["REDIS_URL"], spider.settings.getdict("REDIS_PARAMS")))


class RedisSupply:
    def __init__(self, spider: LeasedSpider, connection: Connection) -> None:
        self._spider, self._connection = spider, connection
        self._id, self._name = uuid.uuid4().hex, f"{socket.gethostname()}:{os.getpid()}"
        self._registry = registry = Registry(connection.redis, spider.vertical.name)
        self.host_locks = RedisHostLocks(registry)
        self._jobs, self._outcomes, self._workload = JobQueue(registry, self._id), OutcomeStream(registry), Workload()
        self._membership = Membership(
            registry, spider.vertical, _rules(spider), connection.public_url, follow=spider.follow
        )
        self._threads = ThreadPoolExecutor(2, "redis")
        self._numbers = itertools.count()
        self._reported = 0.0
        self._awake = time.monotonic()
        self._held_while_frozen: set[int] = set()
        self._is_stale = False  # What the crawler believes of servers dates from a freeze or from an earlier run.
        self._deadline: float | None = None

    async def open(self) -> None:
        with self._connection.outages_survived():
            await self._call(self._membership.check)

    async def take(self, count: int, room: Room) -> Batch:
        self._notice_freeze()
        if self.host_locks.error:
            self._connection.raise_if_permanent(self.host_locks.error)
        run, messages = self._membership.run, list[Job | Recall]()
        with self._connection.outages_survived():
            await self.host_locks.renew()
            messages = await self._call(self._exchange, self._due_report(count, room))
        self._is_stale |= run not in ("", self._membership.run)
        if self._membership.is_over:
            # The next crawl reads robots.txt anew, and gives servers that were down another try.
            self._spider.starts_again = self._spider.follow
            if self._workload.leases:
                self._spider.feeder.stop()  # Others have done them.
            return Batch(wait=None)
        now = time.monotonic()
        leases = [each.lease for each in messages if isinstance(each, Job) and self._accepts(each.lease, now)]
        tokens = {token for each in messages if isinstance(each, Recall) for token in each.tokens}
        return Batch(leases, _POLL, (lambda lease: lease.token in tokens) if tokens else None)

    async def settle(self, outcomes: Sequence[Outcome]) -> None:
        self._notice_freeze()
        unreliable = [outcome.lease.token for outcome in outcomes if self._is_unreliable(outcome)]
        trusted = [outcome for outcome in outcomes if outcome.lease.token not in unreliable]
        messages = await self._call(lambda: [_encoded(outcome, self._id) for outcome in trusted])
        await self._deliver(messages, unreliable)
        self._workload.fetched += sum(each.result not in (Result.POSTPONED, Result.DISALLOWED) for each in trusted)
        self._workload.remove(outcome.lease for outcome in outcomes)

    async def release(self, leases: Sequence[Lease]) -> None:
        await self._deliver([], [lease.token for lease in leases])
        self._workload.remove(leases)

    async def close(self, *, stopped: bool, failed: bool) -> None:
        with contextlib.suppress(RedisError):
            await self._call(self._registry.report, Report(id=self._id, name=self._name, is_leaving=True))
        self.host_locks.close()
        self._threads.shutdown(wait=False)
        self._connection.close()
        if not failed and (self._membership.is_over or not self._spider.starts_again):
            ending = "The crawl is complete" if self._membership.is_over else "Stopped"
            note(f"{ending}. This worker fetched {self._workload.fetched:,}.")

    def _exchange(self, report: Report | None) -> list[Job | Recall]:
        self._membership.check()
        if report:
            self._registry.report(report)
        return self._jobs.take()

    def _accepts(self, lease: Lease, now: float) -> bool:
        try:
            if lease.source in self._spider.sources:
                return self._workload.add(lease, now)
        except ValueError:
            pass
        note("A malformed job was dropped: it has no valid URL and source.")
        return False

    def _due_report(self, count: int, room: Room) -> Report | None:
        now, workload = time.monotonic(), self._workload
        if now - self._reported < _REPORT_EVERY:
            return None
        self._reported = now
        return Report(
            id=self._id,
            name=self._name,
            beat=next(self._numbers),
            run=self._membership.run,
            sources=list(self._spider.sources),
            capacity=count + len(workload.leases),
            limits=workload.limits(room, now),
            holds=set(workload.leases),
            stalled=workload.stalled(self._waiting_for_others(), now),
            fetched=workload.fetched,
            rate=workload.rate(now),
        )

    def _waiting_for_others(self) -> set[int]:
        """The leases that would be no better off at another worker."""
        waiting = [request.meta for request in self._spider.crawler.engine.downloader.active]
        transfers = self._spider.settings.getint("CONCURRENT_REQUESTS")
        is_saturated = 0 < transfers <= sum("turn" in meta for meta in waiting)
        at_server = {
            meta["lease"].token for meta in waiting if "lease" in meta and ("download_slot" in meta or not is_saturated)
        }
        return at_server | {
            token for token, lease in self._workload.leases.items() if not self._spider.feeder.holds(lease)
        }

    def _notice_freeze(self) -> None:
        self._awake, before = time.monotonic(), self._awake
        if self._awake - before > LOST_AFTER / 2:
            self._held_while_frozen, self._is_stale = set(self._workload.leases), True

    def _is_unreliable(self, outcome: Outcome) -> bool:
        """Time-outs that ran out while the process was frozen say nothing about a URL or its server."""
        if self._is_stale and outcome.pause_until is not None and not outcome.pause_asked:
            self._spider.starts_again |= not self._spider.feeder.stopped
            self._spider.feeder.stop()
            return True
        return outcome.lease.token in self._held_while_frozen and outcome.result in _TROUBLE and outcome.status is None

    async def _deliver(self, messages: list[bytes], returned: list[int]) -> None:
        """Returns once they are committed, or a moment after the worker was told to stop."""
        if returned:
            messages = [*messages, Returned(worker=self._id, tokens=returned).encode()]
        receipt, began = f"{self._id}:{next(self._numbers)}", time.monotonic()
        is_refused = False
        while not self._membership.is_over:
            try:
                if await self._call(self._outcomes.deliver, receipt, messages):
                    return
            except RedisError as error:
                self._connection.raise_if_permanent(error)
                # `take` tells of an outage, but a Redis that is short of memory may refuse nothing but this.
                if isinstance(error, ResponseError) and not is_refused:
                    is_refused = True
                    note(f"Redis refuses {sum(map(len, messages)):,} bytes of outcomes. Check its maxmemory.")
            now = time.monotonic()
            if self._spider.feeder.stopped:
                self._deadline = self._deadline or now + _SHUTDOWN_TIMEOUT
                if now > self._deadline:
                    return
            await asyncio.sleep(min(max((now - began) / 4, 0.01), 0.25))

    async def _call(self, function: Callable[..., T], *arguments: Any) -> T:
        return await asyncio.get_running_loop().run_in_executor(self._threads, function, *arguments)


def _rules(spider: LeasedSpider) -> dict[str, str]:
    """Those of the file, and of -s and -a where they stand in for its keys."""
    settings = spider.settings
    typed = [
        name for name in components.SOURCE_SETTINGS if settings.getpriority(name) == SETTINGS_PRIORITIES["cmdline"]
    ]
    return rules_of(type(spider).vertical, {name: settings[name] for name in typed}, vars(spider))


def _encoded(outcome: Outcome, worker: str) -> bytes:
    try:
        return Done(outcome=outcome, worker=worker).encode()
    except PydanticSerializationError:
        return Done(outcome=Outcome(outcome.lease, Result.FAILED, outcome.fetched, reason=_NOT_JSON())).encode()
