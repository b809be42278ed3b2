"""The host locks of a whole cluster, kept in Redis and on its clock."""

import asyncio
import contextlib
import time
import uuid
from collections import deque
from concurrent.futures import ThreadPoolExecutor

from redis import RedisError

from searchbot.cluster.registry import LOST_AFTER, NOW, Registry, milliseconds
from searchbot.middlewares.host_locks import HostLocks, Wait
from searchbot.middlewares.politeness import MAX_WAIT

_THREADS = 16
_RENEW_EVERY = 1.0
_CLOSED = Wait(0.25)

# KEYS are the time since which Redis has known this vertical's locks, a server's lock, and the places taken at it.
_SHARED = """
local function keep(key, ms)
    if redis.call('PTTL', key) < ms then redis.call('PEXPIRE', key, ms) end
end
local function since(has_entered)
    local known = tonumber(redis.call('GET', KEYS[1])) or (has_entered == '1' and now or 0)
    redis.call('SET', KEYS[1], known, 'EX', 3600)
    return known
end
local function take(place)
    redis.call('ZADD', KEYS[3], now + LOST_AFTER, place)
    keep(KEYS[3], LOST_AFTER)
end
"""
_ENTER = """
local place, worker = ARGV[2], ARGV[3]
local delay, concurrency, waited = tonumber(ARGV[4]), tonumber(ARGV[5]), tonumber(ARGV[6])
local lock = redis.call('HMGET', KEYS[2], 'started', 'opens', 'paused', 'pause', 'next', 'next_since', 'next_until')
local function at(field) return tonumber(lock[field]) or 0 end
if now < at(3) then return {at(3) - now, lock[4]} end

-- A Redis that came back empty has forgotten the last requests, so all wait until the workers have reminded it.
local recovered = since(ARGV[1]) + math.max(math.min(delay, MAX_WAIT), RECOVERY)
local wait = math.max(at(1) + delay, at(2), recovered) - now
local is_behind = lock[5] ~= worker and now < at(7) and at(6) <= now - waited
redis.call('ZREMRANGEBYSCORE', KEYS[3], '-inf', now)
if wait <= 0 and not is_behind and redis.call('ZCARD', KEYS[3]) < concurrency then
    take(place)
    redis.call('HSET', KEYS[2], 'started', now, 'opens', now + delay, 'next_until', 0)
    keep(KEYS[2], delay + MAX_WAIT)
    return false
end

-- Whoever has waited longest goes next, or a worker with a full line would keep the server to itself.
if wait <= 0 then wait = math.min(math.max(math.floor(waited / 4), 10), 100) end
if not is_behind and waited + wait >= 250 then
    redis.call('HSET', KEYS[2], 'next', worker, 'next_since', now - waited, 'next_until', now + wait + 150)
    keep(KEYS[2], wait + MAX_WAIT)
end
return {wait, ''}
"""
_LEAVE = """
redis.call('ZREM', KEYS[3], ARGV[1])
local rest = tonumber(ARGV[2])
if rest > 0 and now + rest > (tonumber(redis.call('HGET', KEYS[2], 'opens')) or 0) then
    redis.call('HSET', KEYS[2], 'opens', now + rest)
    keep(KEYS[2], rest + MAX_WAIT)
end
"""
_PAUSE = """
local length = tonumber(ARGV[1])
if length > 0 and now + length > (tonumber(redis.call('HGET', KEYS[2], 'paused')) or 0) then
    redis.call('HSET', KEYS[2], 'paused', now + length, 'pause', ARGV[2])
    keep(KEYS[2], length + MAX_WAIT)
end
"""
_RENEW = """
if redis.call('ZSCORE', KEYS[3], ARGV[1]) or now < since('1') + RECOVERY then take(ARGV[1]) end
"""
_CONSTANTS = {"LOST_AFTER": LOST_AFTER, "MAX_WAIT": MAX_WAIT, "RECOVERY": 2 * _RENEW_EVERY}


