"""Documents that come from a file and not from a fetch. They are never visited, unless a crawl finds their URLs."""

from collections.abc import Iterable

from search.document import Document
from search.ingest.context import CrawlContext
from search.ingest.updater import DocumentUpdater, for_row
from search.model import Page, Reading, Verdict
from search.store.database import Database
from search.store.urls import Origin, UrlRow
from search.vertical import Source, Vertical


class Importer:
    """Each call is one transaction."""

    def __init__(self, vertical: Vertical, db: Database) -> None:
        self._context = CrawlContext(vertical, db, 0.0)
        self._updater = DocumentUpdater(self._context)

    def add_documents(self, documents: Iterable[tuple[Document, str | None, float | None]], now: float) -> list[str]:
        """Each comes with its normal URL, its source and any fetch time. Gives the reason for each that is blocked."""
        refusals = []
        with self._context.transaction(now):
            for document, source, fetched in documents:
                if refusal := self._context.scope.blocks(document.url):
                    refusals.append(refusal.reason)
                    continue
                row = self._row(document.url, source)
                row.status = None
                self._updater.keep(row, document, None, fetched or now)
                self._context.store.writer.touch(row.id, fetched or now, None)
        return refusals

    def add_page(
        self, page: Page, reading: Reading, fetched: float, ip: str | None, now: float, source: str | None
    ) -> str:
        """Store a captured page, or give the reason not to. One older than the stored copy joins its history."""
        with self._context.transaction(now):
            if refusal := self._context.scope.blocks(page.url):
                return refusal.reason
            if reading.verdict != Verdict.DOCUMENT or not reading.document:
                return reading.reason or "It is no document."
            store, row = self._context.store, self._row(page.url, source)
            stored = store.documents.at(row.id)
            if stored and int(fetched) < int(stored.fetched):
                keep = self._context.source(row).keep_versions
                store.writer.add_earlier_version(stored, for_row(reading.document, row), page, fetched, keep)
            else:
                row.status = page.status
                self._updater.keep(row, reading.document, page, fetched)
                store.writer.touch(row.id, fetched, ip, page.status)
        return ""

    def source_of(self, url: str) -> Source:
        """The settings to read a page with."""
        return self._context.vertical.source(self._context.scope.decide(url).source)

    def _row(self, url: str, source: str | None) -> UrlRow:
        row = self._context.row_for(url, Origin.IMPORTED, source)
        if row.due is None:
            row.origin, row.source = Origin.IMPORTED, source
        row.result = None
        row.forget_validators()
        self._context.store.urls.save(row)
        self._context.store.writer.reassign(row)
        return row
