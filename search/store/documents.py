"""Reading documents and their versions."""

import json
import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, fields
from typing import Any

from search.document import Document, Medium, Section, Span
from search.filetypes import MEDIA_TYPES
from search.model import Page, Role
from search.store import compression
from search.store.checksums import checksum, report_damage
from search.store.database import Database, Row
from search.store.urls import UrlRow
from search.store.versions import StoredVersion, Versions

COLUMNS = ("url", "title", "type", "language", "published", "canonical")
FLAGS = ("paywalled", "noarchive", "nosnippet")
# Every other field of a document is kept in one compressed JSON object.
BULKY = tuple(field.name for field in fields(Document) if field.name not in COLUMNS + FLAGS)
_SPANS = [field.name for field in fields(Document) if field.type == list[Span]]

NOT_MEDIA = f"type NOT IN {MEDIA_TYPES}"


@dataclass(slots=True)
class StoredDocument:
    """A document with what the store knows of it. The migrations explain the fields."""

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
    version: int = 0  # How many versions it has had, also those that are no longer kept.
    damaged: bool = False  # It, or a version of it, has to be stored anew.
    readable: bool = True  # If not, `document` has no text and none of the bulky fields.

    @property
    def edited(self) -> bool:
        return self.version > 1


_KNOWN = [name for name in StoredDocument.__slots__ if name not in ("document", "readable")]
_SELECT = (
    f"SELECT {', '.join(f'd.{name}' for name in (*COLUMNS, *FLAGS, *_KNOWN))}, c.content, c.checksum"
    " FROM documents d LEFT JOIN contents c ON c.document_id = d.id"
)


class Documents:
    def __init__(self, db: Database) -> None:
        self._db = db

    def get(self, document_id: int) -> StoredDocument | None:
        return next(self._select("WHERE d.id = ?", document_id), None)

    def many(self, ids: Sequence[int]) -> dict[int, StoredDocument]:
        """For showing and indexing: without those that are damaged, or have expired and are still to be withdrawn."""
        return {stored.id: stored for stored in map(shown_from, self.rows(ids)) if stored}

    def rows(self, ids: Sequence[int]) -> list[Row]:
        """What `many` reads, still packed."""
        condition = "WHERE d.id IN (SELECT value FROM json_each(?)) AND NOT (searchable AND ifnull(expires <= ?, 0))"
        return self._db.execute(f"{_SELECT} {condition}", (json.dumps(list(ids)), time.time())).fetchall()

    def at(self, url_id: int) -> StoredDocument | None:
        return next(self._select("WHERE d.url_id = ?", url_id), None)

    def at_key(self, key: str) -> StoredDocument | None:
        """The document of a URL, searchable or not; or its target's, if it moved or is a duplicate with no copy."""
        return self._at_key(key) or self.media_at(key)

    def media_at(self, key: str) -> StoredDocument | None:
        """The document of a URL as an image, audio or video."""
        return self._at_key(UrlRow.key_of(key, Role.IMAGE)) or self._at_key(UrlRow.key_of(key, Role.RECORDING))

    def _at_key(self, key: str) -> StoredDocument | None:
        for _ in range(10):
            row = self._db.one(
                "SELECT u.id, t.key FROM urls u LEFT JOIN urls t ON t.id = u.target_id AND u.state IN "
                "('moved', 'duplicate') WHERE u.key = ?",
                (key,),
            )
            stored = self.at(row[0]) if row else None
            if stored and (expires := stored.document.expires) is not None and expires <= time.time():
                stored.searchable, stored.document.noarchive = False, True  # As it will be once it is withdrawn.
            if row is None or stored or row[1] is None:
                return stored
            key = row[1]
        return None

    def each(self, *, searchable_only: bool = True) -> Iterator[StoredDocument]:
        """Every readable document but media, by id, read in small steps so that no transaction stays open."""
        last = 0
        condition = f"WHERE d.id > ? AND d.searchable >= ? AND {NOT_MEDIA} ORDER BY d.id LIMIT 100"
        while batch := list(self._select(condition, last, searchable_only)):
            yield from filter(_may_be_shown, batch)
            last = batch[-1].id

    def count(self, source: str | None = None, host: str | None = None) -> int:
        """How many are searchable, apart from media: in all, in a source, or on one host of a source."""
        given = {name: value for name, value in (("source", source), ("host", host)) if value is not None}
        condition = " AND ".join(["1", *(f"{name} = :{name}" for name in given)])
        return int(self._db.value(f"SELECT total(documents) FROM tallies WHERE {condition}", given))

    def urls(self) -> Iterator[str]:
        """The URL of every document, searchable or not."""
        return (row[0] for row in self._db.execute("SELECT url FROM documents ORDER BY id"))

    def on_host(self, host: str) -> Iterator[StoredDocument]:
        """The host's searchable documents but media, read one at a time."""
        ids = self._db.column(f"SELECT id FROM documents WHERE host = ? AND searchable AND {NOT_MEDIA}", (host,))
        return filter(None, map(self.get, ids))

    def versions(self, document_id: int) -> list[StoredVersion]:
        return Versions(self._db).of(document_id)

    def page(self, document_id: int, version_id: int | None = None) -> Page | None:
        return Versions(self._db).page(document_id, version_id)

    def _select(self, condition: str, *parameters: Any) -> Iterator[StoredDocument]:
        return map(_stored, self._db.execute(f"{_SELECT} {condition}", parameters).fetchall())


def shown_from(row: Row) -> StoredDocument | None:
    """None if it is damaged."""
    return stored if _may_be_shown(stored := _stored(row)) else None


def _stored(row: Row) -> StoredDocument:
    content, columns = _content(row), iter(row[:-2])
    values = content or {"text": ""}
    values.update(zip(COLUMNS, columns, strict=False))
    values.update(zip(FLAGS, map(bool, columns), strict=False))
    stored = StoredDocument(Document(**values), *columns)
    stored.searchable, stored.readable = bool(stored.searchable), bool(content)
    stored.damaged = bool(stored.damaged) or not content
    return stored


def _content(row: Row) -> dict[str, Any] | None:
    """None if it is damaged. A checksum that was taken during a migration may be that of older damage."""
    if row["checksum"] != checksum(row["url"], row["title"], row["content"]):
        return None
    try:
        content: dict[str, Any] = json.loads(compression.decompress(row["content"]).decode())
    except (compression.ZstdError, ValueError):
        return None
    return content_from_json(content)


def content_from_json(content: dict[str, Any]) -> dict[str, Any]:
    """A document's fields with their tuples again, of which JSON made lists."""
    sections = [Section(start, end, anchor, tuple(above)) for start, end, anchor, above in content.get("sections", ())]
    media = [Medium._make(tuple(v) if isinstance(v, list) else v for v in each) for each in content.get("media", ())]
    spans = {name: [*map(tuple, content[name])] for name in _SPANS if content.get(name)}
    return {**content, **spans, "sections": sections, "media": media}


def _may_be_shown(stored: StoredDocument) -> bool:
    if not stored.readable:
        report_damage(stored.document.url)
    return stored.readable
