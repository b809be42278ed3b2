"""Pages a second from many slow hosts under the default politeness, next to what the delays or the CPU allow.

python -m benchmarks.slow_hosts [HOSTS] [--against SEARCHBOT]

With --against, the `searchbot` command of another release is measured too.
Each host has an address of its own in 127.0.0.0/8, which takes Linux.
"""

import argparse
import asyncio
import os
import re
import subprocess
import sys
import tempfile
import time
from contextlib import AsyncExitStack, closing, suppress
from pathlib import Path

from benchmarks.sites import generated_page

LATENCIES = (0.5, 2.0)
DEFAULT_DELAY = 1.0
WARM_UP, WINDOW = 10, 15


class Hosts:
    """Endless sites that answer after `latency` seconds, and count the pages that they have sent."""

    def __init__(self, latency: float) -> None:
        self.latency, self.pages = latency, 0

    async def converse(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        with suppress(asyncio.IncompleteReadError, ConnectionError, asyncio.CancelledError), closing(writer):
            while request := await reader.readuntil(b"\r\n\r\n"):
                await asyncio.sleep(self.latency)
                status, body = "404 Not Found", b""
                if path := re.match(rb"GET /(\d*) ", request):
                    page = int(path[1] or 0)
                    links = [f"/{5 * page + branch}" for branch in range(1, 6)]
                    status, body = "200 OK", generated_page((writer.get_extra_info("sockname"), page), links).encode()
                    self.pages += 1
                head = f"HTTP/1.1 {status}\r\nContent-Type: text/html\r\nContent-Length: {len(body)}\r\n\r\n"
                writer.write(head.encode() + body)


async def pages_a_second(command: list[str], count: int, latency: float, keys: str = "") -> float:
    hosts, starts = Hosts(latency), []
    async with AsyncExitStack() as stack:
        for number in range(count):
            server = await asyncio.start_server(hosts.converse, f"127.1.{number // 250}.{number % 250 + 1}", 0)
            stack.callback(server.close)
            starts.append("http://{}:{}/".format(*server.sockets[0].getsockname()))
        home = os.environ["SEARCHBOT_HOME"] = stack.enter_context(tempfile.TemporaryDirectory())
        file = Path(home, "hosts.toml")
        file.write_text(f"{keys}\n[sources.hosts]\nstart = {starts}", encoding="utf-8")
        crawl = await asyncio.create_subprocess_exec(*command, "crawl", file, cwd=home, stderr=subprocess.DEVNULL)
        stack.push_async_callback(crawl.wait)
        stack.callback(crawl.terminate)
        await asyncio.sleep(WARM_UP)
        before, begun = hosts.pages, time.perf_counter()
        await asyncio.sleep(WINDOW)
        return (hosts.pages - before) / (time.perf_counter() - begun)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("hosts", nargs="?", type=int, default=300)
    parser.add_argument("--against", type=os.path.abspath, metavar="SEARCHBOT")
    options = parser.parse_args()

    def measured(latency: float, keys: str = "") -> tuple[float, str]:
        rate = asyncio.run(pages_a_second([sys.executable, "-m", "searchbot"], options.hosts, latency, keys))
        if not options.against:
            return rate, ""
        other = asyncio.run(pages_a_second([options.against], options.hosts, latency, keys))
        return rate, f"; {rate / other:.2f} times the other release's {other:.0f}"

    by_cpu, compared = measured(0, "delay = 0")
    print(f"{options.hosts} hosts that answer at once, with delay = 0: {by_cpu:.0f} pages/s{compared}", flush=True)
    for latency in LATENCIES:
        by_delays = options.hosts / max(DEFAULT_DELAY, latency)
        rate, compared = measured(latency)
        print(
            f"Answers take {latency} s, so the delays allow {by_delays:.0f}: {rate:.0f} pages/s,"
            f" {rate / min(by_cpu, by_delays):.0%} of what they and the CPU allow{compared}",
            flush=True,
        )


if __name__ == "__main__":
    main()
