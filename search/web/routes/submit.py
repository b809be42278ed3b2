"""The public form for suggesting a URL."""

import time
from typing import Annotated

from fastapi import APIRouter, Depends, Form, HTTPException, Request, Response

from search.submissions import intake
from search.web.ratelimits import ALL_SUBMISSIONS, SUBMISSIONS, TooManyRequests
from search.web.rendering import page
from search.web.service import Served


async def _is_on(service: Served) -> None:
    if service.vertical.settings.submissions == "off":
        raise HTTPException(404)


router = APIRouter(include_in_schema=False, dependencies=[Depends(_is_on)])


@router.get("/submit")
def form(request: Request, url: str = "") -> Response:
    return page(request, "submit.html", url=url)


@router.post("/submit")
def submit(request: Request, service: Served, url: Annotated[str, Form()] = "") -> Response:
    service.rates.spend(SUBMISSIONS, request)
    service.rates.spend(ALL_SUBMISSIONS)
    service.ensure_store()
    if not service.rates.fetches.acquire(blocking=False):
        raise TooManyRequests
    try:
        receipt = intake.offer(service.vertical, url, service.fetch, time.time())
    finally:
        service.rates.fetches.release()
    status = 200 if receipt.answer.is_accepted else 429 if receipt.answer is intake.Answer.FULL else 422
    return page(request, "submit.html", status, url=url, receipt=receipt)
