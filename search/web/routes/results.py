"""The front page, the results, and the pages that help to ask."""

import math
from dataclasses import replace
from datetime import UTC, datetime
from typing import Annotated

from fastapi import APIRouter, HTTPException, Query, Request, Response

from search.errors import QueryError
from search.web import charts, searching
from search.web.advanced import AdvancedForm
from search.web.errors import message_of
from search.web.language import N_
from search.web.listing import listed
from search.web.parameters import PAGE_SIZE, SearchParameters
from search.web.rendering import page, redirect
from search.web.service import Served, Service

router = APIRouter(include_in_schema=False)


@router.get("/")
def home(request: Request, service: Served) -> Response:
    latest = service.searched.search("*", sort="newest", limit=PAGE_SIZE, counts=True)
    if not latest.total:
        return page(request, "empty.html")
    return page(request, "home.html", results=latest, listed=listed(service, latest))


@router.get("/search")
def results(request: Request, service: Served, asked: Annotated[SearchParameters, Query()]) -> Response:
    if not asked.query:
        return redirect(request)
    try:
        found = searching.for_page(service, asked)
    except QueryError as error:
        valid = asked.but(**dict.fromkeys(_bad_filters(service, asked), ""))
        return page(request, "results.html", 400, asked=valid, problem=message_of(error))
    pages = math.ceil(found.results.stories / asked.page_size)
    if asked.page > pages > 0:
        return redirect(request, asked.but(page=pages).href())
    if asked.page == 1 and asked.sort == "relevance":  # Turning the page or the order is no new search.
        searching.log(service, asked, found.results)
    return page(
        request,
        "results.html",
        asked=asked,
        found=found,
        results=found.results,
        pages=pages,
        first=(asked.page - 1) * asked.page_size + 1,
        bars=charts.histogram(found.results.counts),
        today=datetime.now(UTC).date(),
        listed=listed(service, found.results),
    )


@router.get("/similar")
def similar(request: Request, service: Served, url: str) -> Response:
    vertical = service.holding(url)
    record = vertical.document(url)
    if record is None or not record.searchable:
        raise HTTPException(404, N_("This page is not in the search."))
    found = vertical.similar(record.url)
    return page(request, "similar.html", record=record, listed=listed(replace(service, verticals=[vertical]), found))


@router.get("/advanced")
def advanced(request: Request, service: Served, form: Annotated[AdvancedForm, Query()]) -> Response:
    return _form(request, service, form, {})


@router.get("/advanced/search")
def advanced_search(request: Request, service: Served, form: Annotated[AdvancedForm, Query()]) -> Response:
    asked = form.search()
    asked = asked if asked.query else asked.but(q="*")
    if problem := searching.problem_of(service, asked):
        return _form(request, service, form, _bad_filters(service, asked) or {"q": problem})
    return redirect(request, asked.href())


@router.get("/help")
def syntax(request: Request) -> Response:
    return page(request, "help.html")


def _form(request: Request, service: Service, form: AdvancedForm, problems: dict[str, str]) -> Response:
    counts = service.searched.search("*", limit=1, counts=True).counts
    return page(request, "advanced.html", 400 if problems else 200, asked=form, counts=counts, problems=problems)


def _bad_filters(service: Service, asked: SearchParameters) -> dict[str, str]:
    """Each filter that is a mistake by itself, with the reason."""
    alone = {name: SearchParameters.model_validate({name: value}) for name, value in asked.filters.items()}
    return {name: problem for name, each in alone.items() if (problem := searching.problem_of(service, each))}
