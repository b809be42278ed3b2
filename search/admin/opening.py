"""Opening a vertical's store for a command."""

import math
import time

from search.errors import IndexRefusedError, IndexUnavailableError, NotCrawledError
from search.store import pending
from search.store.database import FILE_NAME, Database
from search.vertical import Vertical


def has_only_the_index(vertical: Vertical) -> bool:
    """Whether this machine searches a cluster, and has no store."""
    return vertical.engine == "opensearch" and not (vertical.data / FILE_NAME).exists()


def open_store(vertical: Vertical, *, create: bool = False, expire: bool = True) -> Database:
    """Open the store, and first finish a `remove` that was killed and withdraw the pages that have expired.

    A search leaves those pages out by itself, so it need not `expire` them, which would wait for a crawl's writes.
    """
    if not create and has_only_the_index(vertical):
        raise NotCrawledError(
            f"This needs the store of {vertical.name}, which is on the machine that crawls it. Here there is only its "
            f"OpenSearch index. If it has not been crawled anywhere yet, run: searchbot crawl {vertical.name}"
        )
    if has_only_the_index(vertical):
        _refuse_a_second_store(vertical)
    db = Database(vertical.data, create=create)
    try:
        finish_pending(vertical, db, expire=expire)
    except BaseException:
        db.close()
        raise
    return db


def finish_pending(vertical: Vertical, db: Database, *, expire: bool = True) -> None:
    if not db.read_only and pending.exists(db, time.time() if expire else -math.inf):
        from search.ingest import takedowns  # Slow to import, and seldom needed.

        takedowns.finish_pending(vertical, db, time.time())


def _refuse_a_second_store(vertical: Vertical) -> None:
    """It could never use the index, and this machine could no longer search it."""
    from search.index.backends import open_engine
    from search.index.engine import UnusableIndexError

    try:
        open_engine(vertical).resume()
    except IndexRefusedError:
        raise
    except (UnusableIndexError, IndexUnavailableError):
        return
    raise IndexRefusedError(
        f"The index of {vertical.name} at {vertical.opensearch.url} belongs to another store. Do this on the machine "
        f"that has it, or set another opensearch.index in {vertical.path.name}, or delete the index in the cluster."
    )
