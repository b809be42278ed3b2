"""Bringing the index up to date with the store.

Entries are written first and the checkpoint is published after. A crash in between repeats work and harms nothing.
"""

import zlib
from collections.abc import Iterator
from contextlib import nullcontext

import numpy as np

from search.index import entries, locks, templates
from search.index.engine import Entry, UnusableIndexError, open_engine
from search.index.linkrank import link_rank
from search.index.table import DocumentTable, Row, lengths
from search.index.validity import differences, purpose, valid_table
from search.store import catalog
from search.store.database import Database
from search.store.documents import Documents, StoredDocument
from search.vertical import Vertical

MAX_ANCHORS = 200  # Different link texts for one document.

_BATCH_DOCUMENTS = 4000
_BATCH_CHARACTERS = 8_000_000
_READ_AT_ONCE = 20


def catch_up(vertical: Vertical, db: Database) -> None:
    """Make all that is stored searchable, with its anchors and link rank."""
    Indexer(vertical, db).update(links=True)


def rebuild(vertical: Vertical, db: Database) -> int:
    """Index everything anew, and give the number of documents. Searches use the old index meanwhile."""
    return Indexer(vertical, db).rebuild()


def compare(vertical: Vertical, db: Database) -> list[str]:
    """How the index differs from the store, as sentences. What a running crawl is about to index is no difference."""
    with nullcontext() if db.read_only else locks.writing(vertical), db.transaction(write=False):
        return differences(vertical, db, running=not db.read_only and locks.is_followed(vertical))


class Indexer:
    """Any number of these may work on one vertical: each takes the lock for one update."""

    def __init__(self, vertical: Vertical, db: Database) -> None:
        self._vertical = vertical
        self._db = db
        self._engine = open_engine(vertical)
        self._verified = False
        self._publishing = True

    def update(self, *, links: bool) -> int:
        """Index what has changed, or everything if the index is unusable. Gives the new checkpoint."""
        with locks.writing(self._vertical):
            try:
                table = self._resume()
                self._advance(table, links=links)
            except UnusableIndexError:
                table = self._rebuild()
        return table.checkpoint

    def rebuild(self) -> int:
        with locks.writing(self._vertical):
            return len(self._rebuild())

    def _resume(self) -> DocumentTable:
        if not self._verified:
            self._engine.verify()
            self._engine.snapshot()
            self._verified = True
        return valid_table(self._engine.resume(), self._vertical, self._db)

    def _rebuild(self) -> DocumentTable:
        table = DocumentTable(purpose(self._vertical, self._db))
        self._engine.start_afresh()
        self._publishing = False
        try:
            self._advance(table, links=True)
        finally:
            self._publishing = True
        self._publish(table)
        return table

    def _publish(self, table: DocumentTable) -> None:
        if self._publishing:
            self._engine.publish(table.to_bytes())

    def _advance(self, table: DocumentTable, *, links: bool) -> None:
        """Up to the change that is the newest now, so that it ends while a crawl goes on."""
        templates.update(self._db)
        goal = catalog.newest_change(self._db)
        while table.checkpoint < goal:
            self._index_batch(table, goal)
            self._publish(table)
        if links and table.links_checkpoint < goal:
            self._index_anchors(table)
            table["link_rank"][:] = link_rank(catalog.outbound_links(self._db), table["url_id"])
            table.links_checkpoint = goal
            self._publish(table)

    def _index_batch(self, table: DocumentTable, goal: int) -> None:
        changes = catalog.changes(self._db, table.checkpoint, _BATCH_DOCUMENTS)
        taken, documents = self._read(changes)
        changed = {change.document_id for change in changes[:taken]}
        rows: list[Row] = []

        def analysed() -> Iterator[Entry]:
            for stored in documents.values():
                languages = entries.analysed_as(stored.document.language, self._vertical.languages)
                entry = entries.text_entry(stored.id, stored.document, languages)
                rows.append(table.row_for(stored, entry))
                table.last_document = (stored.id, stored.change, stored.digest)
                yield entry

        if changed:
            gone = changed - documents.keys()
            self._engine.write(analysed(), [*map(entries.text_key, changed), *map(entries.anchors_key, gone)])
            table.replace(list(changed), rows)
        is_all = taken == len(changes) < _BATCH_DOCUMENTS
        table.checkpoint = max(goal if is_all else 0, changes[taken - 1].number if taken else 0)

    def _read(self, changes: list[catalog.Change]) -> tuple[int, dict[int, StoredDocument]]:
        """As many of the changes as fit in a batch, and the searchable documents among them."""
        documents: dict[int, StoredDocument] = {}
        taken = characters = 0
        while taken < len(changes) and characters < _BATCH_CHARACTERS:
            ids = [change.document_id for change in changes[taken : taken + _READ_AT_ONCE]]
            taken += len(ids)
            for stored in Documents(self._db).many(ids).values():
                if stored.searchable:
                    stored.document.main = ""  # Not indexed, and as large as the text.
                    documents[stored.id] = stored
                    characters += len(stored.document.text)
        return taken, documents

    def _index_anchors(self, table: DocumentTable) -> None:
        ids = np.array(catalog.relinked(self._db, table.links_checkpoint), np.int64)
        rows = table.rows_of(ids[np.isin(ids, table["id"])]).tolist()
        for start in range(0, len(rows), _BATCH_DOCUMENTS):
            batch = [
                entry for row in rows[start : start + _BATCH_DOCUMENTS] if (entry := self._new_anchors(table, row))
            ]
            if batch:
                self._engine.write([each for each in batch if each.counted["anchors"]], [each.key for each in batch])

    def _new_anchors(self, table: DocumentTable, row: int) -> Entry | None:
        """None if they are as they were indexed."""
        document_id = int(table["id"][row])
        anchors = catalog.anchors(self._db, document_id, MAX_ANCHORS)
        languages = entries.analysed_as(table.labels["language"][table["language"][row]], self._vertical.languages)
        digest = zlib.crc32(ascii((anchors, languages)).encode()) if anchors else 0
        if digest == table["anchors_digest"][row]:
            return None
        entry = entries.anchors_entry(document_id, anchors, languages)
        table["anchors_digest"][row], table["anchors_length"][row] = digest, lengths(entry)["anchors_length"]
        return entry
