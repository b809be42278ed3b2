"""New stores as copies of one that the migrations have built, which takes longer than many a test."""

import functools
import secrets
import tempfile
from pathlib import Path

from search.store.database import FILE_NAME, Database


def open_store(folder):
    """Like `Database(folder, create=True)`."""
    if (path := folder / FILE_NAME).exists():
        return Database(folder)
    folder.mkdir(parents=True, exist_ok=True)
    path.write_bytes(_built())
    db = Database(folder)
    db.set_setting("identity", secrets.token_hex(8))
    return db


@functools.cache
def _built():
    with tempfile.TemporaryDirectory() as folder:
        Database(Path(folder), create=True).close()
        return Path(folder, FILE_NAME).read_bytes()
