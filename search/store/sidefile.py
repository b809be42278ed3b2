"""Small SQLite files that the server keeps beside the store, so that it never waits for a crawl's transaction."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from search.errors import StoreError

_BUSY_SECONDS = 10


@contextmanager
def side_file(path: Path, schema: str) -> Iterator[sqlite3.Connection]:
    """One transaction. `schema` runs first each time, so it must say IF NOT EXISTS."""
    try:
        with closing(sqlite3.connect(path, _BUSY_SECONDS)) as connection, connection:
            connection.executescript(schema)
            yield connection
    except sqlite3.DatabaseError as error:
        raise StoreError(f"{path}: {error}. Check the disk and the folder's permissions.") from error
