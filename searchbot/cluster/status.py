"""A vertical's coordinator and workers, for `searchbot status --redis`."""

import contextlib
from dataclasses import dataclass

from redis import RedisError

from search.errors import SearchbotError
from searchbot.cluster.connection import Connection
from searchbot.cluster.messages import PLAN, REPORT, MalformedError, decode
from searchbot.cluster.registry import Registry


@dataclass(frozen=True, slots=True)
class WorkerStatus:
    name: str  # host:pid
    rate: float  # Pages a second over the last half minute.
    fetched: int
    holding: int


@dataclass(frozen=True, slots=True)
class ClusterStatus:
    coordinator: str | None
    workers: tuple[WorkerStatus, ...]


def cluster_status(vertical: str, url: str) -> ClusterStatus:
    with contextlib.closing(Connection(url)) as connection:
        registry = Registry(connection.redis, vertical)
        try:
            plan, reports = registry.plan(), registry.reports()
        except RedisError as error:
            raise SearchbotError(f"Redis at {connection.place} fails: {connection.cause(error)}.") from None
    coordinator, workers = None, []
    with contextlib.suppress(MalformedError):
        coordinator = decode(PLAN, plan).name if plan else None
    for data in reports:
        with contextlib.suppress(MalformedError):
            if not (report := decode(REPORT, data)).is_leaving:
                workers.append(WorkerStatus(report.name, round(report.rate, 1), report.fetched, len(report.holds)))
    return ClusterStatus(coordinator, tuple(sorted(workers, key=lambda worker: worker.name)))
