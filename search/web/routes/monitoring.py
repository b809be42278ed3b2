"""What monitors ask: /health and /metrics."""

import time
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Annotated, Literal

from fastapi import APIRouter, HTTPException, Query, Request, Response
from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4

from search.admin.status import vitals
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


@dataclass(frozen=True, slots=True)
class Stalled:
    status: Literal["stalled"]
    documents: int
    stalled: list[str]  # "crawl", "indexer" or both.


@router.get("/health", response_model=Health, responses={503: {"model": Stalled}}, operation_id="health")
def health(
    service: Served,
    stalls: Annotated[bool, Query(description="Answer 503 if a crawl or the indexer has stalled.")] = True,
) -> Response:
    """Whether the server can read its data, and the crawl and the indexer are at work. It needs no password."""
    documents = sum(map(_documents, service.verticals))
    if stalls and (stalled := _stalled(service.verticals)):
        return as_json(Stalled("stalled", documents, stalled), 503)
    return as_json(Health("ok", documents))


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


def _stalled(verticals: Sequence[OpenVertical]) -> list[str]:
    found = [vitals(each.settings, each.db, time.time()) for each in verticals if has_store(each)]
    parts = {
        "crawl": any(each.stalled_sources for each in found),
        "indexer": any(each.indexer_stalled for each in found),
    }
    return [part for part, is_stalled in parts.items() if is_stalled]
