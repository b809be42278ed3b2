"""Sixteen clients on `searchbot serve` with default settings, on the PostgreSQL manual, with no query repeated.

python -m benchmarks.serving [--against SEARCHBOT] [--meilisearch PROGRAM] [--seconds 4] [--rounds 3]

The servers take turns, and each gives the ten best hits with snippets. Last, ours answers while a crawl runs.
"""

import argparse
import os
import random
import re
import socket
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import NamedTuple
from urllib.parse import quote_plus

import httpx

import search
from benchmarks.clients import Load, load
from benchmarks.sites import manual, served

CLIENTS = 16
OURS = (sys.executable, "-m", "searchbot")
MEILISEARCH = "/indexes/manual/search?limit=10&attributesToRetrieve=url,title&attributesToCrop=text:40"
MEILISEARCH += "&attributesToHighlight=text&matchingStrategy=all&q="


class Contender(NamedTuple):
    label: str
    address: str
    path: str  # The query is added to it.
    pid: int


def queries(texts: Sequence[str], seed: int) -> Iterator[str]:
    """One to three words that stand together on some page. None comes twice."""
    rng, seen = random.Random(seed), set()
    pages = [words for text in texts if len(words := re.findall(r"\b[a-z][a-z_]{2,}\b", text.lower())) > 3]
    while True:
        words = rng.choice(pages)
        start = rng.randrange(len(words) - 3)
        if (query := " ".join(words[start : start + rng.choice((1, 2, 2, 3))])) not in seen:
            seen.add(query)
            yield query


def cpu_seconds(pid: int) -> float:
    """Of a process and its children, on Linux."""
    ticks = 0
    for file in Path("/proc").glob("[0-9]*/stat"):
        with suppress(OSError):
            fields = file.read_bytes().rpartition(b")")[2].split()
            ticks += int(fields[11]) + int(fields[12]) if pid in (int(file.parent.name), int(fields[1])) else 0
    return ticks / os.sysconf("SC_CLK_TCK")


