"""The owner's pages: source health, `why`, the submissions that wait, the query log and the widget's snippet."""

import time
from typing import Annotated, Any, Literal

from fastapi import APIRouter, Form, Request, Response

from search import urls
from search.errors import InputError, NotCrawledError, StoreError
from search.model import State
from search.querylog.report import report
from search.submissions import review
from search.vertical import Vertical
from search.web import access
from search.web.errors import ONLY_THE_INDEX, message_of
from search.web.rendering import page, redirect
from search.web.service import Served, has_store

router = APIRouter(prefix="/owner", include_in_schema=False)

Field = Annotated[str, Form()]

_SEARCHES_SHOWN = 10
_SITES_SHOWN = 20


@router.get("")
def overview(request: Request, service: Served, url: str = "", done: str = "") -> Response:
    if service.is_combined:
        return page(request, "verticals.html")
    if not access.is_owner(request, time.time()):
        return page(request, "login.html", 403)
    vertical = service.vertical
    service.server.query_log.flush()
    shown: dict[str, Any] = {"url": url, "done": done}
    try:
        shown["explanation"] = vertical.why(url) if url.strip() else None
    except NotCrawledError:
        shown["problem"] = ONLY_THE_INDEX
    except InputError as error:
        shown["problem"] = message_of(error)
    try:
        shown["searches"] = report(vertical.settings, _SEARCHES_SHOWN, time.time())
    except StoreError as error:
        shown["log_problem"] = str(error)
    if has_store(vertical):
        shown |= {"health": vertical.status(), "waiting": review.waiting(vertical), "guesses": vertical.guesses()}
    response = page(
        request,
        "owner.html",
        **shown,
        base=service.base_url(request),
        sites=_allowed_sites(vertical.settings, service.base_url(request)),
        csrf=access.OwnerSessions(service).form_token(access.session_of(request)),
    )
    response.headers["Cache-Control"] = "no-store"  # Or Back would show the page after signing out.
    return response


@router.get("/")
def with_slash(request: Request) -> Response:
    return redirect(request, "owner")


@router.get("/login")
def login_by_link(request: Request, service: Served, token: str = "") -> Response:
    return login(request, service, token) if token else redirect(request, "owner")


@router.post("/login")
def login(request: Request, service: Served, token: Field = "") -> Response:
    sessions = access.OwnerSessions(service)
    if not access.is_secret(request, token.strip(), service.server.options.token):
        return page(request, "login.html", 403, is_wrong=True)
    response = redirect(request, "owner")
    # With no path, the browser keeps the cookie to this folder, under whatever sub-path a proxy has put it.
    response.set_cookie(
        sessions.cookie,
        sessions.begin(time.time()),
        access.SESSION_SECONDS,
        path=None,
        secure=request.url.scheme == "https",
        httponly=True,
    )
    return response


@router.post("/logout")
def logout(request: Request, service: Served, csrf: Field = "") -> Response:
    access.require_owners_form(request, csrf, time.time())
    sessions = access.OwnerSessions(service)
    sessions.end(access.session_of(request))
    response = redirect(request)
    response.set_cookie(sessions.cookie, "", max_age=0, path=None)
    return response


@router.post("/submissions")
def decide(
    request: Request,
    service: Served,
    id: Annotated[int, Form()],
    action: Annotated[Literal["approve", "reject"], Form()],
    csrf: Field = "",
) -> Response:
    access.require_owners_form(request, csrf, time.time())
    chosen = [submission for submission in review.waiting(service.vertical) if submission.id == id]
    if not chosen:
        return redirect(request, "owner", done="before")
    if action == "reject":
        review.reject(service.vertical, chosen)
        return redirect(request, "owner", done="rejected")
    [explanation] = review.approve(service.vertical, chosen)
    if explanation.state is State.QUEUED:
        return redirect(request, "owner", done="approved")
    return redirect(request, "owner", url=explanation.url)


def _allowed_sites(vertical: Vertical, base: str) -> dict[str, bool]:
    """The origins where the widget is likely to be put, each with whether its pages may call this server."""
    allowed = {*vertical.cors_origins, urls.origin(base)}
    crawled = [urls.origin(url) for source in vertical.sources.values() if not source.folder for url in source.start]
    origins = [origin for origin in dict.fromkeys([*vertical.cors_origins, *crawled]) if origin != "*"]
    return {origin: not allowed.isdisjoint((origin, "*")) for origin in origins[:_SITES_SHOWN]}
