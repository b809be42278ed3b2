"""Putting the application together."""

import contextlib
from collections.abc import AsyncIterator
from importlib.metadata import version
from pathlib import Path

from fastapi import FastAPI
from starlette.middleware.body_limit import RequestBodyLimitMiddleware
from starlette.middleware.gzip import GZipMiddleware
from starlette.staticfiles import StaticFiles

from search.web import errors
from search.web.admission import MAX_BODY_BYTES, Admission
from search.web.options import ServerOptions
from search.web.routes import (
    api,
    copies,
    feeds,
    files,
    indexnow,
    monitoring,
    owner,
    passages,
    reference,
    results,
    submit,
    thumbnails,
    trends,
    websub,
    widget,
)
from search.web.service import ServerState

_ROUTES = (  # They are tried in this order, so the busiest come first.
    api,
    results,
    copies,
    files,
    thumbnails,
    submit,
    owner,
    feeds,
    passages,
    trends,
    widget,
    monitoring,
    indexnow,
    websub,
    reference,
)


def create_app(options: ServerOptions) -> FastAPI:
    """Routes that touch a vertical are plain functions. They run in threads, so a slow one holds up no other."""
    server = ServerState(options)

    @contextlib.asynccontextmanager
    async def lifespan(_: FastAPI) -> AsyncIterator[None]:
        with contextlib.closing(server), websub.subscribing(server):
            yield

    # FastAPI's own documentation pages load their scripts from elsewhere, so routes/reference.py replaces them.
    app = FastAPI(version=version("searchbot-engine"), openapi_url=None, redirect_slashes=False, lifespan=lifespan)
    for module in _ROUTES:
        app.include_router(module.router)
    app.mount("/static", StaticFiles(directory=Path(__file__).with_name("static")))
    errors.install(app)
    # The last one added is the first that a request meets.
    app.add_middleware(RequestBodyLimitMiddleware, max_body_size=MAX_BODY_BYTES)
    app.add_middleware(Admission, server=server, routes=app.routes)
    app.add_middleware(GZipMiddleware, compresslevel=3)
    return app
