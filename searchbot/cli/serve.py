"""searchbot serve"""

import contextlib
import errno
import ipaddress
import os
import secrets
import signal
import socket
from collections.abc import Sequence
from typing import Annotated
from urllib.parse import urlencode

import typer

from search import urls
from search.api import OpenVertical
from search.errors import InputError, SearchbotError
from search.model import Outcome
from search.pace import tune_for_throughput
from search.vertical import Vertical, with_secrets
from searchbot.console import Name, note, say

_PORTS = range(8000, 8100)
_MAX_REQUEST_HEAD = 2**20  # Roomy, so that an oversized parameter reaches the app and gets its JSON message.


def command(
    name: Name,
    host: Annotated[str, typer.Option(help="The address to listen on; 0.0.0.0 is every one.")] = "127.0.0.1",
    port: Annotated[int | None, typer.Option(min=0, max=65535, show_default="8000, or the next free one")] = None,
    public_url: Annotated[
        str | None, typer.Option(metavar="URL", help="Where readers reach the page, if behind a reverse proxy.")
    ] = None,
) -> None:
    """Serve the search page and the HTTP API.

    The owner's pages need a token, which is printed at the start or taken from SEARCHBOT_TOKEN.

    Example: searchbot serve news --port 8080 --public-url https://example.org/news/
    """
    serve(name, host, port, public_url)


def serve(name: str, host: str = "127.0.0.1", port: int | None = None, public_url: str | None = None) -> None:
    """Blocks until Ctrl-C or SIGTERM."""
    import uvicorn

    from search.web.app import create_app
    from search.web.service import Service

    public_url = _folder_url(public_url) if public_url else None
    given_token = os.environ.get("SEARCHBOT_TOKEN", "").strip()
    with OpenVertical(name) as vertical, listen(host, port) as listener:
        address, port = listener.getsockname()[:2]
        on_loopback = ipaddress.ip_address(address).is_loopback
        service = Service(
            vertical,
            _fetch,
            token=given_token or secrets.token_urlsafe(24),
            password=_password(vertical.settings),
            hosts=frozenset({host.lower(), address, "localhost"}) if on_loopback else None,
            public_url=public_url,
        )
        if not service.password and (public_url or not on_loopback):
            _warn_of_private_pages(vertical.settings)
        config = uvicorn.Config(
            create_app(service),
            http="h11",
            ws="none",
            log_level="warning",
            server_header=False,
            timeout_graceful_shutdown=5,
            h11_max_incomplete_event_size=_MAX_REQUEST_HEAD,
        )
        local_url = _local_url(address, port)
        say(f"{vertical.settings.title} is at {local_url}" + (f" and {public_url}" if public_url else ""))
        login = " (the token is in SEARCHBOT_TOKEN)" if given_token else "/login?" + urlencode({"token": service.token})
        print(f"Owner's pages: {public_url or local_url}owner{login}", flush=True)
        note("Press Ctrl-C to stop.")
        # Once it has shut down, uvicorn raises the signal again; that is a clean end and not a failure.
        signal.signal(signal.SIGTERM, signal.default_int_handler)
        with contextlib.suppress(KeyboardInterrupt):
            tune_for_throughput()
            uvicorn.Server(config).run([listener])


def _folder_url(typed: str) -> str:
    try:
        return urls.typed(typed).partition("?")[0].rstrip("/") + "/"
    except urls.BadURLError:
        raise InputError(f"--public-url is a whole address such as https://example.org/news/, not {typed}") from None


def _fetch(vertical: Vertical, addresses: Sequence[str], source: str) -> list[Outcome]:
    """Loads the crawler only when the first visitor suggests a page."""
    from searchbot.runner.fetch import fetch

    return fetch(vertical, addresses, source)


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


def _local_url(address: str, port: int | None) -> str:
    address = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(address, address)
    return f"http://{urls.ascii_host(address)}:{port}/"


def _password(vertical: Vertical) -> str | None:
    password = with_secrets(vertical.password) if vertical.password else None
    if password == "":
        raise InputError(f"{vertical.path}: the password {vertical.password} is empty. Set that environment variable.")
    return password


def _warn_of_private_pages(vertical: Vertical) -> None:
    if private := [name for name, source in vertical.sources.items() if source.auth or source.headers]:
        note(
            f"Warning: {', '.join(private)} is crawled with credentials, and anyone who reaches this server can read "
            f'those pages. Set password = "${{NAME}}" in {vertical.path.name}.'
        )
