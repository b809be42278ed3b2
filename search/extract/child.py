"""The extraction process: batches of jobs come pickled on standard input, and each Reading goes back as it is made."""

import errno
import faulthandler
import os
import pickle
import signal
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from queue import SimpleQueue
from typing import Any

from search.causes import LOCAL_FAULT, Cause
from search.extract import language, limits
from search.extract.files import programs
from search.extract.reading import read
from search.extract.text import field
from search.model import Reading, Verdict
from search.pace import tune_for_throughput

_MEMORY_LIMIT = Cause("extraction_memory", "It is past the limit on memory per extraction (%(limit)s MiB).")
_FAILED = Cause("parser_failed", "The parser failed with %(error)s")


def main(seconds: float, memory: int, eagerly: bool) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    results = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # Whatever a parser prints must not mix with the results.
    jobs: SimpleQueue[Any] = SimpleQueue()
    threading.Thread(target=_listen, args=(jobs,), daemon=True).start()
    _limit_memory(memory)
    if eagerly:
        with suppress(OSError):  # It needs a temporary file. A page that cannot do without it will say so.
            language.load_model()
    tune_for_throughput()
    reading: Reading | None = None  # The first answer only says that this process has started.
    while True:
        results.write(pickle.dumps(reading))
        results.flush()
        job = jobs.get()
        with _time_limit(limits.seconds_for(job[0].body, job[2].ocr, seconds)):
            reading = _attempt(job, memory)


@contextmanager
def _time_limit(seconds: float) -> Iterator[None]:
    """Ends this process. Neither way needs the interpreter lock, so both also end a parser that hangs in C."""
    if sys.platform == "win32":
        faulthandler.dump_traceback_later(seconds, exit=True)  # It starts a thread each time.
        yield
        faulthandler.cancel_dump_traceback_later()
    else:
        signal.signal(signal.SIGALRM, signal.SIG_DFL)
        signal.setitimer(signal.ITIMER_REAL, seconds)
        yield
        signal.setitimer(signal.ITIMER_REAL, 0)


def _listen(jobs: SimpleQueue[Any]) -> None:
    """Standard input ends when the parent does, however it dies."""
    try:
        with os.fdopen(os.dup(0), "rb") as batches:
            while True:
                for job in pickle.load(batches):
                    jobs.put(job)
    finally:
        if folder := os.environ.get(programs.FOLDER_VARIABLE):
            programs.remove_folder(folder)
        if sys.platform != "win32" and os.getpgrp() == os.getpid():
            os.killpg(os.getpid(), signal.SIGKILL)  # With any program that it runs.
        os._exit(0)


def _attempt(job: Any, memory: int) -> Reading:
    try:
        return read(*job)
    except MemoryError:
        return Reading(Verdict.OBSTACLE, _MEMORY_LIMIT(limit=memory // limits.MIB))
    except limits.LocalFaultError as error:
        return Reading(Verdict.OBSTACLE, LOCAL_FAULT(problem=error.reason))
    except Exception as error:
        if isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
            return Reading(Verdict.OBSTACLE, LOCAL_FAULT(problem=programs.DISK_FULL()))
        problem = f"{type(error).__name__}: {field(str(error))[:200]}"
        return Reading(
            Verdict.OBSTACLE, LOCAL_FAULT(problem=problem) if limits.is_local(error) else _FAILED(error=problem)
        )


def _limit_memory(memory: int) -> None:
    if sys.platform != "win32":
        import resource

        with suppress(ValueError, OSError):  # A lower limit is already in force.
            resource.setrlimit(resource.RLIMIT_DATA, (memory, memory))


if __name__ == "__main__":
    main(float(sys.argv[1]), int(sys.argv[2]), sys.argv[3] == "True")
