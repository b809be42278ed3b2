"""Runs `read` in child processes, so that a parser that hangs, crashes or swells costs one document."""

import os
import pickle
import subprocess
import sys
import threading
import time
from collections import deque
from collections.abc import Iterable
from concurrent.futures import Future
from contextlib import suppress
from typing import TYPE_CHECKING, NamedTuple

from search.extract import limits
from search.model import Lease, Page, Reading, Verdict

if TYPE_CHECKING:
    from search.vertical import Source

# Jobs go over in batches, or the child would idle each time that this process is slow to hand over the next.
_BATCH_JOBS = 16
_BATCH_BYTES = limits.MIB
_PATIENCE = 2.0  # How long a job waits before a further child is worth its start-up and memory.
_ONE_THREAD = dict.fromkeys(("OPENBLAS_NUM_THREADS", "OMP_NUM_THREADS", "MKL_NUM_THREADS"), "1")


class _Job(NamedTuple):
    arguments: tuple[Page, Lease, "Source", float]
    future: Future[Reading]
    submitted: float


class Extractor:
    """Safe to share between threads. Children start when there is work for them."""

    def __init__(self, *, seconds: float = limits.SECONDS, memory: int = limits.MEMORY) -> None:
        self._waiting: deque[_Job] = deque()
        self._changed = threading.Condition()
        self._closed = False
        self._children = [_Child(seconds, memory) for _ in range(max(2, min(4, (os.cpu_count() or 1) - 1)))]
        self._threads = [threading.Thread(target=self._feed, args=(child,), daemon=True) for child in self._children]
        for thread in self._threads:
            thread.start()

    def start(self, sources: Iterable["Source"] = ()) -> None:
        """Starts the first child ahead of the first job, so that it loads its parsers while the caller does.

        Where a source waits for nothing but the CPU, it loads the language model too, which would stall it later.
        """
        self._children[0].start(eagerly=any(not source.delay and source.per_host > 1 for source in sources))

    def submit(self, page: Page, lease: Lease, source: "Source", now: float) -> Future[Reading]:
        job = _Job((page, lease, source, now), Future(), time.monotonic())
        with self._changed:
            if self._closed:
                raise RuntimeError("The extractor is closed.")
            self._waiting.append(job)
            if len(self._waiting) == 1:
                self._changed.notify_all()
        return job.future

    def close(self) -> None:
        """Ends the children at once, and cancels the futures that have no result yet."""
        with self._changed:
            self._closed = True
            self._changed.notify_all()
        for child, thread in zip(self._children, self._threads, strict=True):
            while thread.is_alive():
                child.kill()
                thread.join(0.05)
        while self._waiting:
            self._waiting.popleft().future.cancel()

    def _feed(self, child: "_Child") -> None:
        while batch := self._take(child):
            try:
                child.send(batch)
                while batch and child.is_running:
                    reading = child.receive()
                    if self._closed:
                        break
                    _settle(batch.popleft().future, reading)
            except OSError as error:
                _settle(batch.popleft().future, Reading(Verdict.OBSTACLE, f"The extractor could not start: {error}."))
            with self._changed:
                self._waiting.extendleft(reversed(batch))
        child.stop()

    def _take(self, child: "_Child") -> deque[_Job]:
        """The next batch, which is empty once the extractor is closed."""
        patience = 0 if child.is_running or child is self._children[0] else _PATIENCE
        batch: deque[_Job] = deque()
        with self._changed:
            while not self._closed:
                wait = self._waiting[0].submitted + patience - time.monotonic() if self._waiting else None
                if wait is not None and wait <= 0:
                    break
                self._changed.wait(wait)
            size = 0
            while self._waiting and not self._closed and len(batch) < _BATCH_JOBS and size < _BATCH_BYTES:
                batch.append(self._waiting.popleft())
                size += len(batch[-1].arguments[0].body)
        return batch


class _Child:
    """A fresh interpreter. Unlike multiprocessing's, it does not load the parent's main module and Scrapy."""

    def __init__(self, seconds: float, memory: int) -> None:
        self._seconds, self._memory = seconds, memory
        self._process: subprocess.Popen[bytes] | None = None
        self._starting = threading.Lock()

    @property
    def is_running(self) -> bool:
        return self._process is not None

    def start(self, *, eagerly: bool = False) -> None:
        with self._starting:
            if self._process is None or self._process.poll() is not None:
                self.stop()
                self._process = self._spawn(eagerly)

    def send(self, batch: deque[_Job]) -> None:
        self.start()
        assert self._process is not None and self._process.stdin is not None
        with suppress(OSError):  # The child has died, which `receive` reports.
            self._process.stdin.write(pickle.dumps([job.arguments for job in batch]))
            self._process.stdin.flush()

    def receive(self) -> Reading:
        assert self._process is not None and self._process.stdout is not None
        asked = time.monotonic()
        try:
            reading: Reading = pickle.load(self._process.stdout)
        except (EOFError, pickle.UnpicklingError):
            self.stop()
            return Reading(Verdict.OBSTACLE, self._cause_of_death(time.monotonic() - asked))
        return reading

    def kill(self) -> None:
        if process := self._process:
            process.kill()

    def stop(self) -> None:
        if process := self._process:
            self._process = None
            with suppress(OSError), process:
                process.kill()

    def _spawn(self, eagerly: bool) -> subprocess.Popen[bytes]:
        return subprocess.Popen(
            [sys.executable, "-P", "-m", "search.extract.child", str(self._seconds), str(self._memory), str(eagerly)],
            bufsize=limits.MIB,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            env={**os.environ, **_ONE_THREAD, "PYTHONPATH": os.pathsep.join(sys.path)},
            start_new_session=True,  # Ctrl-C must not reach it, even before it can ignore the signal.
        )

    def _cause_of_death(self, waited: float) -> str:
        if waited > 0.9 * self._seconds:
            return f"It is past the limit on time per extraction ({self._seconds:g} s)."
        return (
            f"The parser crashed, or went past the limit on memory per extraction ({self._memory // limits.MIB} MiB)."
        )


def _settle(future: Future[Reading], reading: Reading) -> None:
    if future.set_running_or_notify_cancel():
        future.set_result(reading)
