"""Keeping the media in the results in line with their pages, with the vertical file and with their own files."""

from search.causes import Cause
from search.dedup.fingerprint import digest
from search.document import Document, Medium
from search.ingest.media.describing import described
from search.model import Fingerprint, Role, State
from search.scope import Decision, Scope
from search.store.documents import StoredDocument
from search.store.media import MediaTable
from search.store.tables import Tables
from search.store.urls import Origin, Tier, UrlRow
from search.vertical import Vertical

_FEW_PAGES = 5
_MANY_PAGES = 50
_AFTER_PAGES = -1e9  # A priority below that of any page.

_LISTED = Cause("media_listed", "It is found by type:%(type)s, and leads to its page %(url)s.")
_REPEATED = Cause("media_repeated", "So many pages show it that it is taken for a logo or another part of the layout.")
_MEDIA_OFF = Cause("media_off", "The source %(source)s does not have media = true.")


class MediaCatalogue:
    """For one step of a transaction. A media URL is in the table only as long as a page in the results shows it."""

    def __init__(self, store: Tables, vertical: Vertical, scope: Scope, now: float) -> None:
        self._store, self._vertical, self._scope, self._now = store, vertical, scope, now
        self._table = MediaTable(store.db)
        self._last_page: StoredDocument | None = None

    def follow_pages(self, after_change: int) -> None:
        """Take in whatever has happened to pages since that change number: new, edited, moved, hidden or deleted."""
        if self._table.is_empty() and not any(source.media for source in self._vertical.sources.values()):
            return
        touched: set[int] = set()
        for page_id in self._table.pages_changed_after(after_change):
            page, words = self._page(page_id), {}
            for medium in page.document.media if page and page.searchable else ():
                row = self._row(medium.url, _role(medium))
                words[row.id] = len(f"{medium.title} {medium.alt} {medium.caption}".split())
            touched |= self._table.set_showings(page_id, words)
        for row in self._store.urls.many(sorted(touched)):
            self._review(row)

    def review(self, row: UrlRow) -> None:
        """For a media URL whose file or scope may have changed."""
        is_part = row.role in (Role.POSTER, Role.SUBTITLES)
        for each in self._store.urls.many(self._table.users_of(row.id) if is_part else [row.id]):
            self._review(each)

    def _review(self, row: UrlRow) -> None:
        pages = self._table.pages_showing(row.id, _MANY_PAGES)
        page = self._page(pages[0]) if pages else None
        shown = page.document.media if page else ()
        medium = next((each for each in shown if UrlRow.key_of(each.url, _role(each)) == row.key), None)
        if not (page and medium and self._admit(row, self._judge(row, page, len(pages)), not medium.is_player)):
            self._unlist(row)
            if not pages:
                self._forget(row)
        elif medium.is_player or self._table.text(row.id) is not None:
            subtitles = [self._table.text(part.id) or "" for part in self._parts(row, medium, page)]
            self._list(row, described(medium, page.document, subtitles), page)
        else:
            self._unlist(row)

    def _judge(self, row: UrlRow, page: StoredDocument, pages: int) -> Decision:
        """Media may lie on any public host. The block list and the source's `exclude` hold."""
        if page.source not in self._vertical.sources or not self._vertical.source(page.source).media:
            return Decision(None, State.OUT_OF_SCOPE, _MEDIA_OFF(source=page.source or ""))
        is_on_most = pages >= _FEW_PAGES and 2 * pages > self._store.documents.count(page.source, page.host)
        if row.role == Role.IMAGE and (is_on_most or pages >= _MANY_PAGES):
            return Decision(None, State.OUT_OF_SCOPE, _REPEATED())
        return self._scope.decide(row.url, page.source, Role(row.role))

    def _admit(self, row: UrlRow, decision: Decision, is_fetched: bool = True) -> bool:
        if decision.source is None:
            row.set_state(decision.state, decision.reason)
            row.schedule(None)
            row.lease = None
            row.forget_validators()
            self._table.delete_file(row.id)
        elif row.due is None and is_fetched:
            row.set_state(State.QUEUED)
            row.queue(self._now, Tier.REVISIT, _AFTER_PAGES)  # The one tier that a full vertical leaves open.
            self._store.hosts.get(row.host)
        row.source = decision.source or row.source
        self._store.urls.save(row)
        return decision.source is not None

    def _parts(self, row: UrlRow, medium: Medium, page: StoredDocument) -> list[UrlRow]:
        wanted = [(medium.poster, Role.POSTER), *((url, Role.SUBTITLES) for url in medium.subtitles)]
        parts = {part.id: part for part in (self._row(url, role) for url, role in wanted if url)}
        self._set_parts(row, list(parts))
        return [part for part in parts.values() if self._admit(part, self._judge(part, page, 1))]

    def _set_parts(self, row: UrlRow, parts: list[int]) -> None:
        for unused in self._store.urls.many(self._table.set_parts(row.id, parts)):
            self._forget(unused)

    def _list(self, row: UrlRow, document: Document, page: StoredDocument) -> None:
        """It has no bands and a digest of its own, so that it is nobody's duplicate. Its site is that of its page."""
        writer, stored = self._store.writer, self._store.documents.at(row.id)
        fingerprint = Fingerprint(digest(row.key, document.title, document.text), ())
        if stored and (stored.damaged or not stored.searchable or stored.host != page.host):
            writer.delete(stored.id)
            stored = None
        if stored is None:
            stored = writer.add(row, document, fingerprint, self._now, host=page.host)
            writer.add_version(stored, None, self._now, 1)
        elif stored.document != document:
            writer.rewrite(stored, document, fingerprint)
            writer.versions.correct(stored.id, document)
        writer.reassign(row)
        row.referrer_id = page.url_id
        row.set_state(State.INDEXED, _LISTED(type=document.type, url=page.document.url))
        self._store.urls.save(row)

    def _unlist(self, row: UrlRow) -> None:
        if stored := self._store.documents.at(row.id):
            self._store.writer.delete(stored.id)
        self._set_parts(row, [])

    def _forget(self, row: UrlRow) -> None:
        self._table.delete_file(row.id)
        self._store.urls.delete(row)

    def _page(self, page_id: int) -> StoredDocument | None:
        """The media of one page mostly follow each other."""
        if self._last_page is None or self._last_page.id != page_id:
            self._last_page = self._store.documents.get(page_id)
        return self._last_page

    def _row(self, url: str, role: Role) -> UrlRow:
        if (row := self._store.urls.find(UrlRow.key_of(url, role))) is None:
            self._store.urls.save(row := UrlRow.new(url, self._now, Origin.SHOWN, None, role))
        return row


def _role(medium: Medium) -> Role:
    return Role.IMAGE if medium.type == "image" else Role.RECORDING
