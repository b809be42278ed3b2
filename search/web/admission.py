"""What every request passes before it reaches a route, and the headers that every response carries."""

import re

from fastapi import Request
from starlette.datastructures import MutableHeaders
from starlette.exceptions import HTTPException
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from search import urls
from search.web import access, errors
from search.web.service import Service

MAX_FORM_BYTES = 128 * 2**10
MAX_INDEXNOW_BYTES = 16 * 2**20

_HOST = re.compile(r"(?:\[([0-9a-f:.]+)\]|([\w.-]+))(?::\d{1,5})?", re.ASCII)
_HEADERS = {
    "Content-Security-Policy": "default-src 'none'; style-src 'self'; script-src 'self'; img-src 'self'; "
    "connect-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'",
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",  # The sites behind the hits do not learn the query.
    "Cache-Control": "private, no-cache",
}


class Admission:
    def __init__(self, app: ASGIApp, service: Service) -> None:
        self._app = app
        self._hosts = service.hosts
        self._prefix = urls.path_and_query(service.public_url) if service.public_url else "/"
        if service.hosts and service.public_url:
            self._hosts = service.hosts | {urls.hostname(service.public_url)}

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                for name, value in _HEADERS.items():
                    headers.setdefault(name, value)
            await send(message)

        app = self._app
        if scope["type"] == "http":
            # Some proxies strip the sub-path and some pass it on.
            scope["path"] = "/" + scope["path"].removeprefix(self._prefix).removeprefix("/")
            # Monitors and link checkers ask with HEAD; the server leaves the body out.
            scope = {**scope, "method": "GET"} if scope["method"] == "HEAD" else scope
            request = Request(scope)
            try:
                self._admit(request)
            except HTTPException as refusal:
                app = errors.refused(request, refusal)
        await app(scope, receive, send_with_headers)

    def _admit(self, request: Request) -> None:
        path = request.scope["path"]
        if not self._answers_to(request.headers.get("host", "")):
            # A foreign name that resolves to loopback would let its site read these pages (DNS rebinding).
            raise errors.ForeignHost
        if path != "/health" and not path.startswith("/static/") and not access.is_reader(request):
            challenge = {"WWW-Authenticate": 'Basic realm="Searchbot", charset="UTF-8"'}
            raise HTTPException(401, "This search needs a password. Any user name will do.", challenge)
        if request.method == "POST":
            _admit_body(request, MAX_INDEXNOW_BYTES if path == "/indexnow" else MAX_FORM_BYTES)
            if path != "/indexnow" and request.headers.get("sec-fetch-site") in ("cross-site", "same-site"):
                raise HTTPException(403, "This form was sent from another site.")

    def _answers_to(self, header: str) -> bool:
        parts = _HOST.fullmatch(header.lower())
        if parts is None or self._hosts is None:
            return parts is not None
        address = urls.address(name := parts[1] or parts[2])
        return name in self._hosts or (address is not None and address.is_loopback)


def _admit_body(request: Request, limit: int) -> None:
    """A body that does not state its length is cut off by the app's overall limit instead."""
    if int(request.headers.get("content-length", 0)) > limit:
        raise HTTPException(413, f"The request is larger than the limit of {limit:,} bytes.")
