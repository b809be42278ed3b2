"""Settings of the interpreter for the processes that Searchbot runs itself. The Python API leaves them alone."""

import atexit
import gc
import os
import sys


def tune_for_start() -> None:
    """Call it before the heavy imports, which make many objects and no garbage."""
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # NumPy would start threads that spin and are never used.
    gc.set_threshold(200_000)
    atexit.register(gc.freeze)  # Nor is there any point in looking for garbage at the exit.


def tune_for_throughput() -> None:
    """Call it after the imports, in a process that runs for long."""
    gc.freeze()
    # A page makes thousands of objects that die with it, and by default every 700 start a search for cycles.
    gc.set_threshold(20_000)
    # Each SQL statement gives up the interpreter lock, and by default waits 5 ms for a busy thread to hand it back.
    sys.setswitchinterval(0.0005)
