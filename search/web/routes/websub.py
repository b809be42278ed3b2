"""The callback URLs of WebSub subscriptions, and the thread that keeps those up while the server runs."""

import contextlib
import logging
import threading
import time
from collections.abc import Iterator
from typing import Annotated

import filelock
from fastapi import APIRouter, Depends, HTTPException, Request, Response

from search.web.service import Served, ServerState, has_store
from search.websub import callbacks

_EVERY_SECONDS = 1.0
_AFTER_ERROR_SECONDS = 60.0
_UNKNOWN = "There is no such subscription."

logger = logging.getLogger(__name__)
router = APIRouter(include_in_schema=False)


async def _body(request: Request) -> bytes:
    return await request.body()


@router.get("/websub/{subscription}")
def verify(request: Request, service: Served, subscription: str) -> Response:
    answer = callbacks.verify(service.vertical.db, subscription, request.query_params, time.time())
    if answer is None:
        raise HTTPException(404, _UNKNOWN)
    return Response(answer, media_type="application/octet-stream")  # So that no browser takes a challenge for a page.


@router.post("/websub/{subscription}")
def push(request: Request, service: Served, subscription: str, body: Annotated[bytes, Depends(_body)]) -> Response:
    """A wrong signature gets the same answer as the right one, so that guessing teaches nothing."""
    signature = request.headers.get("x-hub-signature", "")
    if not callbacks.receive(service.vertical.db, subscription, body, signature, time.time()):
        raise HTTPException(410, _UNKNOWN)
    return Response(status_code=202)


@contextlib.contextmanager
def subscribing(server: ServerState) -> Iterator[None]:
    """Without a public URL no hub could call back, so none is asked."""
    stop = threading.Event()
    thread = threading.Thread(target=_keep_up, args=(server, stop), name="websub", daemon=True)
    if server.options.public_url:
        thread.start()
    try:
        yield
    finally:
        stop.set()
        if thread.is_alive():
            thread.join(_EVERY_SECONDS)


def _keep_up(server: ServerState, stop: threading.Event) -> None:
    """Of several workers, the one that holds the lock does it. Another takes over if that one dies."""
    lock = filelock.FileLock(server.options.scratch / "websub.lock", blocking=False)
    resume = dict.fromkeys(server.files, 0.0)
    while not stop.wait(_EVERY_SECONDS):
        with contextlib.suppress(filelock.Timeout), lock:
            while not stop.is_set():
                for name in (name for name in resume if resume[name] <= time.monotonic()):
                    try:
                        _keep_one_up(server, name)
                    except Exception as error:
                        logger.error("%s: WebSub: %s", name, error)
                        resume[name] = time.monotonic() + _AFTER_ERROR_SECONDS
                stop.wait(_EVERY_SECONDS)


def _keep_one_up(server: ServerState, name: str) -> None:
    from search.websub import subscriber  # With its HTTP client, which most servers never need.

    if (loaded := server.files[name].current()) and has_store(loaded.vertical):
        base_url = f"{server.options.public_url}{server.options.folder_of(name)}websub/"
        subscriber.keep_up(loaded.vertical.settings, loaded.vertical.db, base_url, time.time())
