"""What leasing a batch of URLs costs as the URL table grows. Nothing is fetched.

python -m benchmarks.leasing [100000 1000000]
"""

import os
import random
import statistics
import sys
import tempfile
import time
from pathlib import Path

from search.frontier.frontier import Frontier
from search.model import Role
from search.store.database import Database
from search.store.urls import Origin, Tier, UrlRow, UrlTable
from search.vertical import Vertical, load

HOSTS = 10_000
BATCH = 256
BATCHES = 150


def fill(vertical: Vertical, rows: int, now: float) -> None:
    """Waiting URLs, with the hosts mixed as links bring them in."""
    priority = random.Random(1).random
    with Database(vertical.data, create=True) as db, db.transaction():
        table = UrlTable(db)
        for number in range(rows):
            row = UrlRow.new(f"https://h{number % HOSTS}.example/{number}", now, Origin.LINK, "web", Role.PAGE)
            row.queue(now, Tier.NEW, priority())
            table.save(row)
            table.forget()


def measure(rows: int) -> float:
    """Mean milliseconds a batch, so that the occasional survey of all hosts is included."""
    with tempfile.TemporaryDirectory() as home:
        os.environ["SEARCHBOT_HOME"] = home
        file = Path(home, "web.toml")
        file.write_text('[sources.web]\nstart = "https://h0.example/"\ninclude = "*"', encoding="utf-8")
        vertical, times = load(file), []
        frontier = Frontier(vertical)
        frontier.begin(time.time())
        fill(vertical, rows, time.time())
        for _ in range(BATCHES):
            begun = time.perf_counter()
            leases = frontier.lease(BATCH, lambda _source, _host: 2, time.time())
            times.append((time.perf_counter() - begun) * 1000)
            if len(leases) != BATCH:
                sys.exit(f"A batch had {len(leases)} URLs and not {BATCH}.")
        frontier.close()
    mean = statistics.mean(times)
    print(f"{rows:>9,} rows over {HOSTS:,} hosts: {mean:.1f} ms a batch of {BATCH}, {max(times):.0f} at worst")
    return mean


def main(*sizes: str) -> None:
    costs = [measure(int(rows)) for rows in sizes or (100_000, 1_000_000)]
    print(f"{costs[-1] / costs[0]:.2f} times the cost (target 2 or less)")


if __name__ == "__main__":
    main(*sys.argv[1:])
