"""The IndexNow endpoint."""

import time
from dataclasses import dataclass
from typing import Annotated

from fastapi import APIRouter, Depends, HTTPException, Query, Request, Response
from pydantic import BaseModel, Field, ValidationError

from search.discovery.indexnow import MAX_URLS, Announcement, announce
from search.web.errors import Failure
from search.web.ratelimits import ANNOUNCEMENTS
from search.web.rendering import as_json
from search.web.service import Served, Service


@dataclass(frozen=True, slots=True)
class Accepted:
    message: str


class PostedUrls(BaseModel):
    host: str
    key: str
    key_location: str | None = Field(None, alias="keyLocation")
    urls: list[str] = Field(alias="urlList", max_length=MAX_URLS, fail_fast=True)


def _within_rate(request: Request, service: Served) -> None:
    service.server.rates.spend(ANNOUNCEMENTS, request)


async def _batch(request: Request) -> PostedUrls:
    """Read as JSON whatever its Content-Type, which senders often leave at their client's default."""
    try:
        return PostedUrls.model_validate_json((await request.body()).decode("utf-8-sig", "replace"))
    except ValidationError as errors:
        first = errors.errors()[0]
        raise HTTPException(400, f"{first['loc'][0] if first['loc'] else 'body'}: {first['msg']}.") from None


router = APIRouter(
    dependencies=[Depends(_within_rate)],
    responses={
        200: {"model": Accepted, "description": "The key is proven and the URLs are queued."},
        202: {"model": Accepted, "description": "The URLs wait until the next crawl has checked the key file."},
        400: {"model": Failure, "description": "The request is malformed."},
        403: {"model": Failure, "description": "The key file was not found, or does not hold the key."},
        422: {"model": Failure, "description": "The key is malformed, or the URLs are off the host or out of scope."},
        429: {"model": Failure, "description": "Too many requests."},
    },
)
_BODY = {"required": True, "content": {"application/json": {"schema": PostedUrls.model_json_schema()}}}


@router.get("/indexnow", operation_id="announce_one")
def announce_one(
    service: Served,
    url: Annotated[str, Query(description="The URL that was added, changed or deleted.")],
    key: Annotated[str, Query(description="8 to 128 letters, digits and dashes.")],
    location: Annotated[str | None, Query(alias="keyLocation", description="The key file, if not /KEY.txt.")] = None,
) -> Response:
    """Announce a changed URL of your site, by the IndexNow protocol."""
    return _answer(service, Announcement([url], key, None, location))


@router.post("/indexnow", operation_id="announce_many", openapi_extra={"requestBody": _BODY})
def announce_many(service: Served, batch: Annotated[PostedUrls, Depends(_batch)]) -> Response:
    """Announce up to 10,000 URLs of one host, as JSON with host, key, urlList and perhaps keyLocation."""
    return _answer(service, Announcement(batch.urls, batch.key, batch.host, batch.key_location))


def _answer(service: Service, announcement: Announcement) -> Response:
    service.ensure_store()
    answer = announce(service.vertical.settings, service.vertical.db, announcement, time.time())
    if answer.status >= 400:
        raise HTTPException(answer.status.value, answer.message)
    return as_json(Accepted(answer.message), answer.status.value)
