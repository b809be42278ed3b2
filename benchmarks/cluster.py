"""How a cluster's speed grows with its workers, and the most outcomes a second that its coordinator can apply.

Usage: python -m benchmarks.cluster [SECONDS] [OUTCOMES]. It needs redis-server.
"""

import asyncio
import contextlib
import importlib.util
import itertools
import random
import shutil
import socket
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Callable, Iterator
from dataclasses import replace
from pathlib import Path

import tomlkit
from aiohttp import web
from redis import Redis

import search
from benchmarks.processes import running
from benchmarks.sites import made_up
from search import vertical as verticals
from search.dedup.fingerprint import fingerprint
from search.document import Document
from search.errors import SearchbotError
from search.frontier.frontier import Frontier
from search.model import Lease, Link, Outcome, Page, Reading, Result, Verdict
from searchbot.cluster.jobs import JobQueue
from searchbot.cluster.messages import Done, Job, Report
from searchbot.cluster.outcomes import OutcomeStream
from searchbot.cluster.registry import Registry
from searchbot.cluster.status import cluster_status

HOSTS = 64
LATENCY = 1.0
CONCURRENCY = 4
WORDS = 600
LINKS = 50
IN_FLIGHT = 128


def words(seed: str, count: int) -> str:
    return " ".join(made_up(seed, count))


def html(title: str, text: str, links: list[str]) -> str:
    anchors = "".join(f'<a href="{link}">more</a>' for link in links)
    return f'<!doctype html><html lang="en"><title>{title}</title><p>{text}</p><nav>{anchors}</nav></html>'


def until(condition: Callable[[], object], what: str) -> None:
    deadline = time.monotonic() + 90
    while time.monotonic() < deadline:
        with contextlib.suppress(SearchbotError):
            if condition():
                return
        time.sleep(0.1)
    sys.exit(f"Gave up waiting for {what}.")


@contextlib.contextmanager
def cluster(**keys: object) -> Iterator[tuple[Path, str]]:
    """A vertical file with these keys, and the URL of a Redis server of its own."""
    with socket.create_server(("127.0.0.1", 0)) as listener:
        port = listener.getsockname()[1]
    command = ["redis-server", "--bind", "127.0.0.1", "--port", str(port), "--save", ""]
    with tempfile.TemporaryDirectory() as folder, subprocess.Popen(command, stdout=subprocess.DEVNULL) as server:
        path, url = Path(folder) / "bench.toml", f"redis://127.0.0.1:{port}"
        path.write_text(tomlkit.dumps({"delay": 0, **keys}), encoding="utf-8")
        try:
            until(lambda: cluster_status("bench", url), "Redis")
            yield path, url
        finally:
            server.terminate()


def slow_hosts() -> list[str]:
    """The start URLs of servers that each have a tree of pages, and take LATENCY to send one."""

    async def answer(request: web.Request) -> web.Response:
        number = int(request.match_info["number"] or 0)
        await asyncio.sleep(LATENCY)
        links = [f"/{child}" for child in range(10 * number + 1, 10 * number + 11)]
        page = html(words(f"{request.url} title", 6), words(str(request.url), 200), links)
        return web.Response(text=page, content_type="text/html")

    async def serve() -> None:
        application = web.Application()
        application.router.add_get(r"/{number:\d*}", answer)
        await (runner := web.AppRunner(application, access_log=None)).setup()
        for listener in listeners:
            await web.SockSite(runner, listener).start()
        await asyncio.Event().wait()

    listeners = [socket.create_server(("127.0.0.1", 0)) for _ in range(HOSTS)]
    threading.Thread(target=asyncio.run, args=(serve(),), daemon=True).start()
    return [f"http://127.0.0.1:{listener.getsockname()[1]}/" for listener in listeners]


def pages_a_second(starts: list[str], workers: int, seconds: float) -> float:
    """Documents stored a second, once the crawl has warmed up."""
    keys = {"sources": {"slow": {"start": starts}}, "scrapy": {"CONCURRENT_REQUESTS": CONCURRENCY}}
    with cluster(**keys) as (path, url), contextlib.ExitStack() as processes:
        for _ in range(workers):
            processes.enter_context(running("searchbot", "worker", path, "--redis", url))
        until(lambda: len(cluster_status("bench", url).workers) == workers, "the workers")
        processes.enter_context(running("searchbot", "crawl", path, "--redis", url))

        def stored() -> tuple[int, float]:
            with search.open(path) as vertical:
                return vertical.status().documents, time.monotonic()

        until(lambda: stored()[0] >= 8 * CONCURRENCY * workers, "the first pages")
        before, began = stored()
        time.sleep(seconds)
        after, ended = stored()
    return (after - before) / (ended - began)


