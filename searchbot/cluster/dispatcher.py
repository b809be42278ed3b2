"""One step of the coordinator: outcomes from Redis into the store, and leases from the store to the workers."""

import math
import time
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

from search.causes import Cause
from search.model import Lease, Outcome, Result
from searchbot.cluster import jobs
from searchbot.cluster.assignments import MAX_DROPS, Assignment, Assignments
from searchbot.cluster.messages import REPORT, Done, Job, MalformedError, Recall, Report, Returned, decode
from searchbot.cluster.outcomes import OutcomeStream
from searchbot.cluster.registry import LOST_AFTER, Registry
from searchbot.console import note
from searchbot.leases.run import CrawlRun
from searchbot.middlewares.errors import NETWORK

_IDLE = 0.05
_READ_REPORTS_EVERY = 0.1
_LONGEST_STEP = 1.0
_UNFETCHED = (Result.FAILED, Result.POSTPONED)
_MISSING = Cause("lost", "Its job or outcome went missing %(times)s times between the coordinator and the workers.")


class Dispatcher:
    def __init__(self, run: CrawlRun, registry: Registry, run_id: str, *, verbose: bool = False) -> None:
        self.assignments = Assignments(run.vertical)
        self.is_complete = False
        self.is_stopping = False  # Set it to lease nothing more, and to recall what has not started.
        self._run, self._registry, self._run_id, self._verbose = run, registry, run_id, verbose
        self._outcomes = OutcomeStream(registry)
        self._outbox: defaultdict[str, list[Job | Recall]] = defaultdict(list)
        self._lost: list[str] = []
        self._reports: set[bytes] = set()
        self._reports_read = time.monotonic()
        self._clock = 0.0  # It runs only while reports are read, so a stall here or in Redis makes no worker late.
        self._next_lease = 0.0

    def step(self) -> None:
        """Raises RedisError, after which the next step puts things right."""
        batches = self._outcomes.read(_IDLE)
        self._commit([message for batch in batches for message in batch.messages])
        try:
            if (passed := time.monotonic() - self._reports_read) >= _READ_REPORTS_EVERY:
                self._read_reports(passed)
            if not self.is_stopping and (batches or time.monotonic() >= self._next_lease):
                self._lease()
            outbox, lost, self._outbox, self._lost = self._outbox, self._lost, defaultdict(list), []
            jobs.send(self._registry, outbox, lost)
        finally:
            # A worker looks for jobs as soon as it has its receipt, so they go first.
            self._outcomes.acknowledge(batches)

    def _commit(self, messages: Sequence[Done | Returned]) -> None:
        outcomes, returned = [], []
        for message in messages:
            if isinstance(message, Returned):
                held = self.assignments.held_by(message.worker)
                returned += [self.assignments.by_token[token].lease for token in set(message.tokens) if token in held]
            elif not self._is_passed_on(message) and (assignment := self.assignments.end(message.outcome.lease.token)):
                outcomes.append(_on_our_clock(message.outcome, assignment, time.time()))
        if outcomes:
            self._run.apply(outcomes)
        for outcome in outcomes if self._verbose else ():
            note(f"{outcome.result}: {outcome.lease.url} {outcome.reason}".rstrip())
        self._release(returned)

    def _is_passed_on(self, done: Done) -> bool:
        """The fault may lie in one worker's network, so a server counts as down only when none can reach it."""
        outcome = done.outcome
        if outcome.pause_until is None or outcome.pause_asked or outcome.result not in _UNFETCHED:
            return False
        until = self._clock + outcome.pause_until - outcome.fetched
        return outcome.cause == NETWORK and self.assignments.pass_on(outcome.lease.token, done.worker, until)

    def _release(self, leases: Sequence[Lease]) -> None:
        if leases := [lease for lease in leases if self.assignments.end(lease.token)]:
            self._run.release(leases)

    def _read_reports(self, passed: float) -> None:
        reports = set(self._registry.reports())
        self._reports_read = time.monotonic()
        self._clock += min(passed, _LONGEST_STEP)
        ended = set(self._run.vertical.sources) if self.is_stopping else self._run.stopped()
        for data in reports - self._reports:
            try:
                self._record(decode(REPORT, data), ended)
            except MalformedError as error:
                note(f"A worker's malformed report was dropped: {error}.")
        self._reports = reports
        for worker in self.assignments.silent(self._clock):
            note(f"Worker {worker.report.name} has been silent for {LOST_AFTER:g} s. Its work passes to the others.")
            self.assignments.remove(worker)
            self._lost.append(worker.report.id)
        reason = _MISSING(times=MAX_DROPS)
        failures = [Outcome(lease, Result.FAILED, time.time(), reason=reason) for lease in self.assignments.recover()]
        self._commit([Done(outcome=failure) for failure in failures])
        self._release([lease for lease in self.assignments.unplaced() if lease.source in ended])

    def _record(self, report: Report, ended: set[str]) -> None:
        known = self.assignments.workers.get(report.id)
        if report.is_leaving and known:
            note(f"Worker {report.name} has left.")
            self.assignments.remove(known)
            self._lost.append(report.id)
        if report.is_leaving or report.run != self._run_id:
            return
        if not known:
            note(f"Worker {report.name} has joined.")
            self._next_lease = 0.0
        recalled = self.assignments.record(report, self._clock)
        if ended:
            recalled += [
                each
                for each in self.assignments.held_by(report.id)
                if self.assignments.by_token[each].lease.source in ended
            ]
        if recalled:
            self._outbox[report.id].append(Recall(tokens=recalled))

    def _lease(self) -> None:
        self._assign()
        count, sources = self.assignments.free(self._clock)
        # With no room it still asks, for only then can the frontier tell that nothing is left.
        leases = self._run.lease(
            count or 1, lambda source, server: self.assignments.room(source, server) * (source in sources)
        )
        self.assignments.add(leases, time.time())
        self._assign()
        wait = 0.0 if leases else self._run.wait()
        self.is_complete = wait is None and not self.assignments.by_token
        self._next_lease = time.monotonic() + min(wait or 0.0, 0.25 if self.assignments.by_token else math.inf)

    def _assign(self) -> None:
        for worker, leases in self.assignments.assign(self._clock).items():
            self._outbox[worker] += [Job(lease=lease) for lease in leases]


def _on_our_clock(outcome: Outcome, assignment: Assignment, now: float) -> Outcome:
    """The fetch lies between the lease and now, whatever the worker's clock says."""
    error = outcome.fetched - min(max(outcome.fetched, assignment.leased), now)
    pause_until = None if outcome.pause_until is None else outcome.pause_until - error
    return replace(outcome, lease=assignment.lease, fetched=outcome.fetched - error, pause_until=pause_until)
