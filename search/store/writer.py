"""Changing documents. Whatever search depends on gets a new change number here, and a deletion a tombstone."""

import json
import time
from collections import Counter
from dataclasses import replace
from typing import Any

from search.document import Document
from search.model import Fingerprint, Page
from search.store import compression
from search.store.checksums import checksum
from search.store.database import Database
from search.store.documents import BULKY, COLUMNS, FLAGS, NOT_MEDIA, Documents, StoredDocument
from search.store.urls import UrlRow
from search.store.versions import Versions


class DocumentWriter:
    def __init__(self, db: Database) -> None:
        self._db = db
        self.versions = Versions(db)

    def add(
        self, row: UrlRow, document: Document, fingerprint: Fingerprint, fetched: float, host: str = ""
    ) -> StoredDocument:
        """A new document, searchable and a story of its own. `host` is its site, if that is not its URL's."""
        known: dict[str, Any] = {"url_id": row.id, "host": host or row.host, "source": row.source, "searchable": True}
        known |= {"change": self._db.next_change(), "digest": fingerprint.digest, "length": 0}
        known |= {"first_seen": fetched, "fetched": fetched, "changed": fetched}
        # A story's id is that of the document that began it.
        next_id = 1 + (self._db.value("SELECT seq FROM sqlite_sequence WHERE name = 'documents'") or 0)
        known |= {"id": next_id, "story": next_id, "version": 0}
        values = known | _columns(document) | {"written": time.time()}
        self._db.execute(f"INSERT INTO documents ({', '.join(values)}) VALUES (:{', :'.join(values)})", values)
        self._write_content(next_id, document, fingerprint)
        return StoredDocument(document, status=None, ip=None, **known)

    def rewrite(self, stored: StoredDocument, document: Document, fingerprint: Fingerprint) -> None:
        self._index_bands(stored.id, present=False)
        self._write_content(stored.id, document, fingerprint, banded=stored.searchable)
        self._change(stored.id, digest=fingerprint.digest, **_columns(document))
        stored.document, stored.digest, stored.readable = document, fingerprint.digest, True

    def amend(self, stored: StoredDocument, document: Document) -> None:
        """Rewrite a document whose title and text stay the same."""
        bands = self._db.value("SELECT bands FROM contents WHERE document_id = ? AND json_valid(bands)", (stored.id,))
        self.rewrite(stored, document, Fingerprint(stored.digest, tuple(json.loads(bands or "[]"))))

    def add_version(self, stored: StoredDocument, page: Page | None, fetched: float, keep: int) -> None:
        """Archive the document as it now stands. It becomes the newest version even if the clock has gone back."""
        self.versions.add(stored.id, stored.document, page, max(fetched, stored.changed), keep)
        length = len(page.body if page else stored.document.text.encode())
        self._db.execute(
            "UPDATE documents SET changed = max(changed, ?), first_seen = min(first_seen, ?), length = ? WHERE id = ?",
            (fetched, fetched, length, stored.id),
        )

    def add_earlier_version(
        self, stored: StoredDocument, document: Document, page: Page, fetched: float, keep: int
    ) -> None:
        """Archive a capture from before the current one, unless it is there already."""
        if fetched < stored.changed and not self.versions.has(stored.id, document):
            self.versions.add(stored.id, document, page, fetched, keep)

    def touch(self, url_id: int, fetched: float, ip: str | None, status: int | None = None) -> None:
        """Record a fetch. It needs no change number, since the index does not hold it."""
        self._db.execute(
            "UPDATE documents SET fetched = ?, ip = coalesce(?, ip), status = coalesce(?, status) WHERE url_id = ?",
            (fetched, ip, status, url_id),
        )

    def show(self, stored: StoredDocument) -> None:
        if not stored.searchable:
            self._change(stored.id, searchable=True, hidden=None)
            self._index_bands(stored.id, present=True)
            stored.searchable = True

    def hide(self, stored: StoredDocument, purge_from: float | None, *, noarchive: bool = False) -> None:
        """Take it out of the results. With `purge_from`, its copy is deleted `keep_gone` after that time."""
        if stored.searchable:
            self._change(stored.id, searchable=False)
            self._index_bands(stored.id, present=False)
            stored.searchable = False
        self._db.execute(
            "UPDATE documents SET hidden = min(coalesce(hidden, :at), :at), noarchive = max(noarchive, :noarchive)"
            " WHERE id = :id",
            {"at": purge_from, "noarchive": noarchive, "id": stored.id},
        )

    def reassign(self, row: UrlRow) -> None:
        """Give a URL's document the URL's source."""
        query = "SELECT id FROM documents WHERE url_id = ? AND source IS NOT ?"
        if document_id := self._db.value(query, (row.id, row.source)):
            self._change(document_id, source=row.source)

    def date(self, url_id: int, published: float) -> None:
        """Give a URL's document a publication time, if it has none."""
        document_id = self._db.value("SELECT id FROM documents WHERE url_id = ? AND published IS NULL", (url_id,))
        if document_id and (stored := Documents(self._db).get(document_id)) and stored.readable:
            self._change(document_id, published=published)
            self.versions.correct(document_id, replace(stored.document, published=published))

    def mark_damaged(self, document_id: int, damaged: bool = True) -> None:
        self._db.execute("UPDATE documents SET damaged = ? WHERE id = ?", (damaged, document_id))

    def merge_stories(self, story: int, into: int) -> None:
        for member in self._db.column("SELECT id FROM documents WHERE story = ?", (story,)):
            self._change(member, story=into)

    def leave_story(self, stored: StoredDocument) -> None:
        others = self._db.column("SELECT id FROM documents WHERE story = :id AND id != :id", {"id": stored.id})
        for member in others:
            self._change(member, story=min(others))
        if stored.story != stored.id:
            self._change(stored.id, story=stored.id)
            stored.story = stored.id

    def merge(self, old: StoredDocument, new: StoredDocument, keep: int) -> None:
        """Make one document of two: the new one's URL and text, the lower id, and the versions of both."""
        survivor, other = sorted((old.id, new.id))
        self.versions.merge(old.id, new.id, keep)
        self._erase(old.id)
        if survivor != new.id:
            self._index_bands(new.id, present=False)
            for table, column in (("documents", "id"), ("contents", "document_id"), ("versions", "document_id")):
                self._db.execute(f"UPDATE {table} SET {column} = ? WHERE {column} = ?", (survivor, new.id))
            self._index_bands(survivor, present=new.searchable)
        self._change(survivor, first_seen=min(old.first_seen, new.first_seen))
        self.merge_stories(other, survivor)
        self._db.execute("INSERT INTO tombstones VALUES (?, ?)", (self._db.next_change(), other))

    def delete(self, document_id: int) -> None:
        self._erase(document_id)
        self._db.execute("INSERT INTO tombstones VALUES (?, ?)", (self._db.next_change(), document_id))

    def hidden(self, source: str | None, before: float) -> list[int]:
        query = "SELECT id FROM documents INDEXED BY documents_hidden WHERE hidden <= ? AND source IS ?"
        return self._db.column(query, (before, source))

    def hidden_sources(self) -> list[str | None]:
        return self._db.column("SELECT DISTINCT source FROM documents INDEXED BY documents_hidden WHERE hidden > 0")

    def oldest(self, source: str) -> tuple[float, int] | None:
        """The date and URL id of a source's oldest searchable document."""
        row = self._db.one(
            "SELECT coalesce(published, first_seen), url_id FROM documents WHERE searchable AND source = ?"
            f" AND {NOT_MEDIA} ORDER BY coalesce(published, first_seen) LIMIT 1",
            (source,),
        )
        return (row[0], row[1]) if row else None

    def popularity(self, url_id: int) -> float:
        return float(self._db.value("SELECT shown FROM documents WHERE url_id = ?", (url_id,)) or 0)

    def count_shown(self, counts: Counter[int]) -> list[int]:
        """Add to the documents' counts of showings, and return their URL ids."""
        query = "UPDATE documents SET shown = shown + ? WHERE id = ? RETURNING url_id"
        return [url_id for shown, times in counts.items() for url_id in self._db.column(query, (times, shown))]

    def fade_shown(self, factor: float) -> None:
        self._db.execute("UPDATE documents SET shown = round(shown * ?, 3) WHERE shown > 0.05", (factor,))

    def _change(self, document_id: int, **values: Any) -> None:
        values |= {"change": self._db.next_change(), "written": time.time()}
        assignments = ", ".join(f"{name} = ?" for name in values)
        self._db.execute(f"UPDATE documents SET {assignments} WHERE id = ?", (*values.values(), document_id))

    def _write_content(self, document_id: int, document: Document, print_: Fingerprint, banded: bool = True) -> None:
        content = compression.compress(json.dumps({name: getattr(document, name) for name in BULKY}).encode())
        values = (document_id, json.dumps(print_.bands), content, checksum(document.url, document.title, content))
        self._db.execute("REPLACE INTO contents (document_id, bands, content, checksum) VALUES (?, ?, ?, ?)", values)
        self._index_bands(document_id, present=banded)

    def _index_bands(self, document_id: int, *, present: bool) -> None:
        """Only searchable documents are found by their bands."""
        bands = (
            "SELECT value FROM json_each((SELECT bands FROM contents WHERE document_id = :id AND json_valid(bands)))"
        )
        add = f"INSERT OR IGNORE INTO bands SELECT value, :id FROM ({bands})"
        remove = f"DELETE FROM bands WHERE document_id = :id AND band IN ({bands})"
        self._db.execute(add if present else remove, {"id": document_id})

    def _erase(self, document_id: int) -> None:
        self._index_bands(document_id, present=False)
        for table, column in (("documents", "id"), ("contents", "document_id"), ("versions", "document_id")):
            self._db.execute(f"DELETE FROM {table} WHERE {column} = ?", (document_id,))


def _columns(document: Document) -> dict[str, Any]:
    return {name: getattr(document, name) for name in (*COLUMNS, *FLAGS, "expires")}
