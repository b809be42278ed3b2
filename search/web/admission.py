"""What every request passes before it reaches a route, and the headers that every response carries."""

import re
from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from fastapi import Request
from starlette.datastructures import MutableHeaders
from starlette.exceptions import HTTPException
from starlette.middleware.cors import CORSMiddleware
from starlette.routing import BaseRoute, Match
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from search import urls
from search.causes import Cause
from search.remotes import RELAYED
from search.web import access, errors
from search.web.language import N_
from search.web.reloading import LoadedVertical
from search.web.service import ServerState, Service, service_of

MAX_FORM_BYTES = 128 * 2**10
MAX_BODY_BYTES = 16 * 2**20

# Other servers post to these. They may send large bodies, and prove themselves with a key.
_FOR_SERVERS = ("/indexnow", "/websub/")
_WITHOUT_PASSWORD = ("/health", "/websub/")
_STATIC = ("/static/", "/widget.js")
_WITH_CORS = ("/api/", "/feed.atom", "/openapi.json", "/health")

_HOST = re.compile(r"(?:\[([0-9a-f:.]+)\]|([\w.-]+))(?::\d{1,5})?", re.ASCII)
_HEADERS = {
    "Content-Security-Policy": "default-src 'none'; style-src 'self'; script-src 'self'; img-src 'self'; "
    "connect-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'",
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",  # The sites behind the hits do not learn the query.
    "Cache-Control": "private, no-cache",
}
_TOO_LARGE = Cause("request_too_large", "The request is larger than the limit of %(limit)s bytes.")


class Admission:
    """Finds the verticals that a request is about, and checks its host, its password and its origin."""

    def __init__(self, app: ASGIApp, server: ServerState, routes: Sequence[BaseRoute]) -> None:
        self._app, self._server, self._routes = app, server, routes
        self._hosts, public_url = server.options.hosts, server.options.public_url
        self._sub_path = urls.path_and_query(public_url) if public_url else "/"
        if self._hosts and public_url:
            self._hosts |= {urls.hostname(public_url)}

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            await self._app(scope, receive, send)
            return
        name, scope["path"] = self._locate(scope)
        Request(scope).state.service = Service(self._server, folder=f"{name}/" if name else "")
        loaded = [file.current() for file in self._server.files.values() if name in ("", file.name)]
        app: ASGIApp = partial(self._serve, loaded)
        if scope["path"].startswith(_WITH_CORS) and (origin := _allowed_origin(Request(scope), loaded)):
            app = CORSMiddleware(app, [origin], allow_methods=["GET", "POST"], allow_headers=["Authorization"])
        # Monitors and link checkers ask with HEAD; the server leaves the body out.
        await app({**scope, "method": "GET"} if scope["method"] == "HEAD" else scope, receive, partial(_send, send))

    async def _serve(self, loaded: Sequence[LoadedVertical | None], scope: Scope, receive: Receive, send: Send) -> None:
        app, request = self._app, Request(scope)
        try:
            self._admit(request, loaded)
        except HTTPException as refusal:
            app = errors.refused(request, refusal)
        await app(scope, receive, send)

    def _locate(self, scope: Scope) -> tuple[str, str]:
        """The name of one vertical among several, and the path below it."""
        # Some proxies strip the sub-path and some pass it on. A path that is a route as it stands was stripped.
        as_sent = self._split(scope["path"])
        if self._sub_path == "/" or not scope["path"].startswith(self._sub_path) or self._is_route(scope, as_sent[1]):
            return as_sent
        return self._split("/" + scope["path"].removeprefix(self._sub_path))

    def _split(self, path: str) -> tuple[str, str]:
        name, slash, rest = path.removeprefix("/").partition("/")
        is_folder = slash and name in self._server.files and self._server.options.folder_of(name)
        return (name, "/" + rest) if is_folder else ("", path)

    def _is_route(self, scope: Scope, path: str) -> bool:
        return any(route.matches({**scope, "path": path})[0] is not Match.NONE for route in self._routes)

    def _admit(self, request: Request, loaded: Sequence[LoadedVertical | None]) -> None:
        path = request.scope["path"]
        if not self._answers_to(request.headers.get("host", "")):
            # A foreign name that resolves to loopback would let its site read these pages (DNS rebinding).
            raise errors.ForeignHost
        if path.startswith(_STATIC):
            return
        offered = [each for each in loaded if each]
        if len(offered) < len(loaded):
            raise HTTPException(503, errors.UNAVAILABLE)
        is_open = path.startswith(_WITHOUT_PASSWORD)
        verticals = [each.vertical for each in offered] if is_open else access.readable(request, offered)
        if not verticals:
            challenge = {"WWW-Authenticate": 'Basic realm="Searchbot", charset="UTF-8"'}
            raise HTTPException(401, N_("This search needs a password. Any user name will do."), challenge)
        request.state.service = replace(service_of(request), verticals=verticals, is_relayed=RELAYED in request.headers)
        if request.method == "POST":
            _admit_post(request, loaded)

    def _answers_to(self, header: str) -> bool:
        parts = _HOST.fullmatch(header.lower())
        if parts is None or self._hosts is None:
            return parts is not None
        address = urls.address(name := parts[1] or parts[2])
        return name in self._hosts or (address is not None and address.is_loopback)


def _allowed_origin(request: Request, loaded: Sequence[LoadedVertical | None]) -> str | None:
    """The request's origin or "*", if the `cors_origins` of every vertical allow it."""
    lists = [each.vertical.settings.cors_origins if each else () for each in loaded]
    candidates = ("*", request.headers.get("origin", "*"))
    return next((one for one in candidates if all(one in each or "*" in each for each in lists)), None)


def _admit_post(request: Request, loaded: Sequence[LoadedVertical | None]) -> None:
    path = request.scope["path"]
    limit = MAX_BODY_BYTES if path.startswith(_FOR_SERVERS) else MAX_FORM_BYTES
    # A body that does not state its length is cut off by the app's overall limit instead.
    if int(request.headers.get("content-length", 0)) > limit:
        raise HTTPException(413, _TOO_LARGE(limit=limit))
    is_invited = path.startswith(_FOR_SERVERS) or (path.startswith(_WITH_CORS) and _allowed_origin(request, loaded))
    if not is_invited and request.headers.get("sec-fetch-site") in ("cross-site", "same-site"):
        raise HTTPException(403, N_("This form was sent from another site."))


async def _send(send: Send, message: Message) -> None:
    if message["type"] == "http.response.start":
        headers = MutableHeaders(scope=message)
        for name, value in _HEADERS.items():
            headers.setdefault(name, value)
    await send(message)
