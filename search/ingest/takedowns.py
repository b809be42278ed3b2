"""Taking down pages that the owner has removed or that have expired."""

import logging
from collections.abc import Iterator
from contextlib import suppress

from filelock import FileLock, Timeout

from search.errors import SearchbotError
from search.ingest.context import CrawlContext
from search.ingest.updater import DocumentUpdater
from search.model import MEDIA_ROLES, State
from search.patterns import Pattern, first_match, host_or_pattern
from search.store import pending, removals
from search.store.database import Database
from search.vertical import Vertical


def lock(vertical: Vertical) -> FileLock:
    """Held while pages are taken down, so that other processes leave the work to its holder."""
    return FileLock(vertical.data / "takedown.lock")


def finish_pending(vertical: Vertical, db: Database, now: float) -> None:
    """Finish a `remove` that was killed and withdraw what has expired, unless another process is at it."""
    try:
        with suppress(Timeout), lock(vertical).acquire(blocking=False):
            take_down(CrawlContext(vertical, db, now))
    except SearchbotError as error:  # The command that was asked for may well work all the same.
        logging.getLogger(__name__).warning("Pages that were removed or have expired are still to be erased. %s", error)


def take_down(context: CrawlContext) -> None:
    """Take the pages out of the store and then the index. A removal stays pending until both are done."""
    from search.index.indexer import catch_up

    db, updater = context.store.db, DocumentUpdater(context)
    patterns = pending.removals(db)
    for ids in _batches_matching(context, [*map(host_or_pattern, patterns)]) if patterns else ():
        with context.transaction(context.now):
            for row in context.store.urls.many(ids):
                if row.role in MEDIA_ROLES:
                    context.media().review(row)
                elif refusal := context.scope.blocks(row.url):
                    row.lease, row.trouble, row.target_id, row.digest = None, "", None, None
                    row.schedule(None)
                    updater.withdraw(row, State.BLOCKED, refusal.reason, erase=True)
    with context.transaction(context.now):
        withdraw_expired(context, updater)
    catch_up(context.vertical, db)
    for pattern in patterns:
        removals.mark_finished(db, pattern)


def withdraw_expired(context: CrawlContext, updater: DocumentUpdater) -> None:
    # A duplicate that takes the place of an expired page may have expired too.
    while expired := pending.expired(context.store.db, context.now):
        rows = context.store.urls.many(list(expired))
        for row in rows:
            updater.expire(row, expired[row.id])
        if not rows:
            return


def _batches_matching(context: CrawlContext, patterns: list[Pattern]) -> Iterator[list[int]]:
    for ids in context.store.urls.id_batches():
        context.store.urls.forget()
        if found := [row.id for row in context.store.urls.many(ids) if first_match(patterns, row.url)]:
            yield found
