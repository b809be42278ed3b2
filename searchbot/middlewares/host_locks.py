"""The politeness that processes share: when each server may next be asked, and how many are asking it now."""

import contextlib
import json
import time
import uuid
import zlib
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from filelock import FileLock, Timeout

from search.locked_files import locked

_POLL = 0.05
_BUCKETS = 128
_LOCK_TIMEOUT = 0.2
_REMEMBERED = 60.0


class Wait(NamedTuple):
    """How long to wait before asking the lock again, and the pause's reason if the server is paused."""

    seconds: float
    pause: str = ""


class HostLocks:
    """One lock for each server. This base class is for a process that shares with no other, and never makes it wait.

    A process has at most one `enter` under way for a server, and calls `leave` once for each that succeeded.
    Every time is relative, so each subclass keeps its own clock.
    """

    async def enter(self, server: str, delay: float, concurrency: int) -> Wait | None:
        """Take a place, and return None, if the last start is `delay` seconds ago and one of `concurrency` is free."""
        return None

    async def leave(self, server: str, rest: float) -> None:
        """Free the place, and let no request start for `rest` seconds."""

    async def pause(self, server: str, seconds: float, reason: str) -> None:
        """Let no request start for that long, because the server asked."""

    def close(self) -> None:
        pass


@dataclass
class _HostLock:
    written: float = 0.0
    started: float = 0.0
    opens: float = 0.0
    paused_until: float = 0.0
    pause: str = ""
    inside: list[str] = field(default_factory=list)
    next_in_line: str = ""
    line_ends: float = 0.0

    def matters(self, now: float) -> bool:
        ends = max(self.opens, self.paused_until, self.written + (3600 if self.inside else _REMEMBERED))
        return self.written - 1 <= now < ends  # One from the future is from before the clock was set back.


class FileHostLocks(HostLocks):
    """Locks in a folder, for the processes of one machine and for the next run.

    A process holds a file lock named after it while it lives, so the place of a killed one is free at once.
    """

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._name = uuid.uuid4().hex
        self._alive = FileLock(folder / f"{self._name}.alive", thread_local=False)
        self._inside: dict[str, int] = {}
        self._paths = [folder / f"{number}.json" for number in range(_BUCKETS)]

    async def enter(self, server: str, delay: float, concurrency: int) -> Wait | None:
        now = time.time()
        if not delay and not self._may_be_listed(server, now):
            return None  # A server with no delay is the owner's own, and is spared the bookkeeping.
        wait: Wait | None = None
        try:
            with self._host_lock(server, now) as lock:
                wait = self._wait(lock, delay, concurrency, now)
                if wait is None and delay:
                    self._inside[server] = self._inside.get(server, 0) + 1
                    lock.inside.append(self._name)
                    lock.started, lock.opens, lock.line_ends = now, now + delay, 0.0
                elif wait and now >= lock.line_ends and not wait.pause:
                    lock.next_in_line, lock.line_ends = self._name, now + wait.seconds + 4 * _POLL
        except Timeout:
            return Wait(_POLL)
        except OSError:
            pass  # The store reports a full or read-only disk, and this process still keeps its own pace.
        return wait

    async def leave(self, server: str, rest: float) -> None:
        inside = self._inside.pop(server, 0)
        if inside > 1:
            self._inside[server] = inside - 1
        if inside or rest > 0:
            now = time.time()
            with contextlib.suppress(OSError), self._host_lock(server, now) as lock:
                lock.opens = max(lock.opens, now + rest)

    async def pause(self, server: str, seconds: float, reason: str) -> None:
        now = time.time()
        with contextlib.suppress(OSError), self._host_lock(server, now) as lock:
            if now + seconds > lock.paused_until:
                lock.paused_until, lock.pause = now + seconds, reason

    def close(self) -> None:
        self._alive.release(force=True)
        for path in self._folder.glob("*.alive"):
            with contextlib.suppress(OSError):
                if not self._is_alive(path.stem):
                    path.unlink()

    def _wait(self, lock: _HostLock, delay: float, concurrency: int, now: float) -> Wait | None:
        if now < lock.paused_until:
            return Wait(lock.paused_until - now, lock.pause)
        if (early := max(lock.opens, lock.started + delay) - now) > 0:
            return Wait(early)
        if not delay:
            return None
        lock.inside = [name for name in lock.inside if name == self._name or self._is_alive(name)]
        if len(lock.inside) >= concurrency or (now < lock.line_ends and lock.next_in_line != self._name):
            return Wait(_POLL)
        return None

    def _is_alive(self, name: str) -> bool:
        try:
            with FileLock(self._folder / f"{name}.alive", blocking=False):
                return False
        except Timeout:
            return True

    @contextlib.contextmanager
    def _host_lock(self, server: str, now: float) -> Iterator[_HostLock]:
        if not self._alive.is_locked:
            self._alive.acquire(timeout=1)
        with locked(self._path(server), _LOCK_TIMEOUT) as file:
            locks = _parsed(before := file.read(), now)
            lock = locks.setdefault(server, _HostLock())
            others = [name for name in lock.inside if name != self._name]
            lock.inside = others + [self._name] * self._inside.get(server, 0)
            yield lock
            lock.written = now
            file.seek(0)
            # Padded with spaces, since emptying the file first would make ext4 write it to the disk each time.
            file.write(json.dumps({name: vars(each) for name, each in locks.items()}).encode().ljust(len(before)))

    def _may_be_listed(self, server: str, now: float) -> bool:
        try:
            return server in _parsed(self._path(server).read_bytes(), now)
        except OSError as error:
            return isinstance(error, PermissionError)  # On Windows, a locked file cannot be read.

    def _path(self, server: str) -> Path:
        return self._paths[_bucket(server)]


def _parsed(content: bytes, now: float) -> dict[str, _HostLock]:
    try:
        locks = {name: _HostLock(**lock) for name, lock in json.loads(content.decode()).items()}
    except (ValueError, TypeError, AttributeError):
        return {}
    return {name: lock for name, lock in locks.items() if lock.matters(now)}


def _bucket(server: str) -> int:
    """Servers share a fixed number of files, so an open-web crawl does not leave one for each."""
    return zlib.crc32(server.encode()) % _BUCKETS
