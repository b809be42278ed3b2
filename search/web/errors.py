"""Errors as JSON for programs and as a page for people."""

import logging
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from starlette.exceptions import HTTPException

from search.admin.opening import has_only_the_index
from search.causes import Cause
from search.errors import IndexUnavailableError, InputError, NotCrawledError, SearchbotError, VerticalError
from search.web.language import N_
from search.web.rendering import as_json, page, redirect
from search.web.service import service_of

UNAVAILABLE = N_("The search is not available just now. The server's log says why.")
ONLY_THE_INDEX = N_("This server has only the search index. Ask the one on the machine that crawls.")
_NO_INDEX = N_("The search index is being built. Try again in a moment.")
_NO_CLUSTER = N_("The search index in OpenSearch is not available just now. Try again in a moment.")

_FOR_PROGRAMS = ("/api/", "/indexnow", "/websub/", "/health", "/metrics", "/feed.atom", "/openapi.json")
_MISSING = Cause("missing_parameter", "This address lacks the parameter “%(name)s”.")
_INVALID = Cause("invalid_parameter", "The parameter “%(name)s” cannot be “%(value)s”.")

logger = logging.getLogger(__name__)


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
    app.exception_handler(VerticalError)(_for_the_log)
    app.exception_handler(InputError)(_bad_input)
    app.exception_handler(IndexUnavailableError)(_no_index)
    app.exception_handler(SearchbotError)(_for_the_log)
    app.exception_handler(Exception)(_broken)


def refused(request: Request, error: HTTPException) -> Response:
    if isinstance(error, ForeignHost):  # Not even the vertical's title goes to a foreign site.
        return as_json(Failure(error.detail), error.status_code)
    service, name = service_of(request), request.scope["path"].removeprefix("/")
    if error.status_code == 404 and service.is_combined and name in service.server.files:
        return redirect(request, f"{name}/")
    return _failure(request, error.status_code, error.detail, error.headers)


def message_of(error: SearchbotError) -> str:
    """Unlike str(error), this keeps a reason's cause, by which it is translated."""
    return error.args[0] if error.args else ""


def _invalid(request: Request, error: RequestValidationError) -> Response:
    first: dict[str, Any] = error.errors()[0]
    name = next(step for step in reversed(first["loc"]) if isinstance(step, str))
    if _is_program(request):
        return _failure(request, 400, f"{name}: {first['msg']}.")
    is_missing = first["type"] == "missing"
    return _failure(
        request, 400, _MISSING(name=name) if is_missing else _INVALID(name=name, value=str(first["input"])[:80])
    )


def _not_crawled(request: Request, error: NotCrawledError) -> Response:
    if any(has_only_the_index(each.settings) for each in service_of(request).verticals):
        return _failure(request, 409, ONLY_THE_INDEX)
    return _failure(request, 409, str(error)) if _is_program(request) else page(request, "empty.html")


def _bad_input(request: Request, error: InputError) -> Response:
    return _failure(request, 400, message_of(error))


def _for_the_log(request: Request, error: SearchbotError) -> Response:
    """The message names the server's files or variables, which are no visitor's business."""
    logger.error("%s: %s", service_of(request).settings.name, error)
    return _failure(request, 503, UNAVAILABLE)


def _no_index(request: Request, error: IndexUnavailableError) -> Response:
    """The error's own message names the cluster's address, so only the log gets it."""
    service = service_of(request)
    logger.error("%s: %s", service.settings.name, error)
    has_cluster = any(each.settings.engine == "opensearch" for each in service.verticals)
    return _failure(request, 503, _NO_CLUSTER if has_cluster else _NO_INDEX, {"Retry-After": "10"})


def _broken(request: Request, error: Exception) -> Response:
    """Starlette raises the error again after this answer, and uvicorn logs it."""
    return _failure(request, 500, UNAVAILABLE)


def _failure(request: Request, status: int, message: str, headers: Mapping[str, str] | None = None) -> Response:
    if _is_program(request):
        response = as_json(Failure(message), status)
    else:
        response = page(request, "error.html", status, message=message)
    response.headers.update(headers or {})
    return response


def _is_program(request: Request) -> bool:
    return bool(request.scope["path"].startswith(_FOR_PROGRAMS))
