"""The search box for other sites, and what it and the results page report to the query log."""

import re
from pathlib import Path
from typing import Annotated

from fastapi import APIRouter, Query, Request, Response
from fastapi.responses import FileResponse

from search import urls
from search.web import searching
from search.web.parameters import SearchParameters
from search.web.ratelimits import SEARCH_REPORTS
from search.web.rendering import redirect
from search.web.service import Served, Service, has_document

router = APIRouter(include_in_schema=False)

_SCRIPT = Path(__file__).parent.parent / "static" / "widget.js"
_LAST_WORD = re.compile(r"(?<!\S)\w+$")


@router.get("/widget.js")
async def widget() -> Response:
    headers = {"Cache-Control": "public, max-age=3600", "Access-Control-Allow-Origin": "*"}
    return FileResponse(_SCRIPT, media_type="text/javascript; charset=utf-8", headers=headers)


@router.get("/search/all")
def all_results(request: Request, service: Served, asked: Annotated[SearchParameters, Query()]) -> Response:
    """The widget's link to the results page, where "harb" would find nothing and "harb*" is meant."""
    is_unfinished = not searching.problem_of(service, asked) and _is_unfinished(service, asked)
    return redirect(request, asked.but(q=asked.q + "*" * is_unfinished).href())


@router.post("/api/searched")
def searched(request: Request, service: Served, asked: Annotated[SearchParameters, Query()]) -> Response:
    """The reader has stopped typing this query. It still does not count if its last word is only a beginning."""
    if service.settings.query_log:
        service.server.rates.spend(SEARCH_REPORTS, request)
        if not _is_unfinished(service, asked):
            searching.log(service, asked, service.searched.search(asked.query, match="best"))
    return Response(status_code=204)


class Opening(SearchParameters):
    url: str


@router.post("/api/opened")
def opened(request: Request, service: Served, asked: Annotated[Opening, Query()]) -> Response:
    """The reader has opened this hit. An address that is no document of ours is not kept."""
    if service.settings.query_log:
        service.server.rates.spend(SEARCH_REPORTS, request)
        vertical = service.holding(asked.url)
        if has_document(vertical, asked.url):
            service.server.query_log.add(vertical.settings, asked.as_typed, url=urls.typed(asked.url))
    return Response(status_code=204)


def _is_unfinished(service: Service, asked: SearchParameters) -> bool:
    """Whether the query, or its last word alone, finds something only as a beginning."""
    tried = [asked, *(asked.but(q=word.lower()) for word in _LAST_WORD.findall(asked.q))]
    return any(not searching.count(service, each) and searching.count(service, each, prefix=True) for each in tried)
