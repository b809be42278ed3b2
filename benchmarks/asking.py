"""Answers each line of stdin as a query, and prints what that took. It runs on any release of Searchbot.

python -c "$(cat benchmarks/asking.py)" VERTICAL_FILE
"""

import re
import sys
import time
from pathlib import Path

import search


def main(path: str) -> None:
    """For each query: milliseconds on the clock and of CPU, and the MiB of memory that is not mapped files."""
    with search.open(path) as vertical:
        for query in sys.stdin:
            clock, cpu = time.perf_counter(), time.process_time()
            vertical.search(query.strip())
            clock, cpu = time.perf_counter() - clock, time.process_time() - cpu
            own = re.findall(r"RssAnon:\s+(\d+)", Path("/proc/self/status").read_text(encoding="ascii"))
            print(clock * 1000, cpu * 1000, int(own[0]) / 1024, flush=True)


if __name__ == "__main__":
    main(sys.argv[1])
