"""Runs `read` in child processes, so that a parser that hangs, crashes or runs out of memory costs one document."""

import os
import pickle
import signal
import subprocess
import sys
import threading
import time
from collections import deque
from collections.abc import Iterable
from concurrent.futures import Future
from contextlib import suppress
from typing import TYPE_CHECKING, NamedTuple

from search.causes import LOCAL_FAULT, Cause
from search.extract import limits
from search.extract.files import programs
from search.model import Lease, Page, Reading, Verdict

if TYPE_CHECKING:
    from search.vertical import Source

# Jobs go over in batches, or the child would idle each time that this process is slow to hand over the next.
_BATCH_JOBS = 16
_BATCH_BYTES = limits.MIB
_SPAWN_DELAY = 2.0  # How long a job waits before a further child is worth its start-up and memory.
_ONE_THREAD = dict.fromkeys(("OPENBLAS_NUM_THREADS", "OMP_NUM_THREADS", "MKL_NUM_THREADS"), "1")

_TIME_LIMIT = Cause("extraction_time", "It is past the limit on time per extraction (%(limit)s s).")
_CRASHED = Cause(
    "parser_crashed", "The parser crashed, or went past the limit on memory per extraction (%(limit)s MiB)."
)
_KILLED = Cause("killed", "The parser's process was killed.")
_NOT_STARTED = Cause("parser_not_started", "The parser's process could not start (%(error)s).")


class _Job(NamedTuple):
    arguments: tuple[Page, Lease, "Source", float]
    future: Future[Reading]
    submitted: float
    is_retry: bool = False


class Extractor:
    """Safe to share between threads. Children start when there is work for them."""

    def __init__(self, *, seconds: float = limits.SECONDS, memory: int = limits.MEMORY) -> None:
        self._waiting: deque[_Job] = deque()
        self._changed = threading.Condition()
        self._closed = False
        self._children = [_Child(seconds, memory) for _ in range(max(2, min(4, (os.cpu_count() or 1) - 1)))]
        self._threads = [threading.Thread(target=self._work, args=(child,), daemon=True) for child in self._children]
        for thread in self._threads:
            thread.start()

    def start(self, sources: Iterable["Source"] = ()) -> None:
        """Starts the first child ahead of the first job, so that it loads its parsers while the caller does.

        Where a source waits for nothing but the CPU, it loads the language model too, which would delay a page later.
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

    def _work(self, child: "_Child") -> None:
        while batch := self._take(child):
            try:
                child.send(batch)
                while batch and child.is_running:
                    reading = child.receive(batch[0])
                    if self._closed:
                        break
                    if reading.cause == LOCAL_FAULT and not batch[0].is_retry and not child.is_running:
                        batch[0] = batch[0]._replace(is_retry=True)
                    else:
                        _settle(batch.popleft().future, reading)
            except OSError as error:
                _settle(batch.popleft().future, Reading(Verdict.OBSTACLE, _not_started(str(error))))
            with self._changed:
                self._waiting.extendleft(reversed(batch))
        child.stop()

    def _take(self, child: "_Child") -> deque[_Job]:
        """The next batch, which is empty once the extractor is closed."""
        delay = 0 if child.is_running or child is self._children[0] else _SPAWN_DELAY
        batch: deque[_Job] = deque()
        with self._changed:
            while not self._closed:
                wait = self._waiting[0].submitted + delay - time.monotonic() if self._waiting else None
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
        self._has_started = False
        self._folder = programs.new_folder_name()

    @property
    def is_running(self) -> bool:
        return self._process is not None

    def start(self, *, eagerly: bool = False) -> None:
        with self._starting:
            if self._process is None or self._process.poll() is not None:
                self.stop()
                self._process, self._has_started = self._spawn(eagerly), False

    def send(self, batch: deque[_Job]) -> None:
        self.start()
        assert self._process is not None and self._process.stdin is not None
        with suppress(OSError):  # The child has died, which `receive` reports.
            self._process.stdin.write(pickle.dumps([job.arguments for job in batch]))
            self._process.stdin.flush()

    def receive(self, job: _Job) -> Reading:
        process, asked = self._process, time.monotonic()
        assert process is not None and process.stdout is not None
        try:
            if not self._has_started:
                pickle.load(process.stdout)
                self._has_started, asked = True, time.monotonic()
            reading: Reading = pickle.load(process.stdout)
        except (EOFError, pickle.UnpicklingError):
            with suppress(subprocess.TimeoutExpired):
                process.wait(5)
            exit_code = process.returncode or 0
            self.stop()
            return Reading(Verdict.OBSTACLE, self._why_ended(job, exit_code, time.monotonic() - asked))
        return reading

    def kill(self) -> None:
        if process := self._process:
            _kill_group(process)

    def stop(self) -> None:
        if process := self._process:
            self._process = None
            with suppress(OSError), process:
                _kill_group(process)
            programs.remove_folder(self._folder)

    def _spawn(self, eagerly: bool) -> subprocess.Popen[bytes]:
        return subprocess.Popen(
            [sys.executable, "-P", "-m", "search.extract.child", str(self._seconds), str(self._memory), str(eagerly)],
            bufsize=limits.MIB,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            env={
                **os.environ,
                **_ONE_THREAD,
                "PYTHONPATH": os.pathsep.join(sys.path),
                programs.FOLDER_VARIABLE: self._folder,
            },
            start_new_session=True,  # Ctrl-C must not reach it, even before it can ignore the signal.
        )

    def _why_ended(self, job: _Job, exit_code: int, waited: float) -> str:
        if limits.was_killed(exit_code):
            return LOCAL_FAULT(problem=_KILLED())
        if not self._has_started:
            return _not_started(f"exit code {exit_code}")
        page, _, source, _ = job.arguments
        if waited > 0.9 * (seconds := limits.seconds_for(page.body, source.ocr, self._seconds)):
            return _TIME_LIMIT(limit=seconds)
        return _CRASHED(limit=self._memory // limits.MIB)


def _not_started(error: str) -> str:
    return LOCAL_FAULT(problem=_NOT_STARTED(error=error))


def _kill_group(process: subprocess.Popen[bytes]) -> None:
    """A child and the programs that it runs, such as LibreOffice."""
    if sys.platform == "win32":
        process.kill()
    else:
        with suppress(OSError):
            os.killpg(process.pid, signal.SIGKILL)


def _settle(future: Future[Reading], reading: Reading) -> None:
    if future.set_running_or_notify_cancel():
        future.set_result(reading)
