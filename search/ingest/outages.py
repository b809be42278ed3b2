"""Telling deleted pages from a site that answers 404 to everything."""

from collections import defaultdict

from search.causes import Cause
from search.frontier import schedule
from search.ingest.context import CrawlContext
from search.ingest.updater import DocumentUpdater
from search.model import Result, Role
from search.store.urls import Origin, Tier, UrlRow

OUTAGE = Cause("outage", "HTTP 404, while the start URL answers 404 too: taken for an outage.")
_SEEMS_DOWN = Cause("outage", "%(url)s answers 404, so %(host)s seems to be down. Nothing is removed.")
_CHECK_EVERY = 20


class Outages:
    def __init__(self, context: CrawlContext, updater: DocumentUpdater) -> None:
        self._context = context
        self._store = context.store
        self._updater = updater
        self._unconfirmed: dict[str, list[int]] = defaultdict(list)

    def explains(self, row: UrlRow) -> bool:
        """Whether a 404 is part of an outage. If so, what was removed since the start URL last answered comes back."""
        starts = self._starts(row)
        if row.status != 404 or not starts or any(start.status != 404 for start in starts):
            return False
        if not (self._unconfirmed.get(row.host) or self._store.documents.count(row.source)):
            return False  # With nothing to lose, a wrong start URL is the likelier cause.
        self._context.summary(row).note(_SEEMS_DOWN(url=starts[0].url, host=row.host))
        for removed in self._store.urls.many(self._unconfirmed.pop(row.host, [])):
            if removed.status == 404 and (stored := self._store.documents.at(removed.id)):
                removed.trouble, removed.failures = OUTAGE(), 1
                schedule.retry(removed, self._context.source(removed), self._context.now)
                self._updater.duplicates.settle(removed, stored)
                self._context.summary(removed).removed -= 1
        return True

    def removed(self, row: UrlRow) -> None:
        """An outage may have begun during the crawl, so the start URL is asked again."""
        unconfirmed = self._unconfirmed[row.host]
        unconfirmed.append(row.id)
        is_time = len(unconfirmed) % _CHECK_EVERY == 0
        for start in self._starts(row):
            if start.status != 404 and start.lease is None and (is_time or not start.ready):
                start.queue(self._context.now, Tier.ROOT if is_time else Tier.REVISIT, -self._context.now)
                self._store.urls.save(start)

    def answered(self, root: UrlRow) -> None:
        if root.host in self._unconfirmed and root in self._starts(root):
            del self._unconfirmed[root.host]

    def _starts(self, row: UrlRow) -> list[UrlRow]:
        """The source's start URLs on the host, or with none its feeds and sitemaps there."""
        roots = [
            root
            for root in self._store.urls.roots_on(row.host)
            if root.origin != Origin.ADVERT and root.source == row.source and root.result != Result.MOVED
        ]
        return [root for root in roots if root.role == Role.PAGE] or roots
