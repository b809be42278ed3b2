"""How often strangers may do the things that cost something. The limits hold across all worker processes."""

import contextlib
import hmac
import time
from collections.abc import Iterator
from typing import NamedTuple

import filelock
from fastapi import HTTPException, Request

from search.store.visitors import Uses
from search.web.language import N_
from search.web.options import ServerOptions


class Rate(NamedTuple):
    name: str
    per_minute: int


SUBMISSIONS = Rate("submit", 10)
ALL_SUBMISSIONS = Rate("submit-all", 60)
ANNOUNCEMENTS = Rate("indexnow", 60)
WRONG_SECRETS = Rate("secrets", 20)
SEARCH_REPORTS = Rate("searches", 120)
FETCHES_AT_ONCE = 4


class TooManyRequests(HTTPException):
    def __init__(self) -> None:
        super().__init__(429, N_("Too many requests. Try again in a minute."), {"Retry-After": "60"})


class RateLimits:
    def __init__(self, options: ServerOptions) -> None:
        self._options = options
        self._uses = Uses(options.scratch)

    def spend(self, rate: Rate, request: Request | None = None) -> None:
        """Count one use by the request's client, or with no request by everyone together."""
        if not self._uses.add(self._key(rate, request), rate.per_minute, 60, time.time()):
            raise TooManyRequests

    def check(self, rate: Rate, request: Request) -> None:
        if self._uses.count(self._key(rate, request), time.time()) >= rate.per_minute:
            raise TooManyRequests

    @contextlib.contextmanager
    def fetching(self) -> Iterator[None]:
        """Holds one of the few places for fetching a suggested page."""
        for number in range(FETCHES_AT_ONCE):
            with contextlib.suppress(filelock.Timeout):
                place = filelock.FileLock(self._options.scratch / f"fetch-{number}.lock").acquire(blocking=False)
                break
        else:
            raise TooManyRequests
        with place:
            yield

    def _key(self, rate: Rate, request: Request | None) -> str:
        """Keyed with the token, so that no address is written to disk."""
        client = request.client.host if request and request.client else ""
        token, text = (each.encode(errors="replace") for each in (self._options.token, f"{rate.name} {client}"))
        return hmac.new(token, text, "sha256").hexdigest()
