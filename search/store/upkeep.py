"""Checking the store, and copying it while it is in use."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path

import zstandard

from search.errors import StoreError
from search.store.database import Database

# What SQLite cannot know to check: each query finds the URLs that break one of the store's own rules.
_RULES = {
    "Documents with no text": "SELECT url FROM documents WHERE id NOT IN (SELECT document_id FROM contents)",
    "Documents with no version": "SELECT url FROM documents WHERE id NOT IN (SELECT document_id FROM versions)",
    "Documents missing from the URL table": "SELECT url FROM documents WHERE url_id NOT IN (SELECT id FROM urls)",
    "Versions of no document": "SELECT url FROM versions WHERE document_id NOT IN (SELECT id FROM documents)",
}
_COMPRESSED = {
    "Documents whose text is damaged": "SELECT url, content FROM documents JOIN contents ON document_id = id",
    "Stored copies that are damaged": "SELECT url, text, body FROM versions",
}


def faults(db: Database) -> list[str]:
    """What is wrong with the store, as sentences. It reads every page, in one consistent view."""
    try:
        with db.transaction(write=False):
            if (report := db.column("PRAGMA integrity_check(5)")) != ["ok"]:
                return [f"SQLite reports: {' '.join(line.split())[:300]}" for line in report]
            found = {rule: db.column(query) for rule, query in _RULES.items()}
            found |= {rule: list(_undecodable(db, query)) for rule, query in _COMPRESSED.items()}
    except (sqlite3.DatabaseError, StoreError) as error:
        return [f"SQLite cannot read it: {error.__cause__ or error}."]
    return [f"{rule}: {len(broken):,}, such as {broken[0]}" for rule, broken in found.items() if broken]


def copy(db: Database, path: Path) -> int:
    """Write the store as it is at one moment into the empty file `path`. Returns its searchable documents."""
    try:
        db.execute("VACUUM INTO ?", (str(path),))
        with closing(sqlite3.connect(path, isolation_level=None)) as backup:
            # Once restored, the copy gives out change numbers again that an index may have seen. With an identity
            # of its own, it is never taken for the store that such an index was built from.
            backup.execute("UPDATE settings SET value = lower(hex(randomblob(8))) WHERE key = 'identity'")
            backup.execute("PRAGMA journal_mode = WAL").fetchall()
            return int(backup.execute("SELECT count(*) FROM documents WHERE searchable").fetchone()[0])
    except (sqlite3.DatabaseError, StoreError) as error:
        raise StoreError(
            f"The backup was not made: {error.__cause__ or error}. Check the space in {path.parent}, "
            f"and run: searchbot check {db.folder.name}"
        ) from None


def _undecodable(db: Database, query: str) -> Iterator[str]:
    decompressor = zstandard.ZstdDecompressor()
    for url, *blobs in db.execute(query):
        try:
            for blob in filter(None, blobs):
                decompressor.decompress(blob)
        except zstandard.ZstdError:
            yield url
