"""The `submit` command: queueing URLs for the next crawl."""

import itertools
from collections.abc import Iterable

from search import urls as addresses
from search.causes import Cause
from search.frontier.capacity import room_left
from search.ingest.context import CrawlContext
from search.model import Role, State
from search.reports import Explanation, moment
from search.scope import Scope
from search.store import removals
from search.store.database import Database
from search.store.tables import Tables
from search.store.urls import Origin, Tier, UrlRow
from search.vertical import Vertical

_BATCH = 500

_QUEUED = Cause("submitted", "The next crawl fetches it.")
_QUEUED_AGAIN = Cause("submitted", "The next crawl fetches it again.")
_WAITS_FOR_ROOM = Cause("vertical_full", "It waits for room: the vertical is full (max_documents = %(limit)s).")


def scope_of(vertical: Vertical, db: Database) -> Scope:
    return Scope(vertical, removals.patterns(db))


def submit(vertical: Vertical, db: Database, urls: Iterable[str], now: float) -> list[Explanation]:
    """Queue URLs, new or known, for the next crawl. Each answer is `queued`, or the refusal."""
    context, answers, remaining = CrawlContext(vertical, db, now), [], iter(urls)
    while batch := list(itertools.islice(remaining, _BATCH)):
        with context.transaction(now):
            answers += [_submit(context, text) for text in batch]
    return answers


def queue_key_file(db: Database, url: str, source: str, now: float) -> None:
    store = Tables(db)
    with store.transaction():
        new = UrlRow.new(url, now, Origin.SUBMITTED, source, Role.KEY)
        row = store.urls.find(new.key) or new
        row.queue(now, Tier.ROOT, 1)
        store.urls.save(row)


def _submit(context: CrawlContext, text: str) -> Explanation:
    try:
        url = addresses.typed(text)
    except addresses.BadURLError as error:
        return Explanation(text, State.REJECTED, str(error))
    row = context.row_for(url, Origin.SUBMITTED, None)
    decision = context.scope.decide(url, row.source, Role(row.role), listed=row.origin in (Origin.FEED, Origin.SITEMAP))
    if decision.source is None:
        return Explanation(url, decision.state, decision.reason)
    if row.due is None and row.origin != Origin.EMBEDDED:
        row.origin, row.source = Origin.SUBMITTED, decision.source
        if row.state not in (State.INDEXED, State.DUPLICATE):
            row.set_state(State.QUEUED)
    elif row.origin == Origin.LINK:
        row.origin = Origin.SUBMITTED
    # A fetch that is under way may have been answered before the change that this submission tells of.
    row.lease = None
    row.queue(context.now, Tier.ROOT if row.root else Tier.FRESH, context.now)
    context.store.urls.save(row)
    context.store.writer.reassign(row)
    if row.state != State.INDEXED and context.source(row).kind != "news" and room_left(context) <= 0:
        reason = _WAITS_FOR_ROOM(limit=context.vertical.max_documents or 0)
        return Explanation(url, State.QUEUED, reason, source=decision.source)
    reason = _QUEUED() if row.fetched is None else _QUEUED_AGAIN()
    return Explanation(url, State.QUEUED, reason, source=decision.source, next_fetch=moment(context.now))
