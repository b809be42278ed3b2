"""Extraction run again over stored pages, so that a better selector mends the past."""

from collections.abc import Iterator

from search.dedup.fingerprint import fingerprint
from search.document import Document
from search.extract.process import Extractor
from search.ingest.context import CrawlContext
from search.ingest.updater import DocumentUpdater, for_row
from search.model import Lease, State, Verdict
from search.store.database import Database
from search.store.documents import StoredDocument
from search.store.urls import Origin, UrlRow
from search.vertical import Vertical

_REREAD = (State.INDEXED, State.DUPLICATE, State.HUB, State.REJECTED)
_STATES = {Verdict.HUB: State.HUB, Verdict.REJECTED: State.REJECTED}


def reread(vertical: Vertical, db: Database, source: str | None, now: float) -> Iterator[bool]:
    """Read every version of each stored page again. Yields, for each document, whether it has changed."""
    context, extractor = CrawlContext(vertical, db, now), Extractor()
    updater = DocumentUpdater(context)
    try:
        for stored in context.store.documents.each(searchable_only=False):
            context.store.urls.forget()
            row = context.store.urls.get(stored.url_id)
            if row and row.state in _REREAD and source in (None, row.source):
                yield _reread(context, updater, extractor, row, stored)
    finally:
        extractor.close()


def _reread(
    context: CrawlContext, updater: DocumentUpdater, extractor: Extractor, row: UrlRow, stored: StoredDocument
) -> bool:
    documents = context.store.documents
    lease = Lease(
        row.id,
        0,
        row.url,
        row.source or "",
        root=bool(row.root),
        depth=row.depth,
        listed=row.listed,
        listed_title=row.listed_title,
        is_entry=row.origin == Origin.FEED,
    )
    versions = documents.versions(stored.id)
    pages = {version.id: page for version in versions if (page := documents.page(stored.id, version.id))}
    futures = {
        version: extractor.submit(page, lease, context.source(row), context.now) for version, page in pages.items()
    }
    readings = {version: future.result() for version, future in futures.items()}
    with context.transaction(context.now):
        current, fresh_row = documents.get(stored.id), context.store.urls.get(row.id)
        # A crawl may have brought a newer version meanwhile.
        if not (current and fresh_row and current.change == stored.change and versions[-1].id in readings):
            return False
        for version, reading in readings.items():
            if reading.verdict == Verdict.DOCUMENT and reading.document:
                context.store.writer.versions.correct(stored.id, reading.document, version)
        latest = readings[versions[-1].id]
        if latest.verdict in _STATES:
            return updater.withdraw(fresh_row, _STATES[latest.verdict], latest.reason)
        if latest.verdict != Verdict.DOCUMENT or latest.document is None:
            return False
        return _rewrite(context, updater, fresh_row, current, for_row(latest.document, row))


def _rewrite(
    context: CrawlContext, updater: DocumentUpdater, row: UrlRow, stored: StoredDocument, document: Document
) -> bool:
    if document == stored.document and row.state in (State.INDEXED, State.DUPLICATE):
        return False
    context.store.writer.rewrite(stored, document, fingerprint(document))
    row.digest = stored.digest
    updater.duplicates.settle(row, stored)
    return True
