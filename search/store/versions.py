"""A document's history: each title, text, byline and date that it has had, with the page that they came from."""

import json
from dataclasses import dataclass
from typing import Any

from search.document import Document
from search.model import Page
from search.store import compression
from search.store.checksums import checksum, report_damage
from search.store.database import Database, Row

_TEXT = ("url", "title", "text", "authors", "published", "utc_offset")
_PAGE = ("status", "headers", "body")
_NEWEST_FIRST = "ORDER BY fetched DESC, id DESC"


@dataclass(frozen=True, slots=True)
class StoredVersion:
    id: int
    number: int
    fetched: float
    url: str
    title: str
    text: str
    authors: tuple[str, ...]
    published: float | None
    utc_offset: int | None


class Versions:
    def __init__(self, db: Database) -> None:
        self._db = db

    def of(self, document_id: int) -> list[StoredVersion]:
        """Oldest first, without those that are damaged."""
        rows = self._db.execute(
            f"SELECT id, number, fetched, checksum, {', '.join(_TEXT)} FROM versions WHERE document_id = ?"
            " ORDER BY fetched, id",
            (document_id,),
        )
        return [_version(row) for row in rows.fetchall() if _may_be_read(row, _TEXT, "checksum")]

    def page(self, document_id: int, version_id: int | None = None) -> Page | None:
        """The stored copy of one version, by default the newest. A document imported as text has none."""
        row = self._db.one(
            f"SELECT url, body_checksum, {', '.join(_PAGE)} FROM versions"
            f" WHERE document_id = ? AND id = coalesce(?, id) {_NEWEST_FIRST} LIMIT 1",
            (document_id, version_id),
        )
        if row is None or row["body"] is None or not _may_be_read(row, _PAGE, "body_checksum"):
            return None
        headers = tuple((name, value) for name, value in json.loads(row["headers"]))
        return Page(row["url"], compression.decompress(row["body"]), headers, row["status"])

    def add(self, document_id: int, document: Document, page: Page | None, fetched: float, keep: int) -> None:
        """The oldest versions make room, and the others keep their numbers."""
        number = self._db.value(
            "UPDATE documents SET version = version + 1 WHERE id = ? RETURNING version", (document_id,)
        )
        values = {"document_id": document_id, "number": number, "fetched": fetched}
        values |= _text_columns(document) | _page_columns(page)
        self._db.execute(f"INSERT INTO versions ({', '.join(values)}) VALUES (:{', :'.join(values)})", values)
        if number > keep:
            self._trim(document_id, keep)

    def has(self, document_id: int, document: Document) -> bool:
        """Whether some version has its title and text."""
        return any((each.title, each.text) == (document.title, document.text) for each in self.of(document_id))

    def correct(self, document_id: int, document: Document, version_id: int | None = None) -> None:
        """Replace what was read from the page of one version, by default the newest."""
        row = self._db.one(
            f"SELECT id, url FROM versions WHERE document_id = ? AND id = coalesce(?, id) {_NEWEST_FIRST} LIMIT 1",
            (document_id, version_id),
        )
        if row:
            self._update(row["id"], _text_columns(document, row["url"]))

    def replace_page(self, document_id: int, page: Page) -> None:
        """Give the newest version a later copy of its page, which has the same text."""
        self._update(self._newest(document_id), _page_columns(page))

    def merge(self, old_id: int, new_id: int, keep: int) -> None:
        """Give the document at a page's new URL the old one's versions, and number its own after them."""
        ids = {"old": old_id, "new": new_id}
        same = " AND ".join(f"{name} IS lag({name}) OVER earlier" for name in ("title", "text", "authors"))
        self._db.execute(
            "UPDATE versions SET number = number + (SELECT version FROM documents WHERE id = :old)"
            " WHERE document_id = :new",
            ids,
        )
        self._db.execute("UPDATE versions SET document_id = :new WHERE document_id = :old", ids)
        self._db.execute(
            f"DELETE FROM versions WHERE id IN (SELECT id FROM (SELECT id, {same} AS repeated FROM versions"
            " WHERE document_id = :new WINDOW earlier AS (ORDER BY fetched, id)) WHERE repeated)",
            ids,
        )
        self._db.execute(
            "UPDATE documents SET version = (SELECT coalesce(max(number), 0) FROM versions WHERE document_id = :new)"
            " WHERE id = :new",
            ids,
        )
        self._trim(new_id, keep)

    def are_sound(self, document_id: int) -> bool:
        """Whether the document has a version, and none is damaged."""
        return self._newest(document_id) is not None and not self._damaged(document_id)

    def drop_damaged(self, document_id: int) -> bool:
        """Return True if the newest version is left."""
        newest, damaged = self._newest(document_id), self._damaged(document_id)
        self._db.execute_many("DELETE FROM versions WHERE id = ?", [(each,) for each in damaged])
        return newest is not None and newest not in damaged

    def _update(self, version_id: int | None, values: dict[str, Any]) -> None:
        assignments = ", ".join(f"{name} = ?" for name in values)
        self._db.execute(f"UPDATE versions SET {assignments} WHERE id = ?", (*values.values(), version_id))

    def _newest(self, document_id: int) -> int | None:
        query = f"SELECT id FROM versions WHERE document_id = ? {_NEWEST_FIRST} LIMIT 1"
        newest: int | None = self._db.value(query, (document_id,))
        return newest

    def _damaged(self, document_id: int) -> list[int]:
        rows = self._db.execute("SELECT * FROM versions WHERE document_id = ?", (document_id,))
        return [
            row["id"]
            for row in rows
            if not (_is_sound(row, _TEXT, "checksum") and _is_sound(row, _PAGE, "body_checksum"))
        ]

    def _trim(self, document_id: int, keep: int) -> None:
        self._db.execute(
            "DELETE FROM versions WHERE id IN"
            f" (SELECT id FROM versions WHERE document_id = ? {_NEWEST_FIRST} LIMIT -1 OFFSET ?)",
            (document_id, keep),
        )


def _text_columns(document: Document, url: str | None = None) -> dict[str, Any]:
    # The checksum is of the values as SQLite gives them back, so a date is a float.
    published = None if document.published is None else float(document.published)
    text, authors = compression.compress(document.text.encode()), json.dumps(document.authors)
    values = (url or document.url, document.title, text, authors, published, document.utc_offset)
    return dict(zip(_TEXT, values, strict=True)) | {"checksum": checksum(*values)}


def _page_columns(page: Page | None) -> dict[str, Any]:
    values = (page.status, json.dumps(page.headers), compression.compress(page.body)) if page else (None, None, None)
    return dict(zip(_PAGE, values, strict=True)) | {"body_checksum": checksum(*values)}


def _version(row: Row) -> StoredVersion:
    values = {name: row[name] for name in StoredVersion.__slots__}
    values |= {"text": compression.decompress(row["text"]).decode(), "authors": tuple(json.loads(row["authors"]))}
    return StoredVersion(**values)


def _is_sound(row: Row, columns: tuple[str, ...], total: str) -> bool:
    return bool(row[total] == checksum(*(row[name] for name in columns)))


def _may_be_read(row: Row, columns: tuple[str, ...], total: str) -> bool:
    if not (is_sound := _is_sound(row, columns, total)):
        report_damage(row["url"])
    return is_sound
