"""Gives stored HTML pages their sections and template, from their stored bodies. No document counts as changed.

The parsers are imported late, since a new store has no need of them.
"""

import json
import logging
from contextlib import suppress

import zstandard

from search.document import Document
from search.store.checksums import checksum
from search.store.database import Database
from search.store.versions import Versions

_WORTH_ANNOUNCING = 100


def migrate(db: Database) -> None:
    if not (ids := db.column("SELECT id FROM documents JOIN contents ON document_id = id WHERE type = 'html'")):
        return
    from search.extract.limits import UnreadableError
    from search.index import templates

    if len(ids) >= _WORTH_ANNOUNCING:
        message = "Upgrading the store of %s, once: its %s pages are read again for their sections."
        logging.getLogger("search").warning(message, db.folder.name, f"{len(ids):,}")
    for document_id in ids:
        with suppress(zstandard.ZstdError, ValueError, KeyError, UnreadableError):  # `check` reports damage.
            _upgrade(db, document_id)
    templates.update(db, renumber=False)


def _upgrade(db: Database, document_id: int) -> None:
    from search.dedup.fingerprint import digest
    from search.extract.upgrade import upgraded

    if (page := Versions(db).page(document_id)) is None:
        return
    row = db.execute(
        "SELECT * FROM documents JOIN contents ON document_id = id WHERE id = ?", (document_id,)
    ).fetchone()
    old = json.loads(zstandard.decompress(row["content"]))
    new = upgraded(old, page)
    packed = zstandard.compress(json.dumps(new).encode())
    total = checksum(row["url"], row["title"], packed)
    db.execute("UPDATE contents SET content = ?, checksum = ? WHERE document_id = ?", (packed, total, document_id))
    if new["text"] != old["text"]:
        current = digest(row["title"], new["text"])
        db.execute("UPDATE documents SET digest = ? WHERE id = ?", (current, document_id))
        db.execute("UPDATE urls SET digest = ? WHERE id = ? AND digest = ?", (current, row["url_id"], row["digest"]))
        version = Document(row["url"], new["text"], row["title"], authors=new["authors"], published=row["published"])
        Versions(db).correct(document_id, version)
