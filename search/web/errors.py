"""Errors as JSON for programs and as a page for people."""

import logging
from collections.abc import Mapping
from dataclasses import dataclass

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from starlette.exceptions import HTTPException

from search.errors import InputError, NotCrawledError, SearchbotError
from search.web.rendering import as_json, page
from search.web.service import service_of

_FOR_PROGRAMS = ("/api/", "/indexnow", "/health", "/feed.atom", "/openapi.json")
_UNAVAILABLE = "The search is not available just now. The server's log says why."

logger = logging.getLogger("uvicorn.error")


@dataclass(frozen=True, slots=True)
class Failure:
    error: str


class ForeignHost(HTTPException):
    def __init__(self) -> None:
        super().__init__(400, "This server does not answer to that Host. Behind a proxy, start it with --public-url.")


def install(app: FastAPI) -> None:
    app.exception_handler(HTTPException)(refused)
    app.exception_handler(RequestValidationError)(_invalid)
    app.exception_handler(NotCrawledError)(_not_crawled)
    app.exception_handler(InputError)(_bad_input)
    app.exception_handler(SearchbotError)(_unavailable)
    app.exception_handler(Exception)(_broken)


def refused(request: Request, error: HTTPException) -> Response:
    if isinstance(error, ForeignHost):  # Not even the vertical's title goes to a foreign site.
        return as_json(Failure(error.detail), error.status_code)
    return _failure(request, error.status_code, error.detail, error.headers)


def _invalid(request: Request, error: RequestValidationError) -> Response:
    first = error.errors()[0]
    name = next(step for step in reversed(first["loc"]) if isinstance(step, str))
    return _failure(request, 400, f"{name}: {first['msg']}.")


def _not_crawled(request: Request, error: NotCrawledError) -> Response:
    return _failure(request, 409, str(error)) if _is_program(request) else page(request, "empty.html")


def _bad_input(request: Request, error: InputError) -> Response:
    return _failure(request, 400, str(error))


def _unavailable(request: Request, error: SearchbotError) -> Response:
    """The message names files on the server, so only its log gets it."""
    logger.error("%s: %s", service_of(request).vertical.settings.name, error)
    return _failure(request, 503, _UNAVAILABLE)


def _broken(request: Request, error: Exception) -> Response:
    """Starlette raises the error again after this answer, and uvicorn logs it."""
    return _failure(request, 500, _UNAVAILABLE)


def _failure(request: Request, status: int, message: str, headers: Mapping[str, str] | None = None) -> Response:
    if _is_program(request):
        response = as_json(Failure(message), status)
    else:
        response = page(request, "error.html", status, message=message)
    response.headers.update(headers or {})
    return response


def _is_program(request: Request) -> bool:
    return bool(request.scope["path"].startswith(_FOR_PROGRAMS))
