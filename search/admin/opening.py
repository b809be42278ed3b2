"""Opening a vertical's store for a command."""

import time

from search.store import pending
from search.store.database import Database
from search.vertical import Vertical


def open_store(vertical: Vertical, *, create: bool = False) -> Database:
    """Open the store, and first finish a `remove` that was killed and withdraw the pages that have expired."""
    db, now = Database(vertical.data, create=create), time.time()
    try:
        if not db.read_only and pending.exists(db, now):
            from search.ingest import takedowns  # Slow to import, and seldom needed.

            takedowns.finish_pending(vertical, db, now)
    except BaseException:
        db.close()
        raise
    return db
