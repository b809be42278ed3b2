"""`searchbot reextract` is a crawl whose responses come from the store, so callbacks and pipelines run again."""

from collections.abc import Sequence
from typing import Any

from scrapy import Request
from scrapy.http import Headers, Response
from scrapy.responsetypes import responsetypes

from search.admin.reextract import Reextraction, StoredPages
from search.model import Lease, Outcome, Page, Reading
from searchbot.console import note, warn_once
from searchbot.leases.supply import Batch, Room
from searchbot.middlewares.context import Component
from searchbot.middlewares.errors import Abandoned
from searchbot.middlewares.host_locks import HostLocks

_MAX_DOCUMENTS = 64
_MAX_BYTES = 32 * 2**20
_REPORT_EVERY = 500


class StoredPageMiddleware(Component):
    """It answers every request. A callback's own request has no stored answer, so that page's lease goes back."""

    def process_request(self, request: Request) -> Response:
        spider: Any = self.crawler.spider
        if (page := spider.supply.pages.get(request.meta.get("lease"))) is None:
            raise Abandoned
        headers = Headers(encoding="latin-1")
        for name, value in page.headers:
            headers.appendlist(name, value.encode("latin-1", "replace"))
        kind = responsetypes.from_args(headers, request.url, body=page.body)
        return kind(request.url, status=page.status, headers=headers, body=page.body)


SETTINGS = {"DOWNLOADER_MIDDLEWARES_BASE": {}, "DOWNLOADER_MIDDLEWARES": {StoredPageMiddleware: 0}, "FEEDS": {}}


class StoredSupply:
    def __init__(self, reextraction: Reextraction) -> None:
        self.host_locks = HostLocks()
        self.pages: dict[Lease, Page] = {}  # Those under way.
        self.was_stopped = False
        self._reextraction, self._waiting = reextraction, reextraction.documents()
        self._open: dict[int, tuple[StoredPages, dict[int, Reading]]] = {}

    async def open(self) -> None:
        pass

    async def take(self, count: int, room: Room) -> Batch:
        leases: list[Lease] = []
        while len(self._open) < _MAX_DOCUMENTS and sum(len(page.body) for page in self.pages.values()) < _MAX_BYTES:
            if (document := next(self._waiting, None)) is None:
                break
            self._open[document.stored.url_id] = (document, {})
            self.pages |= document.pages
            leases += document.pages
        return Batch(leases, 1.0 if self._open else None)

    async def settle(self, outcomes: Sequence[Outcome]) -> None:
        for outcome in outcomes:
            lease = outcome.lease
            del self.pages[lease]
            if lease.id not in self._open:
                continue
            document, readings = self._open[lease.id]
            if outcome.reading:
                readings[lease.token] = outcome.reading
                for warning in outcome.reading.warnings:
                    warn_once(warning)
            if self.pages.keys().isdisjoint(document.pages):
                self._reextraction.apply(*self._open.pop(lease.id))
                if self._reextraction.read % _REPORT_EVERY == 0:
                    note(f"{self._reextraction.read:,} read")

    async def release(self, leases: Sequence[Lease]) -> None:
        for lease in leases:
            del self.pages[lease]
            if self._open.pop(lease.id, None):
                self._reextraction.leave_to_crawl(lease.id)

    async def close(self, *, stopped: bool, failed: bool) -> None:
        self.was_stopped = stopped
