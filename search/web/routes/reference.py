"""The description of the API: as OpenAPI, and as a page."""

from typing import Any

from fastapi import APIRouter, Request, Response

from search.web.rendering import as_json, page
from search.web.service import Served

router = APIRouter(include_in_schema=False)


@router.get("/openapi.json")
def openapi(request: Request, service: Served) -> Response:
    described: dict[str, Any] = request.app.openapi()
    own = {
        "info": described["info"] | {"title": service.settings.title},
        "servers": [{"url": service.base_url(request).rstrip("/")}],
    }
    return as_json(described | own)


@router.get("/api")
def reference(request: Request, service: Served) -> Response:
    return page(request, "api.html", paths=request.app.openapi()["paths"], base=service.base_url(request))
