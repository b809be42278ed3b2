"""A real redis-server on loopback, and a site that can hold a crawl still at a chosen point."""

import socket
import subprocess
import threading
import time
from contextlib import contextmanager

import redis

from tests.site import Reply, article, redirect, status

PAGES = 60


def until(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "it did not happen in time"
        time.sleep(0.05)
    return value


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def ended(process, code=0, seconds=60):
    """Waits for the process, and gives what it wrote."""
    stdout, stderr = process.communicate(timeout=seconds)
    assert process.returncode == code, stderr
    assert "Traceback" not in stderr, stderr
    return stdout + stderr


def hears(process, words):
    """It reads no further than that line, and leaves the rest to `ended`."""
    for line in map(bytes.decode, process.stderr.buffer.raw):
        if words in line:
            return line
    raise AssertionError(f'it ended without saying "{words}"')


class RedisServer:
    """It saves nothing unless told to, so `stop` and `start` bring it back empty."""

    def __init__(self, folder, *options, password=None):
        self.port = free_port()
        self.url = f"redis://127.0.0.1:{self.port}"
        self.client = redis.Redis("127.0.0.1", self.port, password=password, protocol=2, retry=None)
        self._command = ["redis-server", "--bind", "127.0.0.1", "--port", self.port, "--save", "", "--dir", folder]
        self._command += [*options, *(["--requirepass", password] if password else [])]
        self.start()

    def start(self):
        self.process = subprocess.Popen(list(map(str, self._command)), stdout=subprocess.DEVNULL)
        until(self._answers)

    def stop(self):
        self.client.close()
        self.process.kill()
        self.process.wait()

    def _answers(self):
        try:
            return self.client.ping()
        except redis.ConnectionError:
            return False


class Library:
    """Fills a site with a tree of pages. After `hold`, its requests get no answer until `go`."""

    def __init__(self, site, wait=0.0):
        self.held, self._is_open = [], threading.Event()
        self._is_open.set()
        self._site, self._is_held, self._going = site, lambda seen: False, threading.Event()
        site["/"] = article("Front", links=["/moved", "/gone", "/secret", *(f"/{n}" for n in range(10))])
        site["/robots.txt"] = self._robots
        site["/moved"], site["/gone"], site["/secret"] = redirect("/arrived"), status(410), article("Secret")
        site["/arrived"] = Reply(
            article("Grüße aus Köln").replace("utf-8", "latin-1").encode("latin-1"), type="text/html"
        )
        for number in range(PAGES):
            links = [f"/{child}" for child in range(10 + 5 * number, min(15 + 5 * number, PAGES))]
            site[f"/{number}"] = self._holding(Reply(article(f"Page {number}", links=links), wait=wait))

    def hold(self, after=0, *, only=None):
        """From the request after that many on, or `only` those that a function picks."""
        self.held, self._going = [], threading.Event()
        self._is_held = only or (lambda seen: len(self._site.paths) > after)

    def go(self):
        self._going.set()

    @contextmanager
    def closed(self):
        """Meanwhile robots.txt gets no answer, so that no worker is done before another has joined."""
        self._is_open.clear()
        try:
            yield
        finally:
            self._is_open.set()

    def _robots(self, _):
        self._is_open.wait(50)
        return Reply("User-agent: *\nDisallow: /secret", type="text/plain")

    def _holding(self, reply):
        def answer(seen):
            if self._is_held(seen) and not self._going.is_set():
                self.held.append(seen)
                self._going.wait(50)
            return reply

        return answer
