"""The owner's hand: submitting URLs, and removing pages for good."""

import itertools
from collections.abc import Iterable, Iterator

from search import urls as addresses
from search.discovery.rescope import rescope
from search.errors import InputError
from search.ingest.context import CrawlContext
from search.ingest.keeping import Keeping
from search.model import Role, State
from search.patterns import Pattern, host_or_pattern
from search.reports import Explanation, moment
from search.scope import Scope
from search.store import removals
from search.store.database import Database
from search.store.tables import Tables
from search.store.urls import Lane, Origin, UrlRow
from search.vertical import Vertical

_BATCH = 500


def scope_of(vertical: Vertical, db: Database) -> Scope:
    return Scope(vertical, removals.patterns(db))


def submit(vertical: Vertical, db: Database, urls: Iterable[str], now: float) -> list[Explanation]:
    """Queue URLs, new or known, for the next crawl. Each answer is `queued`, or the refusal."""
    run, answers, remaining = CrawlContext(vertical, db, now), [], iter(urls)
    while batch := list(itertools.islice(remaining, _BATCH)):
        with run.transaction(now):
            answers += [_submit(run, text) for text in batch]
    return answers


def queue_key_file(db: Database, url: str, source: str, now: float) -> None:
    store = Tables(db)
    with store.transaction():
        new = UrlRow.new(url, now, Origin.SUBMITTED, source, Role.KEY)
        row = store.urls.find(new.key) or new
        row.queue(now, Lane.ROOT, 1)
        store.urls.save(row)


def matching(db: Database, pattern: str) -> list[str]:
    """The URLs of the stored documents that `remove` would take."""
    compiled = _pattern(pattern)
    return [url for url in Tables(db).documents.urls() if compiled.matches(url)]


def remove(vertical: Vertical, db: Database, pattern: str, now: float) -> int:
    """Erase the matching documents with all their versions, and keep their URLs out. Gives how many there were."""
    compiled, erased = _pattern(pattern), 0
    run = CrawlContext(vertical, db, now)
    keeping = Keeping(run)
    with run.transaction(now):
        removals.add(db, compiled.text, now)
    for ids in _batches_matching(run, compiled):
        with run.transaction(now):
            for row in run.store.urls.many(ids):
                refusal = run.scope.blocks(row.url)
                assert refusal is not None
                erased += run.store.documents.at(row.id) is not None
                row.lease, row.trouble, row.target_id, row.digest = None, "", None, None
                row.schedule(None)
                keeping.withdraw(row, State.BLOCKED, refusal.reason, erase=True)
    return erased


def lift(vertical: Vertical, db: Database, pattern: str, now: float) -> None:
    """Let the URLs of a removed pattern in again. The next crawl fetches them."""
    if not removals.lift(db, _pattern(pattern).text):
        removed = ", ".join(f'"{text}"' for text in removals.patterns(db)) or "none"
        raise InputError(f'"{pattern}" is not a removed pattern. These are: {removed}.')
    db.set_setting("scope", None)
    rescope(CrawlContext(vertical, db, now))


def _submit(run: CrawlContext, text: str) -> Explanation:
    try:
        url = addresses.typed(text)
    except addresses.BadURLError as error:
        return Explanation(text, State.REJECTED, str(error))
    row = run.row_for(url, Origin.SUBMITTED, None)
    decision = run.scope.decide(url, row.source, Role(row.role), listed=row.origin in (Origin.FEED, Origin.SITEMAP))
    if decision.source is None:
        return Explanation(url, decision.state, decision.reason)
    if row.due is None:
        row.origin, row.source = Origin.SUBMITTED, decision.source
        if row.state not in (State.INDEXED, State.DUPLICATE):
            row.state, row.reason = State.QUEUED, ""
    elif row.origin == Origin.LINK:
        row.origin = Origin.SUBMITTED
    # A fetch that is under way may have been answered before the change that this submission tells of.
    row.lease = None
    row.queue(run.now, Lane.ROOT if row.root else Lane.FRESH, run.now)
    run.store.urls.save(row)
    run.store.writer.reassign(row)
    reason = "The next crawl fetches it." if row.fetched is None else "The next crawl fetches it again."
    return Explanation(url, State.QUEUED, reason, source=decision.source, next_fetch=moment(run.now))


def _pattern(text: str) -> Pattern:
    """A whole URL stands for its normal form, so that it can be pasted from a browser."""
    try:
        is_url = text.strip().lower().startswith(("http://", "https://")) and "*" not in text
        return host_or_pattern(addresses.normalise(text) if is_url else text)
    except ValueError as error:
        raise InputError(f'"{text}" is not a URL pattern: {error}') from None


def _batches_matching(run: CrawlContext, pattern: Pattern) -> Iterator[list[int]]:
    for ids in run.store.urls.id_batches(_BATCH):
        run.store.urls.forget()
        if found := [row.id for row in run.store.urls.many(ids) if pattern.matches(row.url)]:
            yield found
