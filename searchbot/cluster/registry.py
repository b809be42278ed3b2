"""A vertical's keys in Redis, and who is present: the coordinator's plan and the workers' reports.

Every key expires, and any may vanish at any time. Every method blocks, and raises RedisError.
"""

from typing import Any, NamedTuple

from redis import Redis

from searchbot.cluster.messages import Plan, Report

LOST_AFTER = 10.0  # Seconds of silence after which a worker's leases and its places in the host locks pass to others.
COORDINATOR_TIMEOUT = 5.0  # Seconds of silence after which another coordinator may take over.
DAY = 86400

NOW = "local time = redis.call('TIME'); local now = time[1] * 1000 + math.floor(time[2] / 1000)\n"

_CLAIM = """
local run = redis.call('HGET', KEYS[1], 'run')
if run and run ~= ARGV[1] then return 0 end
if not run then redis.call('HSET', KEYS[1], 'run', ARGV[1], 'plan', ARGV[2]) end
return redis.call('PEXPIRE', KEYS[1], ARGV[3])
"""
_RELEASE = """
if redis.call('HGET', KEYS[1], 'run') == ARGV[1] then redis.call('DEL', KEYS[1]) end
if ARGV[2] == '1' then redis.call('SET', KEYS[2], now, 'EX', ARGV[3]) end
"""
_REPORT = """
redis.call('ZREMRANGEBYSCORE', KEYS[1], '-inf', now - ARGV[3])
redis.call('ZADD', KEYS[1], now, ARGV[1])
redis.call('PEXPIRE', KEYS[1], ARGV[3])
redis.call('SET', KEYS[2], ARGV[2], 'PX', ARGV[3])
"""
_RUN_STATE = """
local completed = tonumber(redis.call('GET', KEYS[2]))
return {redis.call('HGET', KEYS[1], 'run') or '', completed and now - completed or false}
"""


class RunState(NamedTuple):
    run: bytes  # Empty while there is no coordinator.
    completed: float | None  # How many seconds ago a crawl was last complete.


class Registry:
    def __init__(self, redis: Redis, vertical: str) -> None:
        self.redis, self.name = redis, vertical
        self._claim, self._release, self._report, self._run_state = (
            redis.register_script(NOW + script) for script in (_CLAIM, _RELEASE, _REPORT, _RUN_STATE)
        )
        self._coordinator_keys = [self.key("coordinator"), self.key("completed")]

    def key(self, *parts: str) -> str:
        return ":".join(("searchbot", self.name, *parts))

    def claim(self, plan: Plan) -> bool:
        """Become or stay the coordinator, unless another is."""
        return bool(self._claim(self._coordinator_keys, [plan.run, plan.encode(), milliseconds(COORDINATOR_TIMEOUT)]))

    def release(self, plan: Plan, *, is_complete: bool) -> None:
        self._release(self._coordinator_keys, [plan.run, int(is_complete), DAY])

    def run_state(self) -> RunState:
        run, completed = self._run_state(self._coordinator_keys)
        return RunState(run, None if completed is None else completed / 1000)

    def plan(self) -> bytes | None:
        plan: Any = self.redis.hget(self._coordinator_keys[0], "plan")
        return bytes(plan) if plan else None

    def report(self, report: Report) -> None:
        keys = [self.key("workers"), self.key("worker", report.id)]
        self._report(keys, [report.id, report.encode(), milliseconds(LOST_AFTER)])

    def reports(self) -> list[bytes]:
        workers: Any = self.redis.zrange(self.key("workers"), 0, -1)
        keys = [self.key("worker", worker.decode(errors="replace")) for worker in workers]
        reports: Any = self.redis.mget(keys) if keys else []
        return [report for report in reports if report]


def milliseconds(seconds: float) -> int:
    return round(1000 * seconds)
