"""Setting a URL's next visit."""

import json

from search.frontier import revisit
from search.model import Role, State
from search.store.sources import SourceRow
from search.store.urls import Tier, UrlRow
from search.vertical import Source
from search.vertical.keys import DAY


def observe(row: UrlRow, record: SourceRow, changed: bool, since: float | None, published: float | None) -> None:
    """Add the visit just made to the page's history and its source's. `since` is the time of the one before."""
    assert row.fetched is not None
    if row.history is None or since is None:
        history = revisit.first_visit(row.fetched, published)
    else:
        history = revisit.observe(revisit.ChangeHistory(*json.loads(row.history)), changed, row.fetched)
        if not row.root and row.role == Role.PAGE:
            record.changes += changed
            record.watched += max(0.0, row.fetched - since)
    row.history = json.dumps(history)


def planned(row: UrlRow, source: Source, record: SourceRow, popularity: float) -> float:
    """The time of the next visit to a page that has been read before."""
    assert row.history is not None and row.fetched is not None
    history = revisit.ChangeHistory(*json.loads(row.history))
    rate = record.changes / record.watched if record.watched > 30 * DAY else None
    is_article = source.kind == "news" and row.state != State.HUB
    return revisit.next_visit(history, rate, popularity, source.revisit, row.fetched, news=is_article)


def at(row: UrlRow, due: float) -> None:
    """Schedule a revisit. The longest overdue go first, and among those of one day the best-linked."""
    row.schedule(due, Tier.REVISIT, -(due // DAY))


def retry(row: UrlRow, source: Source, now: float, first_wait: float = 0.0) -> None:
    """Wait twice as long after each failure."""
    wait = max(source.revisit.min, first_wait) * 2 ** min(max(row.failures - 1, 0), 30)
    at(row, now + min(wait, source.revisit.max))
