"""The extraction process: batches of jobs come pickled on standard input, and each Reading goes back as it is made."""

import faulthandler
import os
import pickle
import signal
import sys
import threading
from contextlib import suppress
from queue import SimpleQueue
from typing import Any

from search.extract import language
from search.extract.limits import MIB
from search.extract.reading import read
from search.extract.text import field
from search.model import Reading, Verdict
from search.pace import tune_for_throughput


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
    while True:
        job = jobs.get()
        # This watchdog needs no interpreter lock, so it also ends a parser that hangs in C.
        faulthandler.dump_traceback_later(seconds, exit=True)
        reading = _attempt(job, memory)
        faulthandler.cancel_dump_traceback_later()
        results.write(pickle.dumps(reading))
        results.flush()


def _listen(jobs: SimpleQueue[Any]) -> None:
    """Standard input ends when the parent does, however it dies."""
    try:
        with os.fdopen(os.dup(0), "rb") as batches:
            while True:
                for job in pickle.load(batches):
                    jobs.put(job)
    finally:
        os._exit(0)


def _attempt(job: Any, memory: int) -> Reading:
    try:
        return read(*job)
    except MemoryError:
        return Reading(Verdict.OBSTACLE, f"It is past the limit on memory per extraction ({memory // MIB} MiB).")
    except Exception as error:
        return Reading(Verdict.OBSTACLE, f"The parser failed with {type(error).__name__}: {field(str(error))[:200]}")


def _limit_memory(memory: int) -> None:
    if sys.platform != "win32":
        import resource

        with suppress(ValueError, OSError):  # A lower limit is already in force.
            resource.setrlimit(resource.RLIMIT_DATA, (memory, memory))


if __name__ == "__main__":
    main(float(sys.argv[1]), int(sys.argv[2]), sys.argv[3] == "True")
