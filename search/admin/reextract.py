"""The store's side of `searchbot reextract`: it hands out stored pages, and keeps what is now made of them."""

from collections.abc import Iterator, Mapping
from typing import NamedTuple

from search.dedup.fingerprint import fingerprint
from search.document import Document
from search.ingest.context import CrawlContext
from search.ingest.updater import DocumentUpdater, for_row
from search.model import Lease, Page, Reading, State, Verdict
from search.store.database import Database
from search.store.documents import StoredDocument
from search.store.urls import Origin, UrlRow
from search.vertical import Vertical

_REREAD = (State.INDEXED, State.DUPLICATE, State.HUB, State.REJECTED)
_STATES = {Verdict.HUB: State.HUB, Verdict.REJECTED: State.REJECTED}


class StoredPages(NamedTuple):
    """One document's responses. A lease's token is the id of its version."""

    stored: StoredDocument
    newest: int
    pages: dict[Lease, Page]


class Reextraction:
    def __init__(self, vertical: Vertical, db: Database, source: str | None, now: float) -> None:
        self.read = self.changed = self.left_to_crawl = 0
        self._context, self._source = CrawlContext(vertical, db, now), source
        self._store, self._updater = self._context.store, DocumentUpdater(self._context)

    def documents(self) -> Iterator[StoredPages]:
        documents = self._store.documents
        for stored in documents.each(searchable_only=False):
            self._store.urls.forget()
            row = self._store.urls.get(stored.url_id)
            if row and row.state in _REREAD and self._source in (None, row.source):
                versions = [version.id for version in documents.versions(stored.id)]
                pages = {_lease(row, each): page for each in versions if (page := documents.page(stored.id, each))}
                if row.origin == Origin.EMBEDDED:
                    self.leave_to_crawl(row.referrer_id)  # The response that it came in is not stored.
                elif pages:
                    yield StoredPages(stored, versions[-1], pages)

    def apply(self, pages: StoredPages, readings: Mapping[int, Reading]) -> None:
        """Keep the readings, which are given by version."""
        with self._context.transaction(self._context.now):
            self.read += 1
            self.changed += self._apply(pages, readings)

    def leave_to_crawl(self, url_id: int | None) -> None:
        """For a document that cannot be made again with no fetch: the next crawl downloads this URL whole."""
        self.left_to_crawl += 1
        with self._context.transaction(self._context.now):
            if row := self._store.urls.get(url_id):
                row.forget_validators()
                self._store.urls.save(row)
                self._context.fetch_soon(row)

    def _apply(self, pages: StoredPages, readings: Mapping[int, Reading]) -> bool:
        stored, row = self._store.documents.get(pages.stored.id), self._store.urls.get(pages.stored.url_id)
        # A crawl may have brought a newer version meanwhile.
        if not (stored and row and self._store.documents.versions(stored.id)[-1].id == pages.newest):
            return False
        if row.state not in _REREAD or (newest := readings.get(pages.newest)) is None:
            return False
        for version, reading in readings.items():
            if reading.verdict == Verdict.DOCUMENT and reading.document:
                self._store.writer.versions.correct(stored.id, reading.document, version)
        if newest.verdict in _STATES:
            return self._updater.withdraw(row, _STATES[newest.verdict], newest.reason)
        if newest.verdict != Verdict.DOCUMENT or newest.document is None:
            return False
        return self._rewrite(row, stored, for_row(newest.document, row))

    def _rewrite(self, row: UrlRow, stored: StoredDocument, document: Document) -> bool:
        if document == stored.document and row.state in (State.INDEXED, State.DUPLICATE):
            return False
        self._store.writer.rewrite(stored, document, fingerprint(document))
        row.digest = stored.digest
        self._updater.duplicates.settle(row, stored)
        return True


def _lease(row: UrlRow, version: int) -> Lease:
    return Lease(
        row.id,
        version,
        row.url,
        row.source or "",
        root=bool(row.root),
        depth=row.depth,
        rule=row.rule,
        listed=row.listed,
        listed_offset=row.listed_offset,
        listed_title=row.listed_title,
        is_entry=row.origin == Origin.FEED,
    )
