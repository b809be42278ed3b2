"""Checking the store, and copying it while it is in use."""

import sqlite3
from contextlib import closing
from pathlib import Path

from search.errors import StoreError
from search.store.database import Database
from search.store.documents import Documents
from search.store.versions import Versions

# What SQLite cannot know to check: each query finds the URLs that break one of the store's own rules.
_RULES = {
    "Documents missing from the URL table": "SELECT url FROM documents WHERE url_id NOT IN (SELECT id FROM urls)",
    "Versions of no document": "SELECT url FROM versions WHERE document_id NOT IN (SELECT id FROM documents)",
}


def faults(db: Database) -> list[str]:
    """What is wrong with the store's structure, as sentences."""
    try:
        with db.transaction(write=False):
            if (report := db.column("PRAGMA integrity_check(5)")) != ["ok"]:
                return [f"SQLite reports: {' '.join(line.split())[:300]}" for line in report]
            found = {rule: db.column(query) for rule, query in _RULES.items()}
    except (sqlite3.DatabaseError, StoreError) as error:
        return [f"SQLite cannot read it: {error.__cause__ or error}."]
    return [f"{rule}: {len(broken):,}, such as {broken[0]}" for rule, broken in found.items() if broken]


def damaged_documents(db: Database) -> list[int]:
    """The URL ids of the documents whose text, versions or stored copies are missing or fail their checksums."""
    documents, versions = Documents(db), Versions(db)
    with db.transaction(write=False):
        return [
            stored.url_id
            for stored in filter(None, map(documents.get, db.column("SELECT id FROM documents")))
            if not (stored.readable and versions.are_sound(stored.id))
        ]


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
