"""HTTP clients that ask with no pause. They share the cores with the server, so they do as little as they can."""

import asyncio
import re
import statistics
import time
from collections.abc import Iterator
from contextlib import closing
from typing import NamedTuple
from urllib.parse import urlsplit

_LENGTH = re.compile(rb"content-length: (\d+)", re.IGNORECASE)


class Load(NamedTuple):
    answers: int
    errors: int
    per_second: float
    p95: float  # Seconds.


def load(address: str, paths: Iterator[str], clients: int, seconds: float) -> Load:
    """Each client keeps one connection, and asks for the next of the paths."""
    server, answers = urlsplit(address), list[tuple[float, bool]]()

    async def client(until: float) -> None:
        reader, writer = await asyncio.open_connection(server.hostname, server.port)
        with closing(writer):
            while (begun := time.monotonic()) < until:
                writer.write(f"GET {next(paths)} HTTP/1.1\r\nHost: {server.netloc}\r\n\r\n".encode())
                head = await reader.readuntil(b"\r\n\r\n")
                await reader.readexactly(int(_LENGTH.findall(head)[0]))
                answers.append((time.monotonic() - begun, head.startswith(b"HTTP/1.1 200")))

    async def together(until: float) -> None:
        await asyncio.gather(*(client(until) for _ in range(clients)))

    begun = time.monotonic()
    asyncio.run(together(begun + seconds))
    times, successes = zip(*answers, strict=True)
    rate = len(times) / (time.monotonic() - begun)
    return Load(len(times), successes.count(False), rate, statistics.quantiles(times, n=20)[-1])
