"""Documents that come from a file and not from a fetch. They are never visited, unless a crawl finds their URLs."""

from collections.abc import Iterable

from search.causes import Cause
from search.document import Document
from search.ingest.context import CrawlContext
from search.ingest.updater import DocumentUpdater, for_row
from search.model import Page, Reading, State, Verdict
from search.store.database import Database
from search.store.urls import Origin, UrlRow
from search.vertical import Source, Vertical

_OUT_OF_RESULTS = (State.GONE, State.NOINDEX, State.ROBOTS, State.MOVED)

_NO_DOCUMENT = Cause("no_document", "It is no document.")
_TRUNCATED = Cause("truncated_record", "Its record holds only a part of the page, so the stored copy stays.")
_WITHDRAWN = Cause("withdrawn_since", "A later crawl has taken it out of the results. %(reason)s")


class Importer:
    """Each call is one transaction."""

    def __init__(self, vertical: Vertical, db: Database) -> None:
        self._context = CrawlContext(vertical, db, 0.0)
        self._updater = DocumentUpdater(self._context)

    def add_documents(self, documents: Iterable[tuple[Document, str | None, float | None]], now: float) -> list[str]:
        """Each comes with its normal URL, its source and any fetch time. Return the reason for each that is blocked."""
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
        self,
        page: Page,
        reading: Reading,
        fetched: float,
        ip: str | None,
        now: float,
        source: str | None,
        *,
        is_whole: bool = True,
    ) -> str:
        """Store a captured page, or return the reason not to. One older than the stored copy joins its history."""
        with self._context.transaction(now):
            if refusal := self._context.scope.blocks(page.url):
                return refusal.reason
            if reading.verdict != Verdict.DOCUMENT or not reading.document:
                return reading.reason or _NO_DOCUMENT()
            store, row = self._context.store, self._context.row_for(page.url, Origin.IMPORTED, source)
            stored, was_withdrawn = store.documents.at(row.id), _was_withdrawn_after(row, fetched)
            if stored and not is_whole:
                return _TRUNCATED()
            if stored and (was_withdrawn or int(fetched) < int(stored.fetched)):
                keep = self._context.source(row).keep_versions
                store.writer.add_earlier_version(stored, for_row(reading.document, row), page, fetched, keep)
            elif not was_withdrawn:
                row = self._row(page.url, source)
                row.status = page.status
                self._updater.keep(row, reading.document, page, fetched, reading.fingerprint)
                store.writer.touch(row.id, fetched, ip, page.status)
        return _WITHDRAWN(reason=row.reason) if was_withdrawn else ""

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


def _was_withdrawn_after(row: UrlRow, time: float) -> bool:
    """A page that was rejected only because it could not be read, such as a login wall, has not been withdrawn."""
    is_withdrawn = row.state in _OUT_OF_RESULTS or (row.state in (State.REJECTED, State.HUB) and not row.trouble)
    return is_withdrawn and row.fetched is not None and time <= row.fetched
