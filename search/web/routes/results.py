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
from search.web.rendering import page, redirect
from search.web.service import Served
from search.web.view import PAGE_SIZE, SearchParameters

router = APIRouter(include_in_schema=False)


@router.get("/")
def home(request: Request, service: Served) -> Response:
    latest = service.vertical.search("*", sort="newest", limit=PAGE_SIZE, counts=True)
    if not latest.total:
        return page(request, "empty.html")
    return page(request, "home.html", results=latest, listed=listed(service.vertical, latest))


@router.get("/search")
def results(request: Request, service: Served, view: Annotated[SearchParameters, Query()]) -> Response:
    if not view.query:
        return redirect(request)
    try:
        found = _search(service.vertical, view)
        suggestion = found.suggestion
        is_partial = not found.total and view.match == "all"
        if is_partial:
            found = _search(service.vertical, view.but(match="any", page=view.page))
    except QueryError as error:
        return page(request, "results.html", 400, view=view, problem=str(error))
    pages = math.ceil(found.stories / PAGE_SIZE)
    if view.page > pages > 0:
        return redirect(request, view.but(page=pages).href())
    return page(
        request,
        "results.html",
        view=view,
        results=found,
        is_partial=is_partial or view.match == "any",
        suggestion=suggestion and view.typed_part(suggestion),
        pages=pages,
        first=(view.page - 1) * PAGE_SIZE + 1,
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
def advanced(request: Request, service: Served, view: Annotated[SearchParameters, Query()]) -> Response:
    counts = service.vertical.search("*", limit=1, counts=True).counts
    return page(request, "advanced.html", asked=view, counts=counts)


@router.get("/advanced/search")
def advanced_search(request: Request, form: Annotated[AdvancedForm, Query()]) -> Response:
    view = form.view()
    return redirect(request, (view if view.query else view.but(q="*")).href())


@router.get("/help")
def syntax(request: Request) -> Response:
    return page(request, "help.html")


def _search(vertical: OpenVertical, view: SearchParameters) -> Results:
    offset = (view.page - 1) * PAGE_SIZE
    return vertical.search(view.query, match=view.match, sort=view.sort, limit=PAGE_SIZE, offset=offset, counts=True)