class Web:
    """Outcomes made beforehand, so that the workers cost next to nothing."""

    def __init__(self, count: int) -> None:
        self.starts = [f"https://site{host}.example/" for host in range(HOSTS)]
        self._outcomes = {}
        for start in self.starts:
            urls = [
                start,
                *(f"{start}{words(f'{start}{n}', 3).replace(' ', '-')}-{n}" for n in range(1, count // HOSTS)),
            ]
            for number, url in enumerate(urls):
                links = [*urls[10 * number + 1 : 10 * number + 11], *random.Random(url).choices(urls, k=LINKS)][:LINKS]
                document = Document(url, words(url, WORDS), words(f"{url} title", 6), language="en")
                self._outcomes[url] = Outcome(
                    Lease(0, 0, url, "web"),
                    Result.PAGE,
                    0.0,
                    200,
                    page=Page(url, html(document.title, document.text, links).encode().ljust(40_000)),
                    reading=Reading(Verdict.DOCUMENT, document=document),
                    links=[Link(link, "more") for link in links],
                    fingerprint=fingerprint(document),
                )

    def outcome(self, lease: Lease) -> Outcome:
        made = self._outcomes.get(lease.url) or Outcome(lease, Result.GONE, 0.0, 404)
        return replace(made, lease=lease, fetched=time.time())


def applied_directly(pages: Web) -> float:
    """The baseline: outcomes a second into the store, with no Redis, JSON or indexer."""
    with tempfile.TemporaryDirectory() as folder:
        text = tomlkit.dumps({"sources": {"web": {"start": pages.starts}}})
        with contextlib.closing(Frontier(verticals.parse(text, Path(folder) / "bench.toml"))) as frontier:
            frontier.begin(time.time())
            count, began = 0, time.monotonic()
            while leases := frontier.lease(IN_FLIGHT, lambda *_: 5, time.time()):
                frontier.apply([pages.outcome(lease) for lease in leases], time.time())
                count += len(leases)
            return count / (time.monotonic() - began)


def instant_worker(registry: Registry, name: str, pages: Web, committed: list[float]) -> None:
    """Answers each job at once. It notes when each outcome is committed."""
    queue, stream = JobQueue(registry, name), OutcomeStream(registry)
    for beat in itertools.count():
        if (state := registry.run_state()).completed is not None:
            return
        registry.report(
            Report(id=name, name=name, beat=beat, run=state.run.decode(), sources=["web"], capacity=IN_FLIGHT)
        )
        batch = [Done(outcome=pages.outcome(job.lease)).encode() for job in queue.take() if isinstance(job, Job)]
        while batch and not stream.deliver(f"{name}:{beat}", batch):
            time.sleep(0.01)
        committed += [time.monotonic()] * len(batch)
        time.sleep(0 if batch else 0.02)


def applied_by_coordinator(pages: Web, engine: str) -> tuple[float, float]:
    """Outcomes a second until the last is stored, and until the last is searchable."""
    committed: list[float] = []
    with cluster(engine=engine, sources={"web": {"start": pages.starts}}) as (path, url):
        registry = Registry(Redis.from_url(url, protocol=2), "bench")
        running = [
            threading.Thread(target=instant_worker, args=(registry, name, pages, committed), daemon=True)
            for name in "ab"
        ]
        with running("searchbot", "crawl", path, "--redis", url) as coordinator:
            for worker in running:
                worker.start()
            if coordinator.wait(timeout=600):
                sys.exit("The coordinator failed.")
        searchable, began = time.monotonic(), min(committed)
        for worker in running:
            worker.join()
    count = sum(moment > began for moment in committed)
    return count / (max(committed) - began), count / (searchable - began)


def main(seconds: str = "20", outcomes: str = "3200") -> None:
    if not shutil.which("redis-server"):
        sys.exit("This benchmark needs redis-server. On Debian: apt install redis-server")
    starts = slow_hosts()
    print(f"{HOSTS} hosts that take {LATENCY} s a page, and CONCURRENT_REQUESTS = {CONCURRENCY} on each worker")
    one = pages_a_second(starts, 1, float(seconds))
    print(f"  1 worker: {one:.1f} pages/s", flush=True)
    four = pages_a_second(starts, 4, float(seconds))
    print(f"  4 workers: {four:.1f} pages/s, {four / one:.2f} times one", flush=True)

    pages = Web(int(outcomes))
    print(f"{int(outcomes):,} new pages of 40 kB, {WORDS} words and {LINKS} links, from workers that take no time")
    baseline = applied_directly(pages)
    print(f"  the store alone: {baseline:,.0f} outcomes/s", flush=True)
    for engine in filter(importlib.util.find_spec, ("whoosh", "tantivy")):
        stored, searchable = applied_by_coordinator(pages, engine)
        print(
            f"  coordinator, {engine}: {stored:,.0f} outcomes/s ({stored / baseline:.2f} of the store alone); "
            f"{searchable:,.0f}/s until all are searchable",
            flush=True,
        )


if __name__ == "__main__":
    main(*sys.argv[1:])
