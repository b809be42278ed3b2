"""One publisher's web server, on loopback."""

import contextlib
import hashlib
import os
import socketserver
import threading
from collections.abc import Callable, Iterable
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler
from typing import Any, Self

from search.errors import SearchbotError
from searchbot.demo import sites

HOST = "127.0.0.1"  # The only loopback address that every system has, so the publishers differ by port.

Site = Callable[[str], dict[str, sites.Resource]]  # From an origin to its resources by path.

_NOT_FOUND = sites.Resource("text/plain; charset=utf-8", b"The demo has no such page.\n")


class PublisherServer(socketserver.ThreadingTCPServer):
    """Serves from a thread for as long as its `with` block lasts."""

    allow_reuse_address = os.name != "nt"  # On Windows this option would take a port that is in use.
    daemon_threads = True
    request_queue_size = 64

    def __init__(self, port: int, site: Site) -> None:
        super().__init__((HOST, port), _Handler)
        self.port = port
        self._site = site

    @classmethod
    def on_first_free(cls, ports: Iterable[int], site: Site) -> Self:
        for port in ports:
            with contextlib.suppress(OSError):
                return cls(port, site)
        raise SearchbotError(f"The demo found no free port on {HOST}. Check that programs may listen there.")

    def __enter__(self) -> Self:
        threading.Thread(target=self.serve_forever, args=(0.05,), daemon=True).start()
        return self

    def __exit__(self, *_: object) -> None:
        self.shutdown()
        self.server_close()

    def resource(self, path: str) -> sites.Resource | None:
        return self._site(f"http://{HOST}:{self.port}").get(path)


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True
    server: PublisherServer

    def handle(self) -> None:
        with contextlib.suppress(ConnectionError):  # Browsers and crawlers hang up when they please.
            super().handle()

    def do_GET(self) -> None:
        found = self.server.resource(self.path.partition("?")[0])
        resource = found or _NOT_FOUND
        etag = f'"{hashlib.sha256(resource.body).hexdigest()[:16]}"'
        is_unchanged = self.headers["If-None-Match"] == etag
        status = HTTPStatus.NOT_MODIFIED if is_unchanged else HTTPStatus.OK
        self.send_response(status if found else HTTPStatus.NOT_FOUND)
        self.send_header("Content-Type", resource.type)
        self.send_header("Content-Length", str(len(resource.body)))
        if found:
            self.send_header("ETag", etag)
        self.end_headers()
        if self.command == "GET" and not is_unchanged:
            self.wfile.write(resource.body)

    do_HEAD = do_GET

    def log_message(self, format: str, *args: Any) -> None:
        pass
