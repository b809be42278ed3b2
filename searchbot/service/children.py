"""Child processes that are started again when they die, and that never outlive their parent."""

import contextlib
import multiprocessing
import os
import sys
import threading
import time
from collections.abc import Callable, Iterator, Mapping
from multiprocessing.process import BaseProcess

from search.errors import SearchbotError
from search.pace import tune_for_start
from searchbot.console import log_to_stderr, note

_FIRST_PAUSE = 1.0
_LONGEST_PAUSE = 60.0
_STOP_SECONDS = 60


@contextlib.contextmanager
def supervised(parts: Mapping[str, Callable[[], None]]) -> Iterator[None]:
    """Keeps each function running in a process for as long as the `with` block lasts, then sends it SIGTERM."""
    children = [_SupervisedProcess(label, work) for label, work in parts.items()]
    try:
        yield
    finally:
        with contextlib.ExitStack() as stack:
            for child in children:
                stack.callback(child.kill)
                child.stop()
            for child in children:
                child.wait()


class _SupervisedProcess:
    def __init__(self, label: str, work: Callable[[], None]) -> None:
        self._label, self._work = label, work
        self._lock = threading.Lock()
        self._stopping = threading.Event()
        self._process: BaseProcess | None = None
        self._thread = threading.Thread(target=self._keep_running, daemon=True)
        self._thread.start()

    def stop(self) -> None:
        with self._lock:
            self._stopping.set()
            if self._process:
                self._process.terminate()

    def wait(self) -> None:
        self._thread.join(_STOP_SECONDS)

    def kill(self) -> None:
        if self._process:
            self._process.kill()

    def _keep_running(self) -> None:
        pause = _FIRST_PAUSE
        while process := self._start():
            began = time.monotonic()
            process.join()
            pause = _FIRST_PAUSE if time.monotonic() - began > _LONGEST_PAUSE else pause
            if not self._stopping.is_set():
                note(f"{self._label} ended with exit code {process.exitcode}. It starts again in {pause:g} s.")
            self._stopping.wait(pause)
            pause = min(2 * pause, _LONGEST_PAUSE)

    def _start(self) -> BaseProcess | None:
        with self._lock:
            if self._stopping.is_set():
                return None
            self._process = multiprocessing.get_context("spawn").Process(target=_run, args=(self._work,))
            self._process.start()
            note(f"{self._label} runs as process {self._process.pid}.")
            return self._process


def end_with_parent(clean_up: Callable[[], None] = lambda: None) -> None:
    """Even a parent that was killed leaves no child behind that holds its port or its locks."""

    def wait(parent: BaseProcess) -> None:
        parent.join()
        clean_up()
        os._exit(1)

    if parent := multiprocessing.parent_process():
        threading.Thread(target=wait, args=(parent,), daemon=True).start()


def _run(work: Callable[[], None]) -> None:
    if sys.platform != "win32":
        os.setsid()  # Ctrl-C then reaches only the parent, which passes it on.
    tune_for_start()
    end_with_parent()
    log_to_stderr()
    try:
        work()
    except SearchbotError as error:
        note(str(error))
        sys.exit(error.exit_code)
