"""Twenty clients on `searchbot serve` while a crawl fills the same vertical from the PostgreSQL manual.

python -m benchmarks.serving [SECONDS [ENGINE]]
"""

import os
import random
import re
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path

import httpx

MANUAL = Path("/usr/share/doc/postgresql-doc-15/html")
CLIENTS = 20
WORDS = [
    "index",
    "vacuum",
    "table",
    "function",
    "replication",
    "trigger",
    "transaction",
    "backup",
    "cursor",
    "privilege",
    "lock",
    "query",
]


@contextmanager
def running(*arguments: object) -> Iterator[subprocess.Popen[str]]:
    command = [sys.executable, "-u", "-m", *map(str, arguments)]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, encoding="utf-8") as process:
        try:
            yield process
        finally:
            process.terminate()


def address_of(process: subprocess.Popen[str]) -> str:
    found = re.search(r"http://[\d.:]+/", process.stdout.readline()) if process.stdout else None
    return found[0] if found else sys.exit(f"{process.args} did not start.")


def client(address: str, seed: int, until: float) -> list[tuple[float, bool]]:
    """The time and success of each request: results pages, API searches and completions, with no pause between."""
    rng, answers = random.Random(seed), []
    with httpx.Client(base_url=address, timeout=60, trust_env=False, verify=False) as http:
        while (begun := time.monotonic()) < until:
            a, b = rng.sample(WORDS, 2)
            query = rng.choice([a, f"{a} {b}", f"{a} OR {b}", f'"create {a}"'])
            route, query = rng.choice([("search", query), ("api/search", query), ("api/complete", a[:3])])
            try:
                is_ok = http.get(route, params={"q": query}).status_code == 200
            except httpx.HTTPError:
                is_ok = False
            answers.append((time.monotonic() - begun, is_ok))
    return answers


def measure(address: str, seconds: float, label: str) -> int:
    def documents() -> int:
        return int(httpx.get(address + "health", trust_env=False, timeout=60).json()["documents"])

    before, begun = documents(), time.monotonic()
    with ThreadPoolExecutor(CLIENTS) as pool:
        runs = pool.map(lambda seed: client(address, seed, begun + seconds), range(CLIENTS))
        times, successes = zip(*(answer for run in runs for answer in run), strict=True)
    rate, p95 = len(times) / (time.monotonic() - begun), statistics.quantiles(times, n=20)[-1]
    errors = successes.count(False)
    print(
        f"{label}: {rate:.0f} requests/s, p95 {p95 * 1000:.0f} ms, {errors} errors in {len(times):,} requests", end=""
    )
    print(f" ({before:,} to {documents():,} documents)")
    return errors


def main(seconds: str = "60", engine: str = "whoosh") -> None:
    if not MANUAL.is_dir():
        sys.exit("This benchmark needs Debian's postgresql-doc-15.")
    with tempfile.TemporaryDirectory() as home, running("http.server", "-b", "127.0.0.1", "-d", MANUAL, 0) as site:
        os.environ["SEARCHBOT_HOME"] = home
        file = Path(home, "manual.toml")
        settings = f'engine = "{engine}"\n[sources.manual]\nstart = "{address_of(site)}"\n'
        file.write_text(settings + "delay = 0\nmax_pages = 300", encoding="utf-8")
        subprocess.run([sys.executable, "-m", "searchbot", "crawl", file], check=True, capture_output=True)
        # The delay stretches the rest of the manual over the whole measurement.
        file.write_text(settings + f"delay = {float(seconds) / 800}", encoding="utf-8")
        with running("searchbot", "serve", file, "--port", 0) as server:
            address = address_of(server)
            errors = measure(address, float(seconds) / 4, "No crawl")
            with running("searchbot", "crawl", file):
                errors += measure(address, float(seconds), "During a crawl")
    sys.exit(bool(errors))


if __name__ == "__main__":
    main(*sys.argv[1:])
