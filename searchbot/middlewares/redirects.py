"""Redirects for the requests that a callback or `scrapy shell` makes. A lease's redirect is its outcome."""

from scrapy import Request
from scrapy.downloadermiddlewares import redirect
from scrapy.http import Response


class RedirectMiddleware(redirect.RedirectMiddleware):
    def _engine_started(self) -> None:
        """Scrapy warns here that its Referer middleware is off, also in a subclass that does as the warning says."""

    def handle_referer(self, request: Request, response: Response) -> None:
        request.headers.pop("Referer", None)
