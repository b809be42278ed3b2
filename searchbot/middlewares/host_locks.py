"""The politeness that processes share: when each server may next be asked, and how many are asking it now."""

import contextlib
import json
import os
import time
import uuid
import zlib
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple, Protocol

from filelock import FileLock, Timeout

_POLL = 0.05
_BUCKETS = 128
_REMEMBERED = 60.0


class Wait(NamedTuple):
    """How long to wait before asking the gate again, and the pause's reason if the server is paused."""

    seconds: float
    pause: str = ""


class Gates(Protocol):
    """One gate for each server. Every time is relative, so each kind of gate keeps its own clock.

    A process has at most one `enter` under way for a server, and calls `leave` once for each that succeeded.
    """

    async def enter(self, server: str, gap: float, width: int) -> Wait | None:
        """Go in (None) if the last start is `gap` seconds ago, any rest is over, and fewer than `width` are inside."""

    async def leave(self, server: str, rest: float) -> None:
        """Come out, and let nobody in for `rest` seconds."""

    async def pause(self, server: str, seconds: float, reason: str) -> None:
        """Let nobody in for that long, because the server asked."""


class OpenGates:
    """For a process that shares with no other: its downloader keeps its own pace."""

    async def enter(self, server: str, gap: float, width: int) -> Wait | None:
        return None

    async def leave(self, server: str, rest: float) -> None:
        pass

    async def pause(self, server: str, seconds: float, reason: str) -> None:
        pass


@dataclass
class _Gate:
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


class FileGates:
    """Gates in a folder, for the processes of one machine and for the next run.

    A process holds a lock named after it while it lives, so the place of a killed one is free at once.
    """

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._name = uuid.uuid4().hex
        self._alive = FileLock(folder / f"{self._name}.alive", thread_local=False)
        self._inside: dict[str, int] = {}
        self._locks = [FileLock(folder / f"{number}.lock", thread_local=False) for number in range(_BUCKETS)]

    async def enter(self, server: str, gap: float, width: int) -> Wait | None:
        now = time.time()
        if not gap and server not in self._read(server, now):
            return None  # A server with no delay is the owner's own, and is spared the bookkeeping.
        wait: Wait | None = None
        try:
            with self._gate(server, now) as gate:
                wait = self._wait(gate, gap, width, now)
                if wait is None and gap:
                    self._inside[server] = self._inside.get(server, 0) + 1
                    gate.inside.append(self._name)
                    gate.started, gate.opens, gate.line_ends = now, now + gap, 0.0
                elif wait and now >= gate.line_ends and not wait.pause:
                    gate.next_in_line, gate.line_ends = self._name, now + wait.seconds + 4 * _POLL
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
            with contextlib.suppress(OSError), self._gate(server, now) as gate:
                gate.opens = max(gate.opens, now + rest)

    async def pause(self, server: str, seconds: float, reason: str) -> None:
        now = time.time()
        with contextlib.suppress(OSError), self._gate(server, now) as gate:
            if now + seconds > gate.paused_until:
                gate.paused_until, gate.pause = now + seconds, reason

    def close(self) -> None:
        self._alive.release(force=True)
        for path in self._folder.glob("*.alive"):
            with contextlib.suppress(OSError):
                if not self._is_alive(path.stem):
                    path.unlink()

    def _wait(self, gate: _Gate, gap: float, width: int, now: float) -> Wait | None:
        if now < gate.paused_until:
            return Wait(gate.paused_until - now, gate.pause)
        if (early := max(gate.opens, gate.started + gap) - now) > 0:
            return Wait(early)
        if not gap:
            return None
        gate.inside = [name for name in gate.inside if name == self._name or self._is_alive(name)]
        if len(gate.inside) >= width or (now < gate.line_ends and gate.next_in_line != self._name):
            return Wait(_POLL)
        return None

    def _is_alive(self, name: str) -> bool:
        try:
            with FileLock(self._folder / f"{name}.alive", blocking=False):
                return False
        except Timeout:
            return True

    @contextlib.contextmanager
    def _gate(self, server: str, now: float) -> Iterator[_Gate]:
        if not self._alive.is_locked:
            self._alive.acquire(timeout=1)
        with self._locks[_bucket(server)].acquire(timeout=0.2, poll_interval=0.001):
            gates = self._read(server, now)
            gate = gates.setdefault(server, _Gate())
            others = [name for name in gate.inside if name != self._name]
            gate.inside = others + [self._name] * self._inside.get(server, 0)
            yield gate
            gate.written = now
            # Emptying the file first would make ext4 write it to the disk each time.
            with os.fdopen(os.open(self._path(server), os.O_RDWR | os.O_CREAT, 0o666), "r+b") as file:
                file.write(json.dumps(gates, default=vars).encode())
                file.truncate()

    def _read(self, server: str, now: float) -> dict[str, _Gate]:
        try:
            gates = {name: _Gate(**gate) for name, gate in json.loads(self._path(server).read_bytes()).items()}
        except (OSError, ValueError, TypeError):
            return {}
        return {name: gate for name, gate in gates.items() if gate.matters(now)}

    def _path(self, server: str) -> Path:
        return self._folder / f"{_bucket(server)}.json"


def _bucket(server: str) -> int:
    """Servers share a fixed number of files, so an open-web crawl does not leave one for each."""
    return zlib.crc32(server.encode()) % _BUCKETS
