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
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import httpx

from benchmarks.processes import running, searchbot
from benchmarks.sites import manual, served

CLIENTS = 20
WORDS = ["index", "vacuum", "table", "function", "trigger", "transaction", "backup", "cursor", "lock", "query"]


def address_of(process: subprocess.Popen[str]) -> str:
    found = re.search(r"http://[\d.:]+/", process.stdout.readline()) if process.stdout else None
    return found[0] if found else sys.exit("searchbot serve did not start.")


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
    with tempfile.TemporaryDirectory() as home, served(manual("postgresql-doc-15")) as site:
        os.environ["SEARCHBOT_HOME"] = home
        file = Path(home, "manual.toml")
        settings = f'engine = "{engine}"\n[sources.manual]\nstart = "{site}"\n'
        file.write_text(settings + "delay = 0\nmax_pages = 300", encoding="utf-8")
        searchbot("crawl", file)
        # The delay stretches the rest of the manual over the whole measurement.
        file.write_text(settings + f"delay = {float(seconds) / 600}", encoding="utf-8")
        with running("searchbot", "serve", file, "--port", 0) as server:
            address = address_of(server)
            errors = measure(address, float(seconds) / 4, "No crawl")
            with running("searchbot", "crawl", file) as crawl:
                errors += measure(address, float(seconds), "During a crawl")
                if crawl.poll() is not None:
                    sys.exit(f"The crawl ended before the clients did, with exit code {crawl.returncode}.")
    sys.exit(bool(errors))


if __name__ == "__main__":
    main(*sys.argv[1:])
