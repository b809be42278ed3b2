"""Stored copies and their history."""

from typing import Annotated, Literal

from fastapi import APIRouter, HTTPException, Query, Request, Response

from search.api import OpenVertical
from search.errors import QueryError
from search.web import archived, original
from search.web.language import N_
from search.web.rendering import page, render
from search.web.service import Served

MAX_HIGHLIGHTED = 300_000

router = APIRouter(include_in_schema=False)


@router.get("/cached")
def cached(
    request: Request,
    service: Served,
    url: str,
    q: str = "",
    version: int | None = None,
    view: Literal["text", "original"] = "text",
) -> Response:
    vertical = service.holding(url)
    record, versions = archived.versions_of(vertical, url)
    copy = versions[-1] if version is None else archived.numbered(versions, version)
    is_current = copy is versions[-1]
    stored = vertical.stored_copy(record.url, versions.index(copy))
    shown = {"record": record, "copy": copy, "q": q, "version": version, "is_current": is_current}
    if view == "original":
        if stored is None:
            raise HTTPException(404, N_("Only the text of this page is stored."))
        return original.respond(stored, record.type, render(request, "banner.html", **shown))
    return page(
        request,
        "cached.html",
        **shown,
        marks=_marks(vertical, q, copy.text, record.language),
        title_marks=_marks(vertical, q, copy.title, record.language),
        versions=len(versions),
        has_original=stored is not None,
        state=vertical.why(record.url).state,
    )


@router.get("/history")
def history(
    request: Request,
    service: Served,
    url: str,
    old: Annotated[int | None, Query(alias="from")] = None,
    new: Annotated[int | None, Query(alias="to")] = None,
) -> Response:
    vertical = service.holding(url)
    record, versions = archived.versions_of(vertical, url)
    after = versions[-1] if new is None else archived.numbered(versions, new)
    before = versions[max(versions.index(after) - 1, 0)] if old is None else archived.numbered(versions, old)
    before, after = sorted((before, after), key=versions.index)
    return page(
        request,
        "history.html",
        record=record,
        versions=versions,
        before=before,
        after=after,
        title_changes=archived.changes(before.title, after.title),
        text_changes=archived.changes(before.text, after.text),
    )


def _marks(vertical: OpenVertical, query: str, text: str, language: str | None) -> list[tuple[int, int]]:
    try:
        return vertical.searcher.highlights(query, text[:MAX_HIGHLIGHTED], language) if query else []
    except QueryError:  # The copy is still worth reading.
        return []
