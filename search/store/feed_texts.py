"""The text that feeds give for their entries, by URL."""

import json

from search.document import Document
from search.store.database import Database
from search.store.urls import UrlRow

_KEPT = ("text", "title", "language", "published", "utc_offset", "authors", "headings")


class FeedTextTable:
    def __init__(self, db: Database) -> None:
        self._db = db

    def get(self, row: UrlRow) -> Document | None:
        content = self._db.value("SELECT content FROM feed_texts WHERE url_id = ?", (row.id,))
        return Document(row.url, **json.loads(content)) if content else None

    def put(self, row: UrlRow, document: Document) -> bool:
        """Return True if the text is new or has changed."""
        query = (
            "INSERT INTO feed_texts VALUES (:id, :content)"
            " ON CONFLICT DO UPDATE SET content = :content WHERE content != :content RETURNING 1"
        )
        content = json.dumps({name: getattr(document, name) for name in _KEPT})
        return bool(self._db.column(query, {"id": row.id, "content": content}))

    def delete(self, row: UrlRow) -> None:
        self._db.execute("DELETE FROM feed_texts WHERE url_id = ?", (row.id,))
