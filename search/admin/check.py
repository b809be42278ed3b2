"""The `check` command: having damaged documents fetched again."""

from typing import NamedTuple

from search.ingest.context import CrawlContext
from search.model import State
from search.store import upkeep
from search.store.database import Database
from search.store.urls import Origin, Tier
from search.vertical import Vertical


class Damaged(NamedTuple):
    url: str
    is_queued: bool  # The next crawl fetches it again.


def find_and_queue(vertical: Vertical, db: Database, now: float) -> list[Damaged]:
    """List the documents that fail a checksum, and queue those that a crawl can store anew."""
    url_ids, context = upkeep.damaged_documents(db), CrawlContext(vertical, db, now)
    if db.read_only or not url_ids:
        return [Damaged(row.url, False) for row in context.store.urls.many(url_ids)]
    found, store = [], context.store
    with context.transaction(now):
        for row in store.urls.many(url_ids):
            if stored := store.documents.at(row.id):
                store.writer.mark_damaged(stored.id)
            is_visited = row.due is not None or row.origin == Origin.EMBEDDED
            if is_queued := is_visited and row.state in (State.INDEXED, State.DUPLICATE):
                row.forget_validators()
                row.lease = None  # A fetch that is under way may end in a 304.
                row.queue(now, Tier.ROOT if row.root else Tier.FRESH, now)
                store.urls.save(row)
            found.append(Damaged(row.url, is_queued))
    return found
