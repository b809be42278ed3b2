"""A search as an Atom feed, and the description by which a browser adds the engine."""

import time
import uuid
from typing import Annotated

from fastapi import APIRouter, Query, Request, Response

from search.reports import moment
from search.web import feed
from search.web.parameters import SearchParameters
from search.web.rendering import render
from search.web.service import Served

router = APIRouter(include_in_schema=False)


@router.get("/feed.atom")
def atom(request: Request, service: Served, asked: Annotated[SearchParameters, Query()]) -> Response:
    asked = asked.but(q=asked.q or "*", sort="relevance")
    entries = feed.entries(service.verticals, asked.query, asked.match or "all")
    text = render(
        request,
        "feed.xml",
        id=uuid.uuid5(feed.namespace(service.verticals[0]), asked.href()).urn,
        asked=asked,
        base=service.base_url(request),
        entries=entries,
        updated=max((max(entry.found, entry.updated) for entry in entries), default=moment(time.time())),
    )
    return Response(text, media_type="application/atom+xml; charset=utf-8")


@router.get("/opensearch.xml")
def opensearch(request: Request, service: Served) -> Response:
    text = render(request, "opensearch.xml", base=service.base_url(request))
    return Response(text, media_type="application/opensearchdescription+xml; charset=utf-8")