@contextmanager
def started(*command: object, port_option: str, prefix: str = "") -> Iterator[tuple[str, int]]:
    """A server's address and process id, once its /health answers."""
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    arguments = [*map(str, command), port_option, f"{prefix}{port}"]
    with subprocess.Popen(arguments, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process:
        try:
            for _ in range(600):
                with suppress(httpx.ConnectError):
                    httpx.get(f"http://127.0.0.1:{port}/health", trust_env=False, timeout=60)
                    break
                time.sleep(0.1)
            yield f"http://127.0.0.1:{port}", process.pid
        finally:
            process.terminate()


def crawled(command: Sequence[str], file: Path, site: str, engine: str) -> Path:
    file.write_text(f'engine = "{engine}"\n[sources.manual]\nstart = "{site}"\ndelay = 0', encoding="utf-8")
    subprocess.run([*command, "crawl", file], check=True, capture_output=True)
    return file


def fill_meilisearch(address: str, records: Sequence[search.Record]) -> None:
    documents = [{"id": each.id, "url": each.url, "title": each.title, "text": each.text} for each in records]
    with httpx.Client(base_url=address, trust_env=False, timeout=60) as http:
        task = http.post("/indexes/manual/documents", json=documents).json()["taskUid"]
        while (status := http.get(f"/tasks/{task}").json()["status"]) in ("enqueued", "processing"):
            time.sleep(0.2)
    if status != "succeeded":
        sys.exit(f"Meilisearch did not take the documents: {status}")


def compare(contenders: Sequence[Contender], texts: Sequence[str], seconds: float, rounds: int) -> int:
    """Prints the medians of the rounds, after one that warms the servers up. Returns the number of errors."""
    asked = {each.pid: queries(texts, seed=1) for each in contenders}
    runs: dict[Contender, list[tuple[Load, float]]] = {each: [] for each in contenders}
    for _ in range(1 + rounds):
        for each in contenders:
            before = cpu_seconds(each.pid)
            done = load(each.address, (each.path + quote_plus(query) for query in asked[each.pid]), CLIENTS, seconds)
            runs[each].append((done, (cpu_seconds(each.pid) - before) / done.answers))
    for each, (_, *measured) in runs.items():
        figures = ((done.per_second, done.p95 * 1000, cpu * 1000) for done, cpu in measured)
        rate, p95, cpu = map(statistics.median, zip(*figures, strict=True))
        print(f"{each.label:32} {rate:5.0f} searches/s, p95 {p95:4.0f} ms, {cpu:4.1f} ms of CPU each", flush=True)
    return sum(done.errors for each in runs.values() for done, _ in each)


def during_a_crawl(ours: Contender, file: Path, texts: Sequence[str], seconds: float) -> int:
    """The manual is crawled again from a second address, with one more word on each page, so every page is new."""

    def documents() -> int:
        return int(httpx.get(f"{ours.address}/health", trust_env=False, timeout=60).json()["documents"])

    with tempfile.TemporaryDirectory() as copy, served(Path(copy)) as site:
        for page in manual("postgresql-doc-15").glob("*.html"):
            Path(copy, page.name).write_bytes(page.read_bytes().replace(b"</p>", b" again</p>"))
        with file.open("a", encoding="utf-8") as settings:
            settings.write(f'\n[sources.copy]\nstart = "{site}"\ndelay = 0\ntrust = ["*"]')
        with subprocess.Popen([*OURS, "crawl", file], stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as crawl:
            while (before := documents()) == len(texts) and crawl.poll() is None:
                time.sleep(0.2)
            done = load(ours.address, (ours.path + quote_plus(each) for each in queries(texts, 2)), CLIENTS, seconds)
            added = documents() - before
            crawl.terminate()
    print(f"While a crawl adds {added} pages: {done.per_second:.0f} searches/s, p95 {done.p95 * 1000:.0f} ms")
    return done.errors if added else sys.exit("The crawl added nothing while the clients asked.")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--against", metavar="SEARCHBOT", help="the searchbot command of another release")
    parser.add_argument("--meilisearch", metavar="PROGRAM", help="as conda-forge has it")
    parser.add_argument("--engine", default="whoosh")
    parser.add_argument("--seconds", type=float, default=4, help="of each server's turn")
    parser.add_argument("--rounds", type=int, default=3)
    options = parser.parse_args()
    with ExitStack() as stack:
        home = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        os.environ["SEARCHBOT_HOME"] = str(home)
        site, contenders = stack.enter_context(served(manual("postgresql-doc-15"))), []
        for name, command in {"ours": OURS, **({"other": [options.against]} if options.against else {})}.items():
            file = crawled(command, home / f"{name}.toml", site, options.engine)
            address, pid = stack.enter_context(started(*command, "serve", file, port_option="--port"))
            contenders += [
                Contender(f"{name}, {path}", address, f"{path}?q=", pid) for path in ("/api/search", "/search")
            ]
        with search.OpenVertical(home / "ours.toml") as vertical:
            records = list(vertical.matches("*"))
        if options.meilisearch:
            folders = ("--db-path", home / "meilisearch", "--dump-dir", home / "dumps")
            program = (options.meilisearch, "--no-analytics", "--log-level", "ERROR", *folders)
            address, pid = stack.enter_context(started(*program, port_option="--http-addr", prefix="127.0.0.1:"))
            fill_meilisearch(address, records)
            contenders.append(Contender("Meilisearch", address, MEILISEARCH, pid))
        texts = [record.text for record in records]
        errors = compare(contenders, texts, options.seconds, options.rounds)
        errors += during_a_crawl(contenders[0], home / "ours.toml", texts, 4 * options.seconds)
    print(f"{errors} errors")
    sys.exit(bool(errors))


if __name__ == "__main__":
    main()
