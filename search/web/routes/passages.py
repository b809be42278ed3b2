"""Passages for language models."""

from dataclasses import replace
from typing import Annotated

from fastapi import APIRouter, Query, Request, Response

from search.passages import DEFAULT_MAX_CHARS, MOST_CHARS, MOST_PASSAGES
from search.query.parser import MAX_LENGTH
from search.results import Passages
from search.web.errors import Failure
from search.web.file_links import opened_at
from search.web.rendering import as_json
from search.web.routes.api import Filters
from search.web.service import Served

router = APIRouter(responses={"4XX": {"model": Failure, "description": "What is wrong with the request."}})


@router.get("/api/passages", response_model=Passages, operation_id="passages")
def passages(
    request: Request,
    service: Served,
    q: Annotated[str, Query(max_length=MAX_LENGTH, description="A question, or any query.")],
    filters: Filters,
    limit: Annotated[int, Query(ge=0, le=MOST_PASSAGES, description="How many at most.")] = 5,
    max_chars: Annotated[
        int, Query(ge=0, le=MOST_CHARS, description="How long all their texts together are at most.")
    ] = DEFAULT_MAX_CHARS,
) -> Response:
    """The passages that best answer a query, each with its link and headings."""
    found = service.searched.passages(filters.but(q=q).query, limit, max_chars)
    return as_json(Passages([replace(each, link=opened_at(each.link, service.base_url(request))) for each in found]))
