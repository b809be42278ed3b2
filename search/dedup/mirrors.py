"""Hosts that serve the same text at the same paths as another."""

import zlib

from search import urls
from search.dedup.duplicates import Duplicates
from search.frontier import schedule
from search.ingest.context import CrawlContext
from search.model import Role, State
from search.store.documents import StoredDocument
from search.store.hosts import HostPair
from search.store.urls import Origin, Tier, UrlRow

MATCHES = 15  # Paths with the same text that make a host a mirror.
_DOUBT_PER_DIFFERENCE = 4  # Each match takes one away again.
_DOUBT_THAT_CLEARS = 10
_SAMPLE_EVERY = 10


class Mirrors:
    def __init__(self, context: CrawlContext, duplicates: Duplicates) -> None:
        self._context = context
        self._store = context.store
        self._duplicates = duplicates

    def observe(self, row: UrlRow, stored: StoredDocument) -> None:
        """Compare a new or changed document with what other hosts have at its path."""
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
            # The other copy may merely not have been fetched since both changed.
            if (
                twin
                and twin.state in (State.INDEXED, State.DUPLICATE)
                and twin.digest
                and not self._is_stale(twin, row)
            ):
                pair.doubt = min(pair.doubt + _DOUBT_PER_DIFFERENCE, 2 * _DOUBT_THAT_CLEARS)
                self._judge(pair)

    def original_of(self, host: str) -> str | None:
        return self._store.hosts.get(host).mirror_of

    def covers(self, row: UrlRow) -> bool:
        """Settle a URL with no fetch, if it is on a mirror and the original has its path."""
        original = self.original_of(row.host)
        if not original or row.root or row.role != Role.PAGE or row.origin == Origin.SUBMITTED:
            return False
        is_sample = zlib.crc32(urls.path_and_query(row.key).encode()) % _SAMPLE_EVERY == 0
        twin = self._store.urls.twin(row.key, original)
        if is_sample or twin is None or twin.state not in (State.INDEXED, State.DUPLICATE, State.QUEUED):
            return False
        if row.state == State.INDEXED or self._store.hosts.pair(original, row.host).doubt:
            return False
        row.state, row.target_id = State.DUPLICATE, twin.id
        row.reason = skipped_notice(row.host, original)
        schedule.at(row, self._context.now + self._context.source(row).revisit.max)
        self._store.urls.save(row)
        return True

    def _is_stale(self, twin: UrlRow, row: UrlRow) -> bool:
        is_the_mirror = self.original_of(twin.host) == row.host
        return is_the_mirror and (twin.fetched or 0) < self._context.started

    def _judge(self, pair: HostPair) -> None:
        copy = self._store.hosts.get(pair.copy)
        if copy.mirror_of == pair.original and pair.doubt >= _DOUBT_THAT_CLEARS:
            copy.mirror_of, pair.same = None, 0
            self._store.hosts.save(copy)
            self._fetch_skipped(pair.copy)
        elif not (copy.mirror_of or pair.doubt or self.original_of(pair.original)) and pair.same >= MATCHES:
            copy.mirror_of = pair.original
            self._store.hosts.save(copy)
            self._prefer_original(pair)
        self._store.hosts.save_pair(pair)

    def _fetch_skipped(self, host: str) -> None:
        for row in self._store.urls.duplicates_on(host):
            if row.fetched is None or row.fetched < self._context.started:
                row.state, row.reason, row.target_id = State.QUEUED, "", None
                row.forget_validators()
                row.queue(self._context.now, Tier.NEW)
                self._store.urls.save(row)

    def _prefer_original(self, pair: HostPair) -> None:
        for row in self._store.urls.duplicates_on(pair.original):
            self._duplicates.settle_again(row)
        for stored in self._store.documents.on_host(pair.copy):
            copy = self._store.urls.get(stored.url_id)
            if copy and copy.state == State.INDEXED:
                self._duplicates.settle(copy, stored)


def skipped_notice(host: str, original: str) -> str:
    return f"{host} is a mirror of {original}, which has this path too, so it is not fetched."
