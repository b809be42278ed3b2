"""What monitors ask: /health and /metrics."""

from dataclasses import dataclass
from typing import Literal

from fastapi import APIRouter, HTTPException, Request, Response
from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4

from search.api import OpenVertical
from search.store.documents import Documents
from search.web import access
from search.web.metrics import exposition
from search.web.rendering import as_json
from search.web.service import Served, has_store

router = APIRouter()


@dataclass(frozen=True, slots=True)
class Health:
    status: Literal["ok"]
    documents: int


@router.get("/health", response_model=Health, operation_id="health")
def health(service: Served) -> Response:
    """Whether the server can read its data. It needs no password."""
    return as_json(Health("ok", sum(map(_documents, service.verticals))))


@router.get("/metrics", include_in_schema=False)
def metrics(request: Request, service: Served) -> Response:
    if not access.bears_token(request):
        message = "This needs the owner's token, as the header Authorization: Bearer TOKEN."
        raise HTTPException(401, message, {"WWW-Authenticate": "Bearer"})
    return Response(exposition(list(filter(has_store, service.verticals))), media_type=CONTENT_TYPE_PLAIN_0_0_4)


def _documents(vertical: OpenVertical) -> int:
    if vertical.settings.engine == "opensearch":  # Asking the cluster also shows whether it answers.
        return vertical.search("*", limit=0).total
    return Documents(vertical.db).count() if has_store(vertical) else 0
