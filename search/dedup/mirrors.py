"""Mirrors: hosts that serve the same text at the same paths as another host.

A mirror's pages are fetched less often, never dropped: a sample at once, and each of the rest within `revisit.max`.
"""

import zlib

from search import urls
from search.dedup.duplicates import Duplicates
from search.discovery import reconsider
from search.discovery.guesses import MIRROR, is_trusted
from search.frontier import schedule
from search.ingest.context import CrawlContext
from search.model import Role, State
from search.store.documents import StoredDocument
from search.store.hosts import HostPair
from search.store.urls import Origin, UrlRow

MATCHES = 15  # Paths with the same text that make a host a mirror.
_MATCHES_AFTER_A_DIFFERENCE = 200
_SAMPLE_EVERY = 10


class Mirrors:
    def __init__(self, context: CrawlContext, duplicates: Duplicates) -> None:
        self._context = context
        self._store = context.store
        self._duplicates = duplicates

    def observe(self, row: UrlRow, stored: StoredDocument) -> None:
        """Compare a new or changed document with what other hosts have at its path."""
        if not stored.document.text:
            return
        path = urls.path_and_query(row.url)
        twins = self._store.likeness.urls_with_digest(stored.digest)
        matching = {urls.server(url) for url in twins if urls.path_and_query(url) == path} - {row.host}
        for host in matching:
            pair = self._store.hosts.pair(*sorted((host, row.host), key=lambda name: self._store.hosts.get(name).id))
            pair.same, pair.doubt = pair.same + 1, max(0, pair.doubt - 1)
            self._judge(pair)
        for pair in self._store.hosts.pairs(row.host):
            host = pair.copy if pair.original == row.host else pair.original
            twin = self._store.urls.twin(row.key, host) if host not in matching and not row.root else None
            is_fetched = twin and twin.digest and twin.state in (State.INDEXED, State.DUPLICATE)
            if twin and is_fetched and not self._may_be_outdated(twin):
                pair.doubt = _MATCHES_AFTER_A_DIFFERENCE
                self._judge(pair)

    def original_of(self, host: str) -> str | None:
        return self._store.hosts.get(host).mirror_of

    def covers(self, row: UrlRow) -> bool:
        """Postpone a URL that is about to be fetched, if it is on a mirror and the original has its path."""
        due = self._postponed_until(row)
        twin = self._store.urls.twin(row.key, self.original_of(row.host) or "") if due > self._context.now else None
        if twin is None or twin.state not in (State.INDEXED, State.DUPLICATE, State.QUEUED):
            return False
        row.set_state(State.DUPLICATE, MIRROR(host=row.host, original=twin.host), twin)
        schedule.at(row, due)
        self._store.urls.save(row)
        return True

    def _postponed_until(self, row: UrlRow) -> float:
        host, source = self._store.hosts.get(row.host), self._context.source(row)
        if not host.mirror_of or self._context.everything or row.role != Role.PAGE or row.state == State.INDEXED:
            return 0
        lot = zlib.crc32(urls.path_and_query(row.key).encode())
        if lot % _SAMPLE_EVERY == 0 or row.root or row.origin == Origin.SUBMITTED or is_trusted(source, row.url):
            return 0
        # Spread over the second half of the period, so that the whole mirror does not come due in one crawl.
        return (row.fetched or host.mirror_since) + source.revisit.max * (0.5 + 0.4 * lot / 2**32)

    def _may_be_outdated(self, twin: UrlRow) -> bool:
        """A mirror's page that has not been fetched in this run may have changed along with the original's."""
        return self.original_of(twin.host) is not None and (twin.fetched or 0) < self._context.started

    def _judge(self, pair: HostPair) -> None:
        copy = self._store.hosts.get(pair.copy)
        if copy.mirror_of == pair.original and pair.doubt:
            copy.mirror_of = None
            self._store.hosts.save(copy)
            self._fetch_postponed(pair.copy)
        elif not (copy.mirror_of or pair.doubt or self.original_of(pair.original)) and pair.same >= MATCHES:
            copy.mirror_of, copy.mirror_since = pair.original, self._context.now
            self._store.hosts.save(copy)
            self._prefer_original(pair)
        self._store.hosts.save_pair(pair)

    def _fetch_postponed(self, host: str) -> None:
        for row in self._store.urls.guessed(host):
            if row.cause == MIRROR and row.lease is None:
                reconsider.release(self._context, row)

    def _prefer_original(self, pair: HostPair) -> None:
        for row in self._store.urls.duplicates_on(pair.original):
            self._duplicates.settle_again(row)
        for stored in self._store.documents.on_host(pair.copy):
            copy = self._store.urls.get(stored.url_id)
            if copy and copy.state == State.INDEXED:
                self._duplicates.settle(copy, stored)
