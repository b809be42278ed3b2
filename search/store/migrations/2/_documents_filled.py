"""Numbers the versions and takes the checksums. Format 1 knew the authors and date of the newest version only."""

import json
from contextlib import suppress

import zstandard

from search.store.checksums import checksum
from search.store.database import Database


def migrate(db: Database) -> None:
    for document_id in db.column("SELECT id FROM documents"):
        query = "SELECT url, title, published, content FROM documents JOIN contents ON document_id = id WHERE id = ?"
        if row := db.one(query, (document_id,)):
            url, title, published, content = row
            total = checksum(url, title, content)
            db.execute("UPDATE contents SET checksum = ? WHERE document_id = ?", (total, document_id))
            _number_versions(db, document_id, _authors(content), published)


def _authors(content: bytes) -> str:
    with suppress(zstandard.ZstdError, ValueError, KeyError):
        return json.dumps(json.loads(zstandard.decompress(content))["authors"])
    return "[]"


def _number_versions(db: Database, document_id: int, authors: str, published: float | None) -> None:
    rows = db.execute(
        "SELECT id, url, title, text, status, headers, body FROM versions WHERE document_id = ? ORDER BY fetched, id",
        (document_id,),
    ).fetchall()
    for number, (version_id, url, title, text, status, headers, body) in enumerate(rows, 1):
        credit = (authors, published) if number == len(rows) else ("[]", None)
        db.execute(
            "UPDATE versions SET number = ?, authors = ?, published = ?, checksum = ?, body_checksum = ? WHERE id = ?",
            (number, *credit, checksum(url, title, text, *credit, None), checksum(status, headers, body), version_id),
        )
    db.execute("UPDATE documents SET version = ? WHERE id = ?", (len(rows), document_id))
