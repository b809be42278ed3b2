"""Starting the web server and its worker processes."""

import contextlib
import ipaddress
import logging
import multiprocessing
import os
import re
import secrets
import shutil
import signal
import socket
import sys
import tempfile
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING
from urllib.parse import urlencode

import uvicorn
from uvicorn.supervisors import Multiprocess

from search.errors import InputError
from search.model import Outcome
from search.pace import tune_for_start, tune_for_throughput
from search.vertical import Vertical, load
from search.web.options import RESERVED_FOLDERS, ServerOptions
from search.web.reloading import exposure, password_of
from searchbot.console import log_to_stderr, note, say
from searchbot.service.children import end_with_parent
from searchbot.service.listening import SharedListener, folder_url, local_url

if TYPE_CHECKING:
    from fastapi import FastAPI

_MOST_WORKERS = 4
_MAX_REQUEST_HEAD = 2**20  # Roomy, so that an oversized parameter reaches the app and gets its JSON message.
_TOKEN_PARAMETER = re.compile(r"(?<=[?&]token=)[^&\s]*")


def verticals_named(names: str) -> list[Vertical]:
    """One, or several as in "news,handbooks". Whatever would keep them from being served is raised now."""
    listed = [names] if Path(names).is_file() else [name.strip() for name in names.split(",") if name.strip()]
    verticals = list({each.path: each for each in map(load, listed or [names])}.values())
    taken = set(RESERVED_FOLDERS) if len(verticals) > 1 else set()
    for vertical in verticals:
        password_of(vertical)
        if vertical.name in taken:
            raise InputError(
                f"{vertical.path}: /{vertical.name}/ is taken on this server. Serve it alone, or rename it."
            )
        taken.add(vertical.name)
    return verticals


def serve(
    verticals: Sequence[Vertical],
    listener: socket.socket,
    *,
    host: str = "localhost",
    public_url: str | None = None,
    workers: int | None = None,
    access_log: bool = False,
    beside: contextlib.AbstractContextManager[None] | None = None,
) -> None:
    """Blocks until Ctrl-C or SIGTERM. `beside` is entered once the address is printed."""
    address = listener.getsockname()[0]
    given_token = os.environ.get("SEARCHBOT_TOKEN", "").strip()
    # Once it has shut down, uvicorn raises the signal again; that is a clean end and not a failure.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with contextlib.suppress(KeyboardInterrupt), tempfile.TemporaryDirectory(prefix="searchbot-") as scratch:
        os.environ["PROMETHEUS_MULTIPROC_DIR"] = scratch  # Where prometheus-client adds up the workers' figures.
        options = ServerOptions(
            tuple(vertical.path for vertical in verticals),
            _fetch,
            token=given_token or secrets.token_urlsafe(24),
            scratch=Path(scratch),
            hosts=frozenset({host.lower(), address, "localhost"})
            if ipaddress.ip_address(address).is_loopback
            else None,
            public_url=folder_url(public_url) if public_url else None,
        )
        _set_up_logging()
        _announce(verticals, options, local_url(listener), shows_token=not given_token)
        config = uvicorn.Config(
            partial(_application, options),
            factory=True,
            workers=workers or min(_cores(), _MOST_WORKERS),
            http="h11",
            ws="none",
            log_config=None,
            access_log=access_log,
            server_header=False,
            timeout_graceful_shutdown=5,
            timeout_worker_healthcheck=60,
            h11_max_incomplete_event_size=_MAX_REQUEST_HEAD,
        )
        if config.workers == 1 and not beside:
            uvicorn.Server(config).run([listener])
        else:
            with beside or contextlib.nullcontext(), SharedListener(listener) as shared:
                _run_workers(config, shared)


def _run_workers(config: uvicorn.Config, listener: socket.socket) -> None:
    """uvicorn replaces a worker that dies or hangs."""
    # It would also take SIGHUP as the order to restart them, and so outlive its terminal.
    hangup = {number: signal.getsignal(number) for number in signal.Signals if number.name == "SIGHUP"}
    supervisor = Multiprocess(config, [listener])
    for number, handler in hangup.items():
        signal.signal(number, handler)
    supervisor.run()
    signal.signal(signal.SIGINT, signal.default_int_handler)


def _application(options: ServerOptions) -> "FastAPI":
    """Runs in each worker."""
    tune_for_start()
    end_with_parent(partial(shutil.rmtree, options.scratch, ignore_errors=True))
    _set_up_logging()
    from search.web.app import create_app

    app = create_app(options)
    if multiprocessing.parent_process():
        note(f"A web worker has started as process {os.getpid()}.")
    tune_for_throughput()
    sys.setswitchinterval(0.005)  # Searches that take turns more often than this need an eighth more CPU.
    return app


def _fetch(vertical: Vertical, addresses: Sequence[str], source: str) -> list[Outcome]:
    """Loads the crawler only when the first visitor suggests a page."""
    from searchbot.runner.fetch import fetch

    return fetch(vertical, addresses, source)


def _cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def _set_up_logging() -> None:
    log_to_stderr()
    logging.basicConfig(format="%(message)s", force=True)
    logging.getLogger("search").setLevel(logging.INFO)
    logging.getLogger("uvicorn.access").setLevel(logging.INFO)
    logging.getLogger("uvicorn.access").addFilter(_hide_token)


def _hide_token(record: logging.LogRecord) -> bool:
    record.msg, record.args = _TOKEN_PARAMETER.sub("hidden", record.getMessage()), ()
    return True


def _announce(verticals: Sequence[Vertical], options: ServerOptions, local: str, *, shows_token: bool) -> None:
    bases = [local, options.public_url] if options.public_url else [local]
    login = "/login?" + urlencode({"token": options.token}) if shows_token else " (the token is in SEARCHBOT_TOKEN)"
    if len(verticals) > 1:
        say(f"The search of all {len(verticals)} is at {' and '.join(bases)}")
    for vertical in verticals:
        folder = options.folder_of(vertical.name)
        say(f"{vertical.title} is at {' and '.join(base + folder for base in bases)}")
        print(f"Owner's pages: {bases[-1]}{folder}owner{login}", flush=True)
        if options.is_public and (warning := exposure(vertical)):
            note(warning)
    note("Press Ctrl-C to stop.")
