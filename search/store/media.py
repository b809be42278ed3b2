"""Which pages show which media, and what is kept of the media files. URLs and pages are given by their ids."""

import json
from collections.abc import Collection, Mapping

from search.model import MediaFile
from search.store.database import Database
from search.store.documents import NOT_MEDIA


class MediaTable:
    def __init__(self, db: Database) -> None:
        self._db = db

    def is_empty(self) -> bool:
        return self._db.value("SELECT 1 FROM showings LIMIT 1") is None

    def counts(self, source: str) -> dict[str, int]:
        """How many of each type are in the results."""
        query = (
            "SELECT type, count(*) FROM documents WHERE url_id IN (SELECT url_id FROM showings) AND +source = ?"
            " GROUP BY 1 ORDER BY 2 DESC"
        )
        return dict(self._db.execute(query, (source,)).fetchall())

    def pages_changed_after(self, change: int) -> list[int]:
        """Also those that were deleted."""
        return self._db.column(
            f"SELECT id FROM documents WHERE change > :change AND {NOT_MEDIA}"
            " UNION SELECT document_id FROM tombstones WHERE change > :change",
            {"change": change},
        )

    def set_showings(self, page_id: int, words: Mapping[int, int]) -> set[int]:
        """Return the media that the page shows now or showed before."""
        before = self._db.column("DELETE FROM showings WHERE page_id = ? RETURNING url_id", (page_id,))
        for url_id, count in words.items():
            self._db.execute("INSERT INTO showings VALUES (?, ?, ?)", (url_id, page_id, count))
        return {*before, *words}

    def pages_showing(self, url_id: int, limit: int) -> list[int]:
        """The one that says most about it first."""
        query = "SELECT page_id FROM showings WHERE url_id = ? ORDER BY words DESC, page_id LIMIT ?"
        return self._db.column(query, (url_id, limit))

    def set_parts(self, url_id: int, parts: Collection[int]) -> list[int]:
        """Return the former parts that nothing uses any more."""
        before = self._db.column("DELETE FROM media_parts WHERE url_id = ? RETURNING part_id", (url_id,))
        self._db.execute("INSERT INTO media_parts SELECT ?, value FROM json_each(?)", (url_id, json.dumps([*parts])))
        return [part for part in before if not self.users_of(part, 1)]

    def users_of(self, part_id: int, limit: int = -1) -> list[int]:
        return self._db.column("SELECT url_id FROM media_parts WHERE part_id = ? LIMIT ?", (part_id, limit))

    def text(self, url_id: int) -> str | None:
        """None if nothing is kept of the file."""
        text: str | None = self._db.value("SELECT text FROM media_files WHERE url_id = ?", (url_id,))
        return text

    def thumbnail(self, url_id: int) -> bytes | None:
        """Its own, or its poster's."""
        thumbnail: bytes | None = self._db.value(
            "SELECT thumbnail FROM media_files WHERE length(thumbnail)"
            " AND url_id IN (SELECT :id UNION ALL SELECT part_id FROM media_parts WHERE url_id = :id)",
            {"id": url_id},
        )
        return thumbnail

    def put_file(self, url_id: int, file: MediaFile) -> None:
        self._db.execute("REPLACE INTO media_files VALUES (?, ?, ?)", (url_id, file.text, file.thumbnail))

    def delete_file(self, url_id: int) -> None:
        self._db.execute("DELETE FROM media_files WHERE url_id = ?", (url_id,))
