"""One turn of the coordinator: outcomes from Redis into the store, and leases from the store to the workers."""

import math
import time
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

from search.causes import Cause
from search.model import Lease, Outcome, Result
from searchbot.cluster import jobs
from searchbot.cluster.board import LOST_AFTER, Board
from searchbot.cluster.ledger import MAX_DROPS, Ledger, Loan
from searchbot.cluster.mail import Mail
from searchbot.cluster.messages import REPORT, Done, Job, MalformedError, Recall, Report, Returned, decode
from searchbot.console import note
from searchbot.leases.run import CrawlRun
from searchbot.middlewares.errors import NETWORK

_IDLE = 0.05
_LISTEN_EVERY = 0.1
_LONGEST_TURN = 1.0
_UNFETCHED = (Result.FAILED, Result.POSTPONED)
_MISSING = Cause("lost", "Its job or outcome went missing %(times)s times between the coordinator and the workers.")


class Dealer:
    def __init__(self, run: CrawlRun, board: Board, run_id: str, *, verbose: bool = False) -> None:
        self.ledger = Ledger(run.vertical)
        self.is_complete = False
        self.is_stopping = False  # Set it to lease nothing more, and to recall what has not started.
        self._run, self._board, self._run_id, self._verbose = run, board, run_id, verbose
        self._mail = Mail(board)
        self._outbox: defaultdict[str, list[Job | Recall]] = defaultdict(list)
        self._lost: list[str] = []
        self._reports: set[bytes] = set()
        self._listened = time.monotonic()
        self._clock = 0.0  # It runs only while we listen, so our own stalls and Redis's count against no worker.
        self._next_lease = 0.0

    def turn(self) -> None:
        """Raises RedisError, after which the next turn puts things right."""
        parcels = self._mail.read(_IDLE)
        self._commit([message for parcel in parcels for message in parcel.messages])
        try:
            if (passed := time.monotonic() - self._listened) >= _LISTEN_EVERY:
                self._listen(passed)
            if not self.is_stopping and (parcels or time.monotonic() >= self._next_lease):
                self._lease()
            outbox, lost, self._outbox, self._lost = self._outbox, self._lost, defaultdict(list), []
            jobs.send(self._board, outbox, lost)
        finally:
            # A worker looks for jobs as soon as it has its receipt, so they go first.
            self._mail.acknowledge(parcels)

    def _commit(self, messages: Sequence[Done | Returned]) -> None:
        outcomes, returned = [], []
        for message in messages:
            if isinstance(message, Returned):
                held = self.ledger.held_by(message.worker)
                returned += [self.ledger.loans[token].lease for token in set(message.tokens) if token in held]
            elif not self._is_passed_on(message) and (loan := self.ledger.end(message.outcome.lease.token)):
                outcomes.append(_on_our_clock(message.outcome, loan, time.time()))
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
        return outcome.cause == NETWORK and self.ledger.pass_on(outcome.lease.token, done.worker, until)

    def _release(self, leases: Sequence[Lease]) -> None:
        if leases := [lease for lease in leases if self.ledger.end(lease.token)]:
            self._run.release(leases)

    def _listen(self, passed: float) -> None:
        reports = set(self._board.reports())
        self._listened = time.monotonic()
        self._clock += min(passed, _LONGEST_TURN)
        ended = set(self._run.vertical.sources) if self.is_stopping else self._run.stopped()
        for data in reports - self._reports:
            try:
                self._hear(decode(REPORT, data), ended)
            except MalformedError as error:
                note(f"A worker's malformed report was dropped: {error}.")
        self._reports = reports
        for worker in self.ledger.silent(self._clock):
            note(f"Worker {worker.report.name} has been silent for {LOST_AFTER:g} s. Its work passes to the others.")
            self.ledger.dismiss(worker)
            self._lost.append(worker.report.id)
        reason = _MISSING(times=MAX_DROPS)
        failures = [Outcome(lease, Result.FAILED, time.time(), reason=reason) for lease in self.ledger.recover()]
        self._commit([Done(outcome=failure) for failure in failures])
        self._release([lease for lease in self.ledger.unplaced() if lease.source in ended])

    def _hear(self, report: Report, ended: set[str]) -> None:
        known = self.ledger.workers.get(report.id)
        if report.is_leaving and known:
            note(f"Worker {report.name} has left.")
            self.ledger.dismiss(known)
            self._lost.append(report.id)
        if report.is_leaving or report.run != self._run_id:
            return
        if not known:
            note(f"Worker {report.name} has joined.")
            self._next_lease = 0.0
        recalled = self.ledger.hear(report, self._clock)
        if ended:
            recalled += [
                each for each in self.ledger.held_by(report.id) if self.ledger.loans[each].lease.source in ended
            ]
        if recalled:
            self._outbox[report.id].append(Recall(tokens=recalled))

    def _lease(self) -> None:
        self._deal()
        count, sources = self.ledger.free(self._clock)
        # With no room it still asks, for only then can the frontier tell that nothing is left.
        leases = self._run.lease(
            count or 1, lambda source, server: self.ledger.room(source, server) * (source in sources)
        )
        self.ledger.add(leases, time.time())
        self._deal()
        wait = 0.0 if leases else self._run.wait()
        self.is_complete = wait is None and not self.ledger.loans
        self._next_lease = time.monotonic() + min(wait or 0.0, 0.25 if self.ledger.loans else math.inf)

    def _deal(self) -> None:
        for worker, leases in self.ledger.deal(self._clock).items():
            self._outbox[worker] += [Job(lease=lease) for lease in leases]


def _on_our_clock(outcome: Outcome, loan: Loan, now: float) -> Outcome:
    """The fetch lies between the lease and now, whatever the worker's clock says."""
    error = outcome.fetched - min(max(outcome.fetched, loan.leased), now)
    pause_until = None if outcome.pause_until is None else outcome.pause_until - error
    return replace(outcome, lease=loan.lease, fetched=outcome.fetched - error, pause_until=pause_until)
