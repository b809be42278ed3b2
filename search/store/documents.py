"""Reading documents and their versions."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import zstandard

from search.document import Document, Section
from search.model import Page
from search.store.database import Database, Row

COLUMNS = ("url", "title", "type", "language", "published", "canonical")
FLAGS = ("paywalled", "noarchive", "nosnippet")
BULKY = (
    "text",
    "authors",
    "description",
    "headings",
    "alt",
    "main",
    "meta",
    "max_snippet",
    "expires",
    "utc_offset",
    "sections",
    "template",
    "unquotable",
    "fields",
)

_SELECT = "SELECT d.*, c.content FROM documents d JOIN contents c ON c.document_id = d.id"


@dataclass(slots=True)
class StoredDocument:
    """A document with what the store knows of it. migrations/1/documents.sql explains the fields."""

    document: Document
    id: int
    url_id: int
    change: int
    searchable: bool
    story: int
    host: str
    source: str | None
    digest: str
    length: int
    status: int | None
    ip: str | None
    first_seen: float
    fetched: float
    changed: float


@dataclass(frozen=True, slots=True)
class StoredVersion:
    id: int
    fetched: float
    url: str
    title: str
    text: str


class Documents:
    def __init__(self, db: Database) -> None:
        self._db = db

    def get(self, document_id: int) -> StoredDocument | None:
        return next(self._select("WHERE d.id = ?", document_id), None)

    def many(self, ids: Sequence[int]) -> dict[int, StoredDocument]:
        found = self._select("WHERE d.id IN (SELECT value FROM json_each(?))", json.dumps(list(ids)))
        return {stored.id: stored for stored in found}

    def at(self, url_id: int) -> StoredDocument | None:
        return next(self._select("WHERE d.url_id = ?", url_id), None)

    def at_key(self, key: str) -> StoredDocument | None:
        """The document of a URL, searchable or not; or its target's, if it moved or is a duplicate with no copy."""
        for _ in range(10):
            row = self._db.one(
                "SELECT u.id, t.key FROM urls u LEFT JOIN urls t ON t.id = u.target_id AND u.state IN "
                "('moved', 'duplicate') WHERE u.key = ?",
                (key,),
            )
            stored = self.at(row[0]) if row else None
            if row is None or stored or row[1] is None:
                return stored
            key = row[1]
        return None

    def each(self, *, searchable_only: bool = True) -> Iterator[StoredDocument]:
        """Every document by id, read in small steps so that no transaction stays open."""
        last = 0
        condition = "WHERE d.id > ? AND d.searchable >= ? ORDER BY d.id LIMIT 100"
        while batch := list(self._select(condition, last, searchable_only)):
            yield from batch
            last = batch[-1].id

    def count(self, source: str | None = None, host: str | None = None) -> int:
        """How many are searchable: in all, in a source, or on one host of a source."""
        given = {name: value for name, value in (("source", source), ("host", host)) if value is not None}
        condition = " AND ".join(["1", *(f"{name} = :{name}" for name in given)])
        return int(self._db.value(f"SELECT total(documents) FROM tallies WHERE {condition}", given))

    def urls(self) -> Iterator[str]:
        """Of every document, searchable or not."""
        return (row[0] for row in self._db.execute("SELECT url FROM documents ORDER BY id"))

    def on_host(self, host: str) -> Iterator[StoredDocument]:
        """The searchable ones, each read when its turn comes."""
        ids = self._db.column("SELECT id FROM documents WHERE host = ? AND searchable", (host,))
        return filter(None, map(self.get, ids))

    def versions(self, document_id: int) -> list[StoredVersion]:
        """Oldest first."""
        rows = self._db.execute(
            "SELECT id, fetched, url, title, text FROM versions WHERE document_id = ? ORDER BY fetched, id",
            (document_id,),
        )
        return [StoredVersion(**{**row, "text": zstandard.decompress(row["text"]).decode()}) for row in rows]

    def page(self, document_id: int, version_id: int | None = None) -> Page | None:
        """The stored copy of one version, by default the newest. A document imported as text has none."""
        row = self._db.one(
            "SELECT url, body, headers, status FROM versions WHERE document_id = ? AND id = coalesce(?, id) "
            "ORDER BY fetched DESC, id DESC LIMIT 1",
            (document_id, version_id),
        )
        if row is None or row["body"] is None:
            return None
        headers = tuple((name, value) for name, value in json.loads(row["headers"]))
        return Page(row["url"], zstandard.decompress(row["body"]), headers, row["status"])

    def _select(self, condition: str, *parameters: Any) -> Iterator[StoredDocument]:
        return map(_stored, self._db.execute(f"{_SELECT} {condition}", parameters).fetchall())


def _stored(row: Row) -> StoredDocument:
    fields = json.loads(zstandard.decompress(row["content"]))
    fields["sections"] = [
        Section(start, end, anchor, tuple(above)) for start, end, anchor, above in fields.get("sections", ())
    ]
    fields |= {name: [tuple(span) for span in fields.get(name, ())] for name in ("template", "unquotable")}
    fields |= {name: row[name] for name in COLUMNS} | {name: bool(row[name]) for name in FLAGS}
    known = {name: row[name] for name in StoredDocument.__slots__[1:]}
    known["searchable"] = bool(row["searchable"])
    return StoredDocument(Document(**fields), **known)
