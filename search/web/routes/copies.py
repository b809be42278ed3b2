"""Stored copies and their history."""

from typing import Annotated, Literal

from fastapi import APIRouter, HTTPException, Query, Request, Response

from search.api import OpenVertical
from search.errors import QueryError
from search.web import archived, original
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
    record, versions = archived.versions_of(service.vertical, url)
    number = len(versions) if version is None else version
    copy = archived.numbered(versions, number)
    is_current = number == len(versions)
    stored = service.vertical.stored_copy(record.url, number - 1)
    shown = {"record": record, "copy": copy, "q": q, "version": version, "is_current": is_current}
    if view == "original":
        if stored is None:
            raise HTTPException(404, "Only the text of this page is stored.")
        return original.respond(stored, record.type, render(request, "banner.html", **shown))
    return page(
        request,
        "cached.html",
        **shown,
        marks=_marks(service.vertical, q, copy.text, record.language),
        title_marks=_marks(service.vertical, q, copy.title, record.language),
        versions=len(versions),
        has_original=stored is not None,
        state=service.vertical.why(record.url).state,
    )


@router.get("/history")
def history(
    request: Request,
    service: Served,
    url: str,
    old: Annotated[int | None, Query(alias="from")] = None,
    new: Annotated[int | None, Query(alias="to")] = None,
) -> Response:
    record, versions = archived.versions_of(service.vertical, url)
    new = len(versions) if new is None else new
    old, new = sorted((max(new - 1, 1) if old is None else old, new))
    before, after = archived.numbered(versions, old), archived.numbered(versions, new)
    return page(
        request,
        "history.html",
        record=record,
        versions=versions,
        old=old,
        new=new,
        title_changes=archived.changes(before.title, after.title),
        text_changes=archived.changes(before.text, after.text),
    )


def _marks(vertical: OpenVertical, query: str, text: str, language: str | None) -> list[tuple[int, int]]:
    try:
        return vertical.searcher.highlights(query, text[:MAX_HIGHLIGHTED], language) if query else []
    except QueryError:  # The copy is still worth reading.
        return []
