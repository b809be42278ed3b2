"""Settings of the interpreter for the processes that Searchbot runs itself. The Python API leaves them alone."""

import gc
import sys


def tune_for_throughput() -> None:
    gc.freeze()  # What is loaded by now stays, and need not be searched again, nor at the exit.
    # A page makes thousands of objects that die with it, and by default every 700 start a search for cycles.
    gc.set_threshold(20_000)
    # Each SQL statement gives up the interpreter lock, and by default waits 5 ms for a busy thread to hand it back.
    sys.setswitchinterval(0.0005)
