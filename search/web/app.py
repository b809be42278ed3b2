"""Putting the application together."""

from importlib.metadata import version
from pathlib import Path

from fastapi import FastAPI
from starlette.middleware.body_limit import RequestBodyLimitMiddleware
from starlette.middleware.cors import CORSMiddleware
from starlette.middleware.gzip import GZipMiddleware
from starlette.staticfiles import StaticFiles
from starlette.types import ASGIApp, Receive, Scope, Send

from search.web import errors
from search.web.admission import MAX_INDEXNOW_BYTES, Admission
from search.web.routes import api, copies, feeds, indexnow, owner, results, submit
from search.web.service import Service


def create_app(service: Service) -> FastAPI:
    """Routes that touch the vertical are plain functions. They run in threads, so a slow one holds up no other."""
    settings = service.vertical.settings
    app = FastAPI(
        title=settings.title,
        version=version("searchbot-engine"),
        servers=[{"url": service.public_url.rstrip("/")}] if service.public_url else None,
        docs_url=None,  # FastAPI's own documentation pages load their scripts from elsewhere.
        redoc_url=None,
        redirect_slashes=False,
    )
    app.state.service = service
    for module in (results, copies, submit, owner, feeds, api, indexnow):
        app.include_router(module.router)
    app.mount("/static", StaticFiles(directory=Path(__file__).with_name("static")))
    errors.install(app)
    # The last one added is the first that a request meets.
    app.add_middleware(RequestBodyLimitMiddleware, max_body_size=MAX_INDEXNOW_BYTES)
    app.add_middleware(Admission, service=service)
    app.add_middleware(GZipMiddleware, compresslevel=3)
    if settings.cors_origins:
        app.add_middleware(_ApiCors, origins=[origin.strip().lower().rstrip("/") for origin in settings.cors_origins])
    return app


class _ApiCors:
    """Lets the named origins read what is meant for programs, and never the pages."""

    def __init__(self, app: ASGIApp, origins: list[str]) -> None:
        self._app = app
        self._shared = CORSMiddleware(app, allow_origins=origins, allow_headers=["Authorization"])

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        folder, _, name = scope.get("path", "").rpartition("/")
        is_shared = folder.endswith("/api") or name in ("feed.atom", "openapi.json", "health")
        await (self._shared if is_shared else self._app)(scope, receive, send)
