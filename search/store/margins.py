"""What search.index.templates reads and writes: the margins of stored pages, and the lines that folders repeat."""

import json
from typing import NamedTuple

from search.document import Span
from search.store import compression
from search.store.checksums import checksum
from search.store.database import Database


class FolderMargins(NamedTuple):
    sample: list[tuple[int, int]]
    lines: frozenset[int]


class StoredPage(NamedTuple):
    id: int
    change: int
    url: str
    text: str
    margins: list[Span]
    template: list[Span]
    repeated: list[Span]


class Margins:
    def __init__(self, db: Database) -> None:
        self._db = db

    def changed(self, after: int, until: int, limit: int) -> list[tuple[int, int, str]]:
        """The change number, id and URL of the next searchable HTML pages."""
        query = (
            "SELECT change, id, url FROM documents WHERE change > ? AND change <= ? AND searchable AND +type = 'html'"
            " ORDER BY change LIMIT ?"
        )
        return [tuple(row) for row in self._db.execute(query, (after, until, limit))]

    def under(self, prefix: str) -> list[int]:
        query = "SELECT id FROM documents WHERE type = 'html' AND url >= :at AND url < :at || char(127) AND +searchable"
        return self._db.column(query, {"at": prefix})

    def page(self, document_id: int) -> StoredPage | None:
        """None if it is damaged or no longer searchable."""
        row = self._db.one(
            "SELECT change, url, title, content, checksum FROM documents JOIN contents ON document_id = id"
            " WHERE id = ? AND searchable",
            (document_id,),
        )
        if row is None or row["checksum"] != checksum(row["url"], row["title"], row["content"]):
            return None
        try:
            content = json.loads(compression.decompress(row["content"]))
        except (compression.ZstdError, ValueError):
            return None
        spans = ([(start, end) for start, end in content.get(name, ())] for name in StoredPage._fields[-3:])
        return StoredPage(document_id, row["change"], row["url"], content["text"], *spans)

    def set_repeated(self, page: StoredPage, spans: list[Span], *, renumber: bool) -> None:
        """Unless the page has changed since it was read. Call it inside a transaction."""
        query = "SELECT title, content FROM documents JOIN contents ON document_id = id WHERE id = ? AND change = ?"
        if row := self._db.one(query, (page.id, page.change)):
            fields = json.loads(compression.decompress(row["content"])) | {"repeated": spans}
            content = compression.compress(json.dumps(fields).encode())
            values = (content, checksum(page.url, row["title"], content), page.id)
            self._db.execute("UPDATE contents SET content = ?, checksum = ? WHERE document_id = ?", values)
            if renumber:
                self._db.execute("UPDATE documents SET change = ? WHERE id = ?", (self._db.next_change(), page.id))

    def folder(self, prefix: str) -> FolderMargins:
        sample, lines = self._db.one("SELECT sample, lines FROM folders WHERE prefix = ?", (prefix,)) or ("[]", "[]")
        return FolderMargins([*map(tuple, json.loads(sample))], frozenset(json.loads(lines)))

    def save_folder(self, prefix: str, folder: FolderMargins) -> None:
        values = (prefix, json.dumps(folder.sample), json.dumps(sorted(folder.lines)))
        self._db.execute("REPLACE INTO folders VALUES (?, ?, ?)", values)
