"""The files of a folder that has no `base_url`, for readers who open a hit."""

from collections.abc import Iterator
from typing import BinaryIO
from urllib.parse import quote

from fastapi import APIRouter, HTTPException, Request, Response
from fastapi.responses import StreamingResponse

from search import urls
from search.folders import Folder, NotReadError
from search.model import State
from search.web.language import N_
from search.web.rendering import redirect
from search.web.service import Served

_PIECE = 2**18
_SHOWN = {"pdf": "application/pdf"}  # Every other type is a download, so it can run no script on our origin.

router = APIRouter(include_in_schema=False)


@router.get("/file")
def file(request: Request, service: Served, url: str) -> Response:
    """Only what is in the results. Where the disk is out of reach, the stored copy stands in."""
    vertical = service.holding(url)
    record = vertical.document(url)
    source = vertical.settings.source(record.source if record else None)
    is_listed = record and (record.searchable or vertical.why(url).state is State.DUPLICATE)
    if not (record and is_listed and source.folder and record.url.startswith(urls.FOLDER)):
        raise HTTPException(404, N_("There is no such file in the results."))
    folder = Folder(vertical.settings, source)
    if record.type in ("html", "text", "markdown") and not record.noarchive:
        return redirect(request, "cached", url=record.url, view="original" if record.type == "html" else None)
    try:
        opened = folder.open(record.url)
    except (NotReadError, OSError):
        return redirect(request, "cached", url=record.url)
    name = quote(folder.names_in(record.url)[-1], safe="", errors="replace")
    headers = {
        "Content-Disposition": f"{'inline' if record.type in _SHOWN else 'attachment'}; filename*=UTF-8''{name}",
        "Content-Security-Policy": "frame-ancestors 'none'",  # A stricter one turns the PDF viewer off.
        "X-Robots-Tag": "noindex, nofollow",
    }
    return StreamingResponse(_pieces(opened), 200, headers, _SHOWN.get(record.type, "application/octet-stream"))


def _pieces(opened: BinaryIO) -> Iterator[bytes]:
    with opened:
        while piece := opened.read(_PIECE):
            yield piece
