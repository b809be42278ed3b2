"""The public form for suggesting a URL."""

import time
from typing import Annotated

from fastapi import APIRouter, Depends, Form, HTTPException, Request, Response

from search.submissions import intake
from search.web.ratelimits import ALL_SUBMISSIONS, SUBMISSIONS
from search.web.rendering import page
from search.web.service import Served


async def _is_on(service: Served) -> None:
    if service.settings.submissions == "off":
        raise HTTPException(404)


router = APIRouter(include_in_schema=False, dependencies=[Depends(_is_on)])


@router.get("/submit")
def form(request: Request, url: str = "") -> Response:
    return page(request, "submit.html", url=url)


@router.post("/submit")
def submit(request: Request, service: Served, url: Annotated[str, Form()] = "") -> Response:
    service.server.rates.spend(SUBMISSIONS, request)
    service.server.rates.spend(ALL_SUBMISSIONS)
    service.ensure_store()
    with service.server.rates.fetching():
        receipt = intake.offer(service.vertical, url, service.server.options.fetch, time.time())
    status = 200 if receipt.answer.is_accepted else 429 if receipt.answer is intake.SubmissionStatus.FULL else 422
    return page(request, "submit.html", status, url=url, receipt=receipt)
