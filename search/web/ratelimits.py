"""How often strangers may do the things that cost something."""

import threading

from fastapi import HTTPException, Request
from limits import RateLimitItem, RateLimitItemPerMinute
from limits.storage import MemoryStorage
from limits.strategies import MovingWindowRateLimiter

SUBMISSIONS = RateLimitItemPerMinute(10, namespace="submit")
ALL_SUBMISSIONS = RateLimitItemPerMinute(60, namespace="submit-all")
ANNOUNCEMENTS = RateLimitItemPerMinute(60, namespace="indexnow")
WRONG_SECRETS = RateLimitItemPerMinute(20, namespace="secrets")
FETCHES_AT_ONCE = 4


class TooManyRequests(HTTPException):
    def __init__(self) -> None:
        super().__init__(429, "Too many requests. Try again in a minute.", {"Retry-After": "60"})


class RateLimits:
    def __init__(self) -> None:
        self._limiter = MovingWindowRateLimiter(MemoryStorage())
        self.fetches = threading.BoundedSemaphore(FETCHES_AT_ONCE)

    def spend(self, rate: RateLimitItem, request: Request | None = None) -> None:
        """Count one use by the request's client, or with no request by everyone together."""
        if not self._limiter.hit(rate, _client(request)):
            raise TooManyRequests

    def check(self, rate: RateLimitItem, request: Request) -> None:
        if not self._limiter.test(rate, _client(request)):
            raise TooManyRequests


def _client(request: Request | None) -> str:
    return request.client.host if request and request.client else ""
