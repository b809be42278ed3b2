"""What a crawl records about its sources: the summaries that it prints, and the figures and notes behind `status`."""

from collections.abc import Iterable
from dataclasses import replace

from search.causes import Cause
from search.frontier.budget import Budget
from search.frontier.capacity import FULL, room_left
from search.frontier.pauses import Pauses
from search.ingest.context import CrawlContext
from search.ingest.summary import Summary
from search.store.sources import RunRow

_HEARTBEAT = 30.0  # How often a crawl records that it is alive.

_MAX_PAGES = Cause("notice", "It reached max_pages = %(limit)s. The next crawl carries on.")
_MAX_PER_HOST = Cause("notice", "Hosts that have max_per_host = %(limit)s documents get no new ones.")


class SourceRecords:
    def __init__(self, context: CrawlContext, names: Iterable[str], pauses: Pauses) -> None:
        self._context = context
        self._store = context.store
        self._pauses = pauses
        self.rows = {name: self._store.sources.get(name) for name in names}
        self._documents_before = {name: self._store.documents.count(name) for name in self.rows}
        self._before_round: dict[str, Summary] = {}
        self._heartbeat = 0.0

    def summary(self, name: str) -> Summary:
        return self._context.summaries.setdefault(name, Summary(name))

    def with_totals(self, name: str) -> Summary:
        summary, documents = self.summary(name), self._store.documents.count(name)
        # A page that was added and then gave way to its duplicate is no addition.
        added = min(summary.added, max(documents - self._documents_before[name] + summary.removed, 0))
        return replace(summary, added=added, waiting=self._store.queue.count(name), documents=documents)

    def begin_round(self, names: list[str]) -> None:
        self._before_round = {name: replace(self.summary(name)) for name in self.rows}
        self._set_heartbeat(self._context.now)
        for name in names:
            self.rows[name].last_crawl = self._context.now
            summary = self.summary(name)
            summary.notes, summary.problem, summary.reached = [], "", False
            self.save(name)

    def keep_alive(self) -> None:
        if abs(self._context.now - self._heartbeat) >= _HEARTBEAT:
            self._set_heartbeat(self._context.now)

    def mark_ended(self) -> None:
        self._set_heartbeat(None)

    def save(self, name: str) -> None:
        now, before = self.summary(name), self._before_round[name]
        counts = (getattr(now, field) - getattr(before, field) for field in RunRow._fields[2:])
        self._store.sources.save_run(RunRow(name, self._context.started, *counts))
        self._store.sources.save(self.rows[name])

    def save_notes(self, budgets: dict[str, Budget]) -> None:
        for name, row in self.rows.items():
            summary = self.summary(name)
            self._explain_what_waits(summary, budgets[name])
            problems = [summary.problem] if summary.problem and not summary.reached else []
            row.notes = list(dict.fromkeys([*problems, *summary.notes]))
            self.save(name)

    def _explain_what_waits(self, summary: Summary, budget: Budget) -> None:
        source, max_documents = budget.source, self._context.vertical.max_documents
        hosts = self._store.queue.hosts(source.name)
        for host in (host.host for host in hosts if self._pauses.holds(host.host)):
            summary.note(self._pauses.explain(host))
            summary.problem = summary.problem or self._pauses.explain(host)
        if max_documents and room_left(self._context) <= 0:
            summary.note(FULL(limit=max_documents))
        if source.max_per_host and any(host.documents >= source.max_per_host for host in hosts):
            summary.note(_MAX_PER_HOST(limit=source.max_per_host))
        reason = budget.stop_reason(self._context.now) if budget.left > 0 else _MAX_PAGES(limit=str(source.max_pages))
        if hosts and reason:
            summary.note(reason)

    def _set_heartbeat(self, time: float | None) -> None:
        self._heartbeat = time or 0.0
        for row in self.rows.values():
            row.heartbeat = time
            self._store.sources.save(row)
