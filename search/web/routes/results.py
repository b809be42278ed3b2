"""The front page, the results, and the pages that help to ask."""

import math
from datetime import UTC, datetime
from typing import Annotated

from fastapi import APIRouter, HTTPException, Query, Request, Response

from search.api import OpenVertical
from search.errors import QueryError
from search.results import Results
from search.web import charts
from search.web.advanced import AdvancedForm
from search.web.listing import listed
from search.web.parameters import PAGE_SIZE, SearchParameters
from search.web.rendering import page, redirect
from search.web.service import Served

router = APIRouter(include_in_schema=False)


@router.get("/")
def home(request: Request, service: Served) -> Response:
    latest = service.vertical.search("*", sort="newest", limit=PAGE_SIZE, counts=True)
    if not latest.total:
        return page(request, "empty.html")
    return page(request, "home.html", results=latest, listed=listed(service.vertical, latest))


@router.get("/search")
def results(request: Request, service: Served, asked: Annotated[SearchParameters, Query()]) -> Response:
    if not asked.query:
        return redirect(request)
    try:
        found = _search(service.vertical, asked)
        suggestion = found.suggestion
        is_partial = not found.total and asked.match == "all"
        if is_partial:
            found = _search(service.vertical, asked.but(match="any", page=asked.page))
    except QueryError as error:
        return page(request, "results.html", 400, asked=asked, problem=str(error))
    pages = math.ceil(found.stories / PAGE_SIZE)
    if asked.page > pages > 0:
        return redirect(request, asked.but(page=pages).href())
    return page(
        request,
        "results.html",
        asked=asked,
        results=found,
        is_partial=is_partial or asked.match == "any",
        suggestion=suggestion and asked.typed_part(suggestion),
        pages=pages,
        first=(asked.page - 1) * PAGE_SIZE + 1,
        bars=charts.histogram(found.counts),
        today=datetime.now(UTC).date(),
        listed=listed(service.vertical, found),
    )


@router.get("/similar")
def similar(request: Request, service: Served, url: str) -> Response:
    record = service.vertical.document(url)
    if record is None or not record.searchable:
        raise HTTPException(404, "This page is not in the search.")
    found = service.vertical.similar(record.url)
    return page(request, "similar.html", record=record, listed=listed(service.vertical, found))


@router.get("/advanced")
def advanced(request: Request, service: Served, asked: Annotated[SearchParameters, Query()]) -> Response:
    counts = service.vertical.search("*", limit=1, counts=True).counts
    return page(request, "advanced.html", asked=asked, counts=counts)


@router.get("/advanced/search")
def advanced_search(request: Request, form: Annotated[AdvancedForm, Query()]) -> Response:
    asked = form.search()
    return redirect(request, (asked if asked.query else asked.but(q="*")).href())


@router.get("/help")
def syntax(request: Request) -> Response:
    return page(request, "help.html")


def _search(vertical: OpenVertical, asked: SearchParameters) -> Results:
    offset = (asked.page - 1) * PAGE_SIZE
    return vertical.search(asked.query, match=asked.match, sort=asked.sort, limit=PAGE_SIZE, offset=offset, counts=True)
