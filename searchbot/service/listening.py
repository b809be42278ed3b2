"""The server's socket and its addresses."""

import errno
import select
import socket
import time
from typing import Any

from search import urls
from search.errors import InputError, SearchbotError

_PORTS = range(8000, 8100)
_PAUSE_IN_A_BURST = 0.001


def listen(host: str, port: int | None) -> socket.socket:
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        for candidate in _PORTS if port is None else [port]:
            try:
                listener = socket.create_server((host, candidate), family=family, backlog=1024)
                # asyncio sets this only under listeners of its own making. Without it each answer waits for an ACK.
                listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
                return listener
            except OSError as error:
                if error.errno != errno.EADDRINUSE:
                    raise
    except (OSError, UnicodeError, TypeError) as error:
        raise InputError(f"Cannot listen on {host}: {error}. Check --host and --port.") from None
    taken = f"Port {port} is" if port else f"Ports {_PORTS[0]} to {_PORTS[-1]} are"
    raise SearchbotError(f"{taken} in use. Choose another with --port.")


class SharedListener(socket.socket):
    """A listener for several workers, which takes one connection in each turn of the event loop.

    asyncio would take all that wait, so one worker could get every connection of a burst and leave the others idle.
    """

    def __init__(self, listener: socket.socket) -> None:
        super().__init__(fileno=listener.dup().detach())
        self._listener = listener
        self._has_accepted = False

    def accept(self) -> tuple[socket.socket, Any]:
        if self._has_accepted:
            self._has_accepted = False
            if select.select([self], [], [], 0)[0]:
                time.sleep(_PAUSE_IN_A_BURST)  # The other workers have been woken too, and may still lack a core.
            raise BlockingIOError
        accepted = super().accept()
        self._has_accepted = True
        return accepted

    def __reduce__(self) -> tuple[Any, ...]:
        """multiprocessing can send only a plain socket to a worker."""
        return SharedListener, (self._listener,)


def local_url(listener: socket.socket) -> str:
    address, port = listener.getsockname()[:2]
    address = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(address, address)
    return f"http://{urls.ascii_host(address)}:{port}/"


def folder_url(typed: str) -> str:
    try:
        return urls.typed(typed).partition("?")[0].rstrip("/") + "/"
    except urls.BadURLError:
        raise InputError(f"--public-url is a whole address such as https://example.org/news/, not {typed}") from None
