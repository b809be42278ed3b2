"""The pictures in the grid of media. We serve them ourselves, so no other site learns what a reader looks for."""

from fastapi import APIRouter, HTTPException, Request, Response

from search import urls
from search.store.documents import Documents
from search.store.media import MediaTable
from search.web.language import N_
from search.web.rendering import redirect
from search.web.service import Served, has_store

router = APIRouter(include_in_schema=False)


@router.get("/thumbnail")
def thumbnail(request: Request, service: Served, url: str) -> Response:
    """What has no thumbnail gets the symbol of its type."""
    key = urls.key(urls.normalise(url))
    for vertical in filter(has_store, service.verticals):
        stored = Documents(vertical.db).media_at(key)
        if stored is None or not stored.searchable:
            continue
        picture = None if stored.document.no_thumbnails else MediaTable(vertical.db).thumbnail(stored.url_id)
        if picture is None:
            return redirect(request, f"static/{stored.document.type}.svg")
        return Response(picture, media_type="image/jpeg", headers={"Cache-Control": "private, max-age=3600"})
    raise HTTPException(404, N_("This page is not in the search."))
