"""A real HTTP server on loopback whose pages a test sets, and pages to put on it."""

import html
import random
import selectors
import socket
import threading
import time
from dataclasses import dataclass, field
from email.message import Message
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


@dataclass
class Reply:
    body: bytes | str = b""
    status: int = 200
    headers: dict = field(default_factory=dict)
    type: str = "text/html; charset=utf-8"
    wait: float = 0.0


@dataclass
class Seen:
    path: str
    headers: Message
    time: float


class Site:
    """`site["/a"] = ...` takes HTML, a Reply, or a function from the Seen request to either.

    `site.fallback` answers for every other path. A Reply with an ETag answers a matching request with 304.
    """

    def __init__(self, address="127.0.0.1", tls=None):
        self.pages = {}
        self.fallback = status(404)
        self.seen = []
        self.connections = []
        self._scheme = "https" if tls else "http"
        self._server = _Server((address, 0), _Handler)
        self._server.site = self
        if tls:
            self._server.socket = tls.wrap_socket(self._server.socket, server_side=True)
        self.address, self.port = self._server.server_address
        self._closing, self._close = socket.socketpair()
        self._thread = threading.Thread(target=self._serve, daemon=True)
        self._thread.start()

    def __setitem__(self, path, reply):
        self.pages[path] = reply

    def __delitem__(self, path):
        del self.pages[path]

    def url(self, path="/"):
        return f"{self._scheme}://{self.address}:{self.port}{path}"

    @property
    def page_requests(self):
        """The requests seen, without robots.txt and the made-up URL that tests for a "not found" page."""
        return [seen for seen in self.seen if seen.path != "/robots.txt" and "searchbot-no-such-page" not in seen.path]

    @property
    def paths(self):
        return [seen.path for seen in self.page_requests]

    def close(self):
        self._close.close()
        self._thread.join()

    def _serve(self):
        """Unlike `serve_forever`, it does not wake again and again to see whether it should stop."""
        with self._server, self._closing, selectors.DefaultSelector() as selector:
            for each in (self._server, self._closing):
                selector.register(each, selectors.EVENT_READ)
            while all(key.fileobj is self._server for key, _ in selector.select()):
                self._server.handle_request()


class _Server(ThreadingHTTPServer):
    request_queue_size = 128
    timeout = 0

    def handle_error(self, request, client_address):
        """Crawlers hang up on purpose."""


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def setup(self):
        super().setup()
        self.server.site.connections.append(self.connection)

    def do_GET(self):
        site, seen = self.server.site, Seen(self.path, self.headers, time.monotonic())
        site.seen.append(seen)
        reply = site.pages.get(self.path, site.fallback)
        reply = reply(seen) if callable(reply) else reply
        reply = reply if isinstance(reply, Reply) else Reply(reply)
        time.sleep(reply.wait)
        unchanged = "ETag" in reply.headers and reply.headers["ETag"] == self.headers["If-None-Match"]
        body = b"" if unchanged else reply.body.encode() if isinstance(reply.body, str) else reply.body
        self.send_response(304 if unchanged else reply.status)
        for name, value in {"Content-Type": reply.type, "Content-Length": len(body), **reply.headers}.items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass


def status(code, **headers):
    return Reply(f"<h1>{code}</h1>", code, {name.replace("_", "-"): value for name, value in headers.items()})


def redirect(location, code=301):
    return status(code, Location=location)


def prose(seed, words=120):
    """Sentences of made-up words: the same for the same seed, and like no other seed's."""
    rng = random.Random(str(seed))

    def word():
        if rng.random() < 0.35:
            return rng.choice(["the", "of", "and", "in", "that", "was", "with", "for"])
        return "".join(rng.choice("bdfgklmnprstv") + rng.choice("aeiou") for _ in range(3))

    return " ".join(" ".join(word() for _ in range(12)).capitalize() + "." for _ in range(words // 12))


def page(title, text="", links=(), head=""):
    anchors = "".join(f'<li><a href="{html.escape(link)}">more</a></li>' for link in links)
    return (
        f'<!doctype html><html lang="en"><head><meta charset="utf-8"><title>{title}</title>{head}</head>'
        f"<body><article><h1>{title}</h1><p>{text}</p></article><nav><ul>{anchors}</ul></nav></body></html>"
    )


def article(title, text=None, links=(), head=""):
    """A page with enough text of its own to be an article, and no duplicate of one with another title."""
    return page(title, prose(title) if text is None else text, links, head)
