"""The owner's pages: source health, `why`, and the submissions that wait."""

import hashlib
import time
from typing import Annotated, Literal

from fastapi import APIRouter, Form, HTTPException, Request, Response

from search.errors import InputError
from search.model import State
from search.submissions import review
from search.web import access
from search.web.rendering import page, redirect
from search.web.service import Served, Service

router = APIRouter(prefix="/owner", include_in_schema=False)

Field = Annotated[str, Form()]


@router.get("")
def overview(request: Request, service: Served, url: str = "", done: str = "") -> Response:
    if not _is_owner(request, service):
        return page(request, "login.html", 403)
    explanation = problem = None
    try:
        explanation = service.vertical.why(url) if url.strip() else None
    except InputError as error:
        problem = str(error)
    return page(
        request,
        "owner.html",
        health=service.vertical.status(),
        waiting=review.waiting(service.vertical),
        url=url,
        explanation=explanation,
        problem=problem,
        done=done,
        csrf=_form_token(request, service),
    )


@router.get("/login")
def login_by_link(request: Request, service: Served, token: str = "") -> Response:
    return login(request, service, token) if token else redirect(request, "owner")


@router.post("/login")
def login(request: Request, service: Served, token: Field = "") -> Response:
    if not access.is_secret(request, token.strip(), service.token):
        return page(request, "login.html", 403, is_wrong=True)
    response = redirect(request, "owner")
    # With no path, the browser keeps the cookie to this folder, under whatever sub-path a proxy has put it.
    response.set_cookie(
        _cookie(service),
        access.new_session(service.token, time.time()),
        access.SESSION_SECONDS,
        path=None,
        secure=request.url.scheme == "https",
        httponly=True,
    )
    return response


@router.post("/logout")
def logout(request: Request, service: Served, csrf: Field = "") -> Response:
    _authorise(request, service, csrf)
    response = redirect(request)
    response.set_cookie(_cookie(service), "", max_age=0, path=None)
    return response


@router.post("/submissions")
def decide(
    request: Request,
    service: Served,
    id: Annotated[int, Form()],
    action: Annotated[Literal["approve", "reject"], Form()],
    csrf: Field = "",
) -> Response:
    _authorise(request, service, csrf)
    chosen = [submission for submission in review.waiting(service.vertical) if submission.id == id]
    if action == "reject" or not chosen:
        review.reject(service.vertical, chosen)
        return redirect(request, "owner", done="rejected" if chosen else None)
    [explanation] = review.approve(service.vertical, chosen)
    if explanation.state is State.QUEUED:
        return redirect(request, "owner", done="approved")
    return redirect(request, "owner", url=explanation.url)


def _authorise(request: Request, service: Service, csrf: str) -> None:
    """No browser sends a bearer token unasked, so that needs no form token."""
    if access.bears_token(request):
        return
    if not (_is_owner(request, service) and access.same(csrf, _form_token(request, service))):
        raise HTTPException(403, "This form has expired. Sign in as the owner and try again.")


def _is_owner(request: Request, service: Service) -> bool:
    return access.is_session(_session(request, service), service.token, time.time()) or access.bears_token(request)


def _form_token(request: Request, service: Service) -> str:
    return access.form_token(_session(request, service), service.token)


def _session(request: Request, service: Service) -> str:
    return request.cookies.get(_cookie(service), "")


def _cookie(service: Service) -> str:
    """Servers on different ports of one host share their cookies, so each vertical has its own name."""
    return "searchbot-" + hashlib.sha256(bytes(service.vertical.settings.path)).hexdigest()[:8]