class RedisHostLocks(HostLocks):
    """While Redis fails, no request starts. A place expires unless `renew` is called, so a dead worker frees it."""

    def __init__(self, registry: Registry) -> None:
        self.error: RedisError | None = None  # The last one that kept a request from starting.
        self._registry = registry
        constants = "".join(f"local {name} = {milliseconds(value)}\n" for name, value in _CONSTANTS.items())
        self._enter, self._leave, self._pause, self._renew = (
            registry.redis.register_script(constants + NOW + _SHARED + script)
            for script in (_ENTER, _LEAVE, _PAUSE, _RENEW)
        )
        self._name = uuid.uuid4().hex
        self._threads = ThreadPoolExecutor(_THREADS, "locks")
        self._places: dict[str, list[str]] = {}
        self._pauses: dict[str, tuple[float, str]] = {}
        self._waiting: dict[str, tuple[float, float]] = {}  # Since when, and until when that still counts.
        self._not_left: deque[tuple[str, str, float]] = deque()
        self._has_entered = False
        self._renewed = time.monotonic()

    async def enter(self, server: str, delay: float, concurrency: int) -> Wait | None:
        now, place = time.monotonic(), uuid.uuid4().hex
        since, counts_until = self._waiting.pop(server, (now, now))
        since = since if now <= counts_until else now
        arguments = (
            int(self._has_entered),
            place,
            self._name,
            milliseconds(delay),
            concurrency,
            milliseconds(now - since),
        )
        asking = self._threads.submit(self._enter, self._keys(server), arguments)
        try:
            refusal = await asyncio.wrap_future(asking)
        except RedisError as error:
            self.error = error
            return _CLOSED
        except asyncio.CancelledError:
            asking.add_done_callback(lambda _: self._give_up(server, place, 0))
            raise
        if refusal is None:
            self._has_entered = True
            self._places.setdefault(server, []).append(place)
            return None
        wait = Wait(refusal[0] / 1000, refusal[1].decode(errors="replace"))
        self._waiting[server] = (since, now + wait.seconds + 1)
        return wait

    async def leave(self, server: str, rest: float) -> None:
        place = self._places[server].pop()
        if not self._places[server]:
            del self._places[server]
        await asyncio.shield(asyncio.wrap_future(self._threads.submit(self._give_up, server, place, rest)))

    async def pause(self, server: str, seconds: float, reason: str) -> None:
        pause = (time.monotonic() + seconds, reason)
        self._pauses[server] = max(pause, self._pauses.get(server, pause))
        await asyncio.wrap_future(self._threads.submit(self._remind, {}, {server: pause}))

    async def renew(self) -> None:
        """Keep this worker's places, and repeat what Redis may have missed or lost. Call it at least once a second."""
        now = time.monotonic()
        if now - self._renewed >= _RENEW_EVERY:
            self._renewed = now
            self._pauses = {server: pause for server, pause in self._pauses.items() if pause[0] > now}
            self._waiting = {server: times for server, times in self._waiting.items() if times[1] > now}
            for _ in range(len(self._not_left)):
                self._threads.submit(self._give_up, *self._not_left.popleft())
            places = {server: list(taken) for server, taken in self._places.items()}
            await asyncio.wrap_future(self._threads.submit(self._remind, places, dict(self._pauses)))

    def close(self) -> None:
        self._threads.shutdown(wait=False)

    def _give_up(self, server: str, place: str, rest: float) -> None:
        try:
            self._leave(self._keys(server), [place, milliseconds(rest)])
        except RedisError:
            self._not_left.append((server, place, rest))

    def _remind(self, places: dict[str, list[str]], pauses: dict[str, tuple[float, str]]) -> None:
        with contextlib.suppress(RedisError), self._registry.redis.pipeline(transaction=False) as pipeline:
            for server, (until, reason) in pauses.items():
                self._pause(self._keys(server), [milliseconds(until - time.monotonic()), reason], pipeline)
            for server, taken in places.items():
                for place in taken:
                    self._renew(self._keys(server), [place], pipeline)
            pipeline.execute()

    def _keys(self, server: str) -> list[str]:
        return [self._registry.key("locks"), self._registry.key("lock", server), self._registry.key("inside", server)]
