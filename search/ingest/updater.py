"""Putting a page's document into the store, and taking it out of the results again."""

from dataclasses import replace

from search import urls
from search.dedup.duplicates import Duplicates
from search.dedup.fingerprint import fingerprint as fingerprint_of
from search.document import Document
from search.ingest.context import CrawlContext
from search.model import Fingerprint, Page, State
from search.store.documents import StoredDocument
from search.store.urls import UrlRow


class DocumentUpdater:
    def __init__(self, context: CrawlContext) -> None:
        self._context = context
        self._store = context.store
        self.duplicates = Duplicates(context)

    def keep(
        self, row: UrlRow, document: Document, page: Page | None, fetched: float, fingerprint: Fingerprint | None = None
    ) -> StoredDocument | None:
        """Gives the stored document if it is new or its title or text has changed."""
        document = for_row(document, row)
        fingerprint = fingerprint or fingerprint_of(document)
        writer, stored = self._store.writer, self._store.documents.at(row.id)
        is_new, changed = stored is None, stored is None or stored.digest != fingerprint.digest
        if stored is None:
            stored = writer.add(row, document, fingerprint, fetched)
        elif changed or _searched_fields(stored.document) != _searched_fields(document):
            writer.rewrite(stored, document, fingerprint)
        elif row.state == State.INDEXED and stored.searchable:
            return None
        if changed:
            writer.add_version(stored, page, fetched, self._context.source(row).keep_versions)
        was_searchable = stored.searchable and not is_new
        # Listed first, because a page that turns into a duplicate hands its own on, though they have its old text.
        former_duplicates = self.duplicates.of(row) if changed and not is_new else []
        self.duplicates.settle(row, stored, fingerprint.bands)
        self._review(former_duplicates)
        if stored.searchable and (changed or not was_searchable):
            summary = self._context.summary(row)
            summary.changed += was_searchable
            summary.added += not was_searchable
            summary.words += document.text.count(" ") + 1
        return stored if changed else None

    def withdraw(self, row: UrlRow, state: State, reason: str, *, erase: bool = False) -> bool:
        """Give a URL a state in which it has no hit. Whether it had one."""
        stored = self._store.documents.at(row.id)
        was_searchable = bool(stored and stored.searchable)
        if stored and erase:
            self._store.writer.delete(stored.id)
        elif stored:
            # The owner keeps the copy for a while, but it is not shown against its publisher's wish.
            self._store.writer.hide(stored, self._context.now, noarchive=state in (State.NOINDEX, State.ROBOTS))
        if row.state == State.DUPLICATE:
            row.target_id = None
        row.state, row.reason = state, reason
        if state != State.HUB:
            row.forget_validators()
        if state not in (State.HUB, State.NOINDEX) and row.fetched is not None:
            self._store.links.replace(row, {})
        self._store.urls.save(row)
        self._context.summary(row).removed += was_searchable
        for duplicate in self.duplicates.of(row):
            self.duplicates.settle_again(duplicate)
            self._context.fetch_soon(duplicate)
        return was_searchable

    def _review(self, duplicates: list[UrlRow]) -> None:
        """They have most likely changed too, so they are fetched before they are compared again."""
        for duplicate in duplicates:
            if not self._context.fetch_soon(duplicate):
                self.duplicates.settle_again(duplicate)


def for_row(document: Document, row: UrlRow) -> Document:
    """With URLs as the table spells them."""
    try:
        canonical = urls.normalise(document.canonical) if document.canonical else None
    except urls.BadURLError:
        canonical = None
    return replace(document, url=row.url, canonical=canonical)


def _searched_fields(document: Document) -> Document:
    """Without what mere markup changes."""
    return replace(document, text="", main="", headings=[], meta={})
