"""The way from the coordinator to a worker: a scrapy-redis queue of Requests, and a set of the leases to give back.

A pop needs no acknowledgement here, because a lease that the worker's reports do not list is assigned again.
"""

import time
from collections.abc import Mapping, Sequence
from typing import Any

from redis import Redis
from scrapy import Request, Spider
from scrapy_redis.queue import FifoQueue

from searchbot.cluster.messages import JOB, Job, MalformedError, Recall, decode
from searchbot.cluster.registry import Registry
from searchbot.console import note

_KEPT = 60
_LONGEST_TAKE = 0.5  # The worker's next heartbeat waits for it.


class JobSerializer:
    """JSON in place of scrapy-redis's pickle, which would run whatever is written to Redis."""

    @staticmethod
    def dumps(request: dict[str, Any]) -> bytes:
        return Job(lease=request["meta"]["lease"]).encode()

    @staticmethod
    def loads(data: bytes) -> dict[str, Any]:
        lease = decode(JOB, data).lease
        return {"url": lease.url, "meta": {"lease": lease}}


def send(registry: Registry, messages: Mapping[str, Sequence[Job | Recall]], lost: Sequence[str]) -> None:
    """Queue each worker's messages, and empty the queues of the lost ones."""
    with registry.redis.pipeline() as pipeline:
        for worker in lost:
            _queue(pipeline, registry, worker).clear()
        for worker in messages:
            queue, recalled = _queue(pipeline, registry, worker), registry.key("recalled", worker)
            for message in messages[worker]:
                if isinstance(message, Job):
                    queue.push(Request(message.lease.url, meta={"lease": message.lease}))
                else:
                    pipeline.sadd(recalled, *message.tokens)
            for key in (queue.key, recalled):
                pipeline.expire(key, _KEPT)
        pipeline.execute()


class JobQueue:
    """The worker's side of its queue. The coordinator queues no more than the worker has room for."""

    def __init__(self, registry: Registry, worker: str) -> None:
        self._redis, self._recalled = registry.redis, registry.key("recalled", worker)
        self._queue = _queue(registry.redis, registry, worker)

    def take(self) -> list[Job | Recall]:
        recalled: Any = self._redis.spop(self._recalled, 10_000)
        tokens = [int(token) for token in recalled if token.isdigit()]
        jobs, deadline = list[Job](), time.monotonic() + _LONGEST_TAKE
        for _ in range(len(self._queue)):
            try:
                if (request := self._queue.pop()) is None:
                    raise MalformedError("it is empty")
                jobs.append(Job(lease=request.meta["lease"]))
            except ValueError as error:
                note(f"A malformed job was dropped: {error if isinstance(error, MalformedError) else 'it has no URL'}.")
            if time.monotonic() > deadline:
                break
        return [*jobs, Recall(tokens=tokens)] if tokens else [*jobs]


def _queue(redis: Redis, registry: Registry, worker: str) -> FifoQueue:
    return FifoQueue(redis, Spider(registry.name), registry.key("jobs", worker).replace("%", "%%"), JobSerializer)
