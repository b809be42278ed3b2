"""Putting a page's document into the store, and taking it out of the results again."""

from dataclasses import replace

from search import urls
from search.causes import Cause
from search.dedup.duplicates import Duplicates
from search.dedup.fingerprint import fingerprint as fingerprint_of
from search.document import Document, blanked
from search.extract.rules import page_rules, restricted
from search.ingest.context import CrawlContext
from search.model import Fingerprint, Page, State
from search.reports import moment
from search.store.documents import StoredDocument
from search.store.urls import UrlRow

_RULES_HEADER = "x-robots-tag"
_EXPIRED = Cause("expired", "Its publisher wants it out of the results from %(time)s on (unavailable_after).")


class DocumentUpdater:
    def __init__(self, context: CrawlContext) -> None:
        self._context = context
        self._store = context.store
        self.duplicates = Duplicates(context)

    def keep(
        self, row: UrlRow, document: Document, page: Page | None, fetched: float, fingerprint: Fingerprint | None = None
    ) -> StoredDocument | None:
        """Store the document of a URL. Return it if it is new, or its title, text, byline or date has changed."""
        document = for_row(document, row)
        if document.expires is not None and document.expires <= self._context.now:
            self.expire(row, document.expires)
            return None
        fingerprint = fingerprint or fingerprint_of(document)
        stored = self._store.documents.at(row.id)
        was_searchable = bool(stored and stored.searchable)
        changed = stored is None or _is_edited(stored, document, fingerprint)
        # Listed first, because a page that turns into a duplicate hands its own on, though they have its old text.
        former_duplicates = self.duplicates.of(row) if stored and changed else []
        if stored is None:
            stored = self._store.writer.add(row, document, fingerprint, fetched)
            self._store.writer.add_version(stored, page, fetched, self._context.source(row).keep_versions)
        elif changed or stored.damaged or _searched_fields(stored.document) != _searched_fields(document):
            self._store.writer.rewrite(stored, document, fingerprint)
            self._update_history(row, stored, page, fetched, changed=changed)
        elif row.state == State.INDEXED and stored.searchable:
            return None
        self.duplicates.settle(row, stored, fingerprint.bands)
        self._review(former_duplicates)
        if stored.searchable and (changed or not was_searchable):
            summary = self._context.summary(row)
            summary.changed += was_searchable
            summary.added += not was_searchable
            summary.words += document.text.count(" ") + 1
        return stored if changed else None

    def revalidate(self, row: UrlRow, response: Page) -> None:
        """Apply the publisher's rules in a 304, whose headers replace the stored ones (RFC 9111, 4.3.4)."""
        stored = self._store.documents.at(row.id) if response.header(_RULES_HEADER) is not None else None
        if not (stored and stored.readable):
            return
        copy = self._store.documents.page(stored.id)
        if copy and copy.header_values(_RULES_HEADER) != response.header_values(_RULES_HEADER):
            headers = [header for header in copy.headers if header[0].lower() != _RULES_HEADER]
            headers += [header for header in response.headers if header[0].lower() == _RULES_HEADER]
            self._store.writer.versions.replace_page(stored.id, replace(copy, headers=tuple(headers)))
            row.forget_validators()  # Only the whole page tells whether a rule is lifted, or stands in a meta tag too.
        document = restricted(stored.document, response)
        if document != stored.document:
            self._store.writer.amend(stored, document)
        if noindex := page_rules(response).get("noindex"):
            self.withdraw(row, State.NOINDEX, noindex)
        elif document.expires is not None and document.expires <= self._context.now:
            self.expire(row, document.expires)

    def expire(self, row: UrlRow, expires: float) -> None:
        """The URL stays on the schedule, so the page comes back if its publisher sets a later time."""
        self.withdraw(row, State.NOINDEX, _EXPIRED(time=f"{moment(expires):%Y-%m-%d %H:%M} UTC"))

    def withdraw(self, row: UrlRow, state: State, reason: str, *, erase: bool = False) -> bool:
        """Give a URL a state in which it has no hit. Return True if it had one."""
        stored = self._store.documents.at(row.id)
        was_searchable = bool(stored and stored.searchable)
        if stored and erase:
            self._store.writer.delete(stored.id)
        elif stored:
            # The owner keeps the copy for a while, but it is not shown against its publisher's wish.
            self._store.writer.hide(stored, self._context.now, noarchive=state in (State.NOINDEX, State.ROBOTS))
        row.set_state(state, reason)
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

    def _update_history(
        self, row: UrlRow, stored: StoredDocument, page: Page | None, fetched: float, *, changed: bool
    ) -> None:
        writer = self._store.writer
        has_newest = not stored.damaged or writer.versions.drop_damaged(stored.id)
        if stored.damaged:
            writer.mark_damaged(stored.id, False)
        if has_newest and not changed:
            if page:  # What else has changed, such as a rule or a declared field, must be there for `reextract`.
                writer.versions.replace_page(stored.id, page)
            return
        newest = writer.versions.page(stored.id) if page and has_newest else None
        if page and newest and newest.body == page.body:
            # The page is the same, and only our reading of it has changed.
            writer.versions.correct(stored.id, stored.document)
        else:
            writer.add_version(stored, page, fetched, self._context.source(row).keep_versions)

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


def _is_edited(stored: StoredDocument, document: Document, fingerprint: Fingerprint) -> bool:
    old = stored.document
    has_other_byline = stored.readable and old.authors != document.authors
    return stored.digest != fingerprint.digest or has_other_byline or old.published != document.published


def _searched_fields(document: Document) -> Document:
    """Without what mere markup changes. Margins turn into template after they are stored, so both count alike."""
    core = " ".join(blanked(document.text, [*document.template, *document.margins]).split())
    return replace(document, text=core, main="", headings=[], meta={}, template=[], margins=[])
