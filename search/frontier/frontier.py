"""The crawl's side of the store: leases out, outcomes in."""

import math
from collections.abc import Callable, Sequence
from contextlib import ExitStack

from filelock import FileLock, Timeout

from search import causes, urls
from search.admin.opening import open_store
from search.causes import Cause
from search.discovery import permissions
from search.discovery.rescope import reading_digest, rescope
from search.errors import BusyError, StoreError
from search.frontier.leasing import Leasing, Room
from search.frontier.newsfirst import NewsFirst
from search.frontier.pauses import Pauses
from search.frontier.records import SourceRecords
from search.ingest import takedowns, upkeep
from search.ingest.context import CrawlContext
from search.ingest.outcomes import Outcomes
from search.ingest.summary import Summary
from search.model import Lease, Outcome, Result
from search.store import clock
from search.store.database import Database
from search.store.urls import Tier, UrlRow
from search.vertical import Vertical

_SOON = 0.05
_POLL = 1.0  # How often a crawl that waits looks for submissions.

_LEFT_FOR_LATER = Cause(causes.LOCAL_FAULT.name, "Some pages are left for the next crawl. %(reason)s")


class Frontier:
    """One run over some sources of a vertical, for one thread at a time.

    `searchable` asks the indexer to commit, and returns True once all that is stored is searchable.
    """

    def __init__(
        self,
        vertical: Vertical,
        sources: Sequence[str] | None = None,
        *,
        everything: bool = False,
        follow: bool = False,
        searchable: Callable[[], bool] = lambda: True,
    ) -> None:
        self._vertical = vertical
        self._sources = {name: vertical.sources[name] for name in (vertical.sources if sources is None else sources)}
        self._everything = everything
        self._follow = follow
        self._news_first = NewsFirst(searchable)
        self._held = ExitStack()
        self._has_unreported = False  # Something has happened since the notes were last saved.
        self._faulted: list[Lease] = []  # They stay leased until the next round, so that this one does not repeat them.

    def begin(self, now: float) -> None:
        """Take the sources over, also from a run that died, and make their roots due."""
        db = self._held.enter_context(open_store(self._vertical, create=True))
        for name in self._sources:
            self._lock(name)
        self._start(db, now)

    def _start(self, db: Database, now: float) -> None:
        with db.transaction():
            if clock.was_ahead(db, now):
                clock.set_back(db, now)
        self._context = context = CrawlContext(self._vertical, db, now)
        context.everything = self._everything
        rescope(context)
        self._pauses = Pauses(context)
        self._records = SourceRecords(context, self._sources, self._pauses)
        self._outcomes = Outcomes(context, self._records.rows)
        self._leasing = Leasing(context, self._outcomes, self._pauses, self._news_first)
        self._roots_due = dict.fromkeys(self._sources, now)
        with context.transaction(now):
            for name, source in self._sources.items():
                context.store.queue.free_leases(name)
                context.store.queue.bring_forward(name, now + source.revisit.max + clock.TOLERANCE, now)
                if self._records.rows[name].reading not in (None, reading_digest(source)):
                    context.store.queue.read_again(name, now)
                self._records.rows[name].reading = reading_digest(source)
                if self._everything:
                    context.store.queue.make_ready(name, math.inf)
            self._begin_round(list(self._sources))

    def lease(self, count: int, room: Room, now: float) -> list[Lease]:
        """At most `count` URLs, and for each source and server at most what `room` gives."""
        if now < self._context.started - clock.TOLERANCE:  # The clock has been put right.
            self._start(self._context.store.db, now)
        with self._context.transaction(now):
            takedowns.withdraw_expired(self._context, self._outcomes.updater)
            self._records.keep_alive()
            if self._follow and (due := [name for name, time in self._roots_due.items() if time <= now]):
                self._end_round()
                self._begin_round(due)
            leases = self._leasing.lease(count, room)
            if not (leases or self._leasing.was_cut_short) and self._news_first.none_is_waiting():
                leases = self._leasing.lease(count, room)
            is_idle = not (leases or self._leasing.in_flight or self._leasing.was_cut_short)
            if self._follow and is_idle and self._has_unreported:
                self._report()
        return leases

    def apply(self, outcomes: Sequence[Outcome], now: float) -> None:
        """One transaction for all. An outcome whose lease has already ended is ignored."""
        self._has_unreported = True
        with self._context.transaction(now):
            self._context.store.urls.many([outcome.lease.id for outcome in outcomes])  # Read at once, and then kept.
            for outcome in outcomes:
                if fault := _local_fault(outcome):
                    self._leave_for_later(outcome.lease, fault)
                    continue
                outcome.fetched = min(outcome.fetched, now)  # A worker's clock may be ahead.
                unused = outcome.result in (Result.POSTPONED, Result.DISALLOWED)
                if row := self._end_lease(outcome.lease, refund=unused):
                    self._pauses.observe(row, outcome)
                    if outcome.result == Result.POSTPONED:
                        self._put_back(row)
                    else:
                        self._outcomes.apply(row, outcome)
                    if outcome.robots is not None:
                        permissions.take_in(self._context, urls.origin(row.url), outcome.robots)
            for name in {outcome.lease.source for outcome in outcomes} & self._sources.keys():
                self._records.save(name)

    def release(self, leases: Sequence[Lease]) -> None:
        """Put unused leases back into the queue, at no cost to the URL or the budget."""
        with self._context.transaction(self._context.now):
            for row in filter(None, (self._end_lease(lease, refund=True) for lease in leases)):
                self._put_back(row)

    def wait(self, now: float) -> float | None:
        """After an empty `lease`: the seconds until it is worth asking again, or None if the run is complete."""
        if self._leasing.was_cut_short or self._news_first.holds(now):
            return _SOON
        pause_end = self._pauses.next_end()
        if pause_end is not None and any(budget.is_open(now) for budget in self._leasing.budgets.values()):
            return min(_POLL, max(_SOON, pause_end - now))
        return _POLL if self._follow or self._leasing.in_flight else None

    def stopped(self, source: str, now: float) -> bool:
        """Whether `hours` or `time_limit` has ended the source's run."""
        return bool(self._leasing.budgets[source].stop_reason(now))

    def summaries(self) -> list[Summary]:
        return [self._records.with_totals(name) for name in self._sources]

    def notices(self) -> dict[str, list[str]]:
        """Each source's notes, from the last time that its queue was empty."""
        return {name: record.notes for name, record in self._records.rows.items()}

    def finish(self, now: float) -> list[Summary]:
        with self._context.transaction(now):
            for name in self._sources:
                self._context.store.queue.free_leases(name)
            self._end_round()
            self._records.mark_ended()
        return self.summaries()

    def close(self) -> None:
        self._held.close()

    def _lock(self, name: str) -> None:
        """The system frees the lock when its process dies, so whoever holds it may take back all old leases."""
        path = self._vertical.data / "locks" / f"{name}.lock"
        try:
            self._held.enter_context(FileLock(path, blocking=False, thread_local=False))
        except Timeout:
            raise BusyError(f"{self._vertical.name}.{name} is already being crawled by another process.") from None
        except OSError as error:
            raise StoreError(f"{path}: {error.strerror}. Check the permissions of the data folder.") from None

    def _begin_round(self, names: list[str]) -> None:
        context, now = self._context, self._context.now
        context.started = now
        self._records.begin_round(names)
        self._has_unreported = True
        upkeep.collect_popularity(context)
        self.release(self._faulted)
        self._faulted = []
        for name in names:
            self._outcomes.discovery.seed(self._sources[name])
            self._roots_due[name] = now + self._sources[name].revisit.min
        for row in context.store.urls.roots_of(names):
            if row.due is not None:
                row.queue(now, Tier.ROOT, -(row.fetched or 0))
                context.store.urls.save(row)
        self._outcomes.discovery.recount()
        self._leasing.begin_round([self._sources[name] for name in names])
        if any(self._sources[name].kind == "news" for name in names):
            self._news_first.begin(now)

    def _end_round(self) -> None:
        upkeep.purge(self._context)
        for record in self._records.rows.values():
            upkeep.choose_originals(self._context, self._outcomes.updater.duplicates, record)
        self._report()
        for name in self._sources:
            self._records.summary(name).reached |= not self._records.summary(name).problem

    def _report(self) -> None:
        self._has_unreported = False
        self._records.save_notes(self._leasing.budgets)

    def _end_lease(self, lease: Lease, *, refund: bool) -> UrlRow | None:
        self._leasing.end(lease, refund=refund)
        row = self._context.store.urls.get(lease.id)
        if row is None or row.lease != lease.token:
            return None
        row.lease = None
        if row.source not in self._sources:
            self._put_back(row)
            return None
        return row

    def _leave_for_later(self, lease: Lease, fault: str) -> None:
        """The fault is this machine's, so the URL keeps its state, its count of failures and its turn."""
        if self._leasing.end(lease):
            self._faulted.append(lease)
            self._records.summary(lease.source).failed += 1
            self._records.summary(lease.source).note(_LEFT_FOR_LATER(reason=fault))

    def _put_back(self, row: UrlRow) -> None:
        row.ready = row.due is not None
        self._context.store.urls.save(row)


def _local_fault(outcome: Outcome) -> str:
    for step in (outcome, outcome.reading):
        if step and step.cause == causes.LOCAL_FAULT:
            return step.reason
    return ""
