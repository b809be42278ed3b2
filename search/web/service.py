"""What every request can rely on."""

from dataclasses import dataclass, field
from typing import Annotated

from fastapi import Depends, Request

from search.api import OpenVertical
from search.store.database import Database
from search.submissions.intake import Fetch
from search.web.ratelimits import RateLimits


@dataclass(frozen=True, slots=True)
class Service:
    vertical: OpenVertical
    fetch: Fetch  # The crawler's own, for checking a suggested URL.
    token: str  # The owner's.
    password: str | None = None  # The readers'.
    hosts: frozenset[str] | None = None  # The names it answers to, besides the public one; None is any.
    public_url: str | None = None  # Ends with a slash.
    rates: RateLimits = field(default_factory=RateLimits)

    def base_url(self, request: Request) -> str:
        """For feeds and OpenSearch. Pages link relatively, so they work under any sub-path."""
        return self.public_url or str(request.base_url)

    def ensure_store(self) -> None:
        """URLs may be sent in before the first crawl."""
        Database(self.vertical.settings.data, create=True).close()


def service_of(request: Request) -> Service:
    service: Service = request.app.state.service
    return service


async def _served(request: Request) -> Service:
    return service_of(request)


Served = Annotated[Service, Depends(_served)]
