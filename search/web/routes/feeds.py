"""A search as an Atom feed, and the description by which a browser adds the engine."""

import time
import uuid
from datetime import datetime
from typing import Annotated

from fastapi import APIRouter, Query, Request, Response

from search.reports import moment
from search.store.documents import Documents
from search.web.parameters import SearchParameters
from search.web.rendering import render
from search.web.service import Served

ENTRIES = 50
_UNDATED = "-after:0001 () "

router = APIRouter(include_in_schema=False)


@router.get("/feed.atom")
def feed(request: Request, service: Served, asked: Annotated[SearchParameters, Query()]) -> Response:
    vertical, asked = service.vertical, asked.but(q=asked.q or "*", sort="relevance")
    # By date, undated pages come last and might never reach the feed, so they are asked for on their own too.
    queries = (asked.query, _UNDATED + asked.query)
    found = [hit for q in queries for hit in vertical.search(q, match=asked.match, sort="newest", limit=ENTRIES).hits]
    stored = Documents(vertical.db).many([hit.id for hit in found])
    stories = {hit.story: hit for hit in reversed(found) if hit.id in stored}
    hits = sorted(
        stories.values(), key=lambda hit: (hit.published or moment(stored[hit.id].first_seen), hit.id), reverse=True
    )
    # Ids come from the store, so they outlast edits, moves, a story's further copies and a new address for the server.
    store = uuid.uuid5(uuid.NAMESPACE_URL, vertical.db.setting("identity"))
    entries = [
        {
            "id": uuid.uuid5(store, f"story {hit.story}").urn,
            "hit": hit,
            "authors": stored[hit.id].document.authors,
            "updated": _updated(hit.published, stored[hit.id].first_seen, stored[hit.id].changed),
        }
        for hit in hits[:ENTRIES]
    ]
    text = render(
        request,
        "feed.xml",
        id=uuid.uuid5(store, asked.href()).urn,
        asked=asked,
        base=service.base_url(request),
        entries=entries,
        updated=moment(max((one.changed for one in stored.values()), default=time.time())),
    )
    return Response(text, media_type="application/atom+xml; charset=utf-8")


@router.get("/opensearch.xml")
def opensearch(request: Request, service: Served) -> Response:
    text = render(request, "opensearch.xml", base=service.base_url(request))
    return Response(text, media_type="application/opensearchdescription+xml; charset=utf-8")


def _updated(published: datetime | None, first_seen: float, changed: float) -> datetime:
    """Readers sort by this, so an old article that was only just crawled keeps its old date."""
    return published if published and changed <= first_seen else moment(changed)
