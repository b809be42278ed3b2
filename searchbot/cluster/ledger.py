"""Which worker holds which lease, and who gets the next. It knows neither Redis nor the store.

A lease stays valid when it passes from one worker to another, so whichever outcome comes first counts.
"""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable
from dataclasses import dataclass, field

from search import urls
from search.model import Lease
from search.vertical import Vertical
from searchbot.cluster.board import LOST_AFTER
from searchbot.cluster.messages import Report
from searchbot.middlewares.servers import Server

MAX_DROPS = 3

_QUIET = 2.0  # A worker that has been silent this long gets nothing new.
_STRANGER = 1.5  # Weighs the load of a worker that is new to a server, since it has to fetch robots.txt first.


@dataclass(slots=True, eq=False)
class Worker:
    report: Report
    heard: float
    tokens: set[int] = field(default_factory=set)
    servers: Counter[str] = field(default_factory=Counter)
    passed_on: int = 0  # Leases that are another's by now, and that it is still busy with.
    unreachable: dict[str, float] = field(default_factory=dict)  # The servers that it has given up on, and until when.

    @property
    def load(self) -> int:
        return len(self.tokens) + self.passed_on

    def burden(self, server: str) -> tuple[bool, float, bool]:
        is_stranger = not self.servers[server] and server not in self.report.limits
        share = self.load / self.report.capacity
        return bool(self.report.stalled), share * _STRANGER if is_stranger else share, is_stranger


@dataclass(slots=True, eq=False)
class Loan:
    lease: Lease
    server: str
    leased: float  # By the clock of the store, unlike every other time here.
    holder: Worker | None = None
    vouched: float = 0.0  # When it was dealt, or last listed in its holder's report.
    drops: int = 0  # How often it went missing on the way to or from a worker that was alive.
    stalled_at: set[str] = field(default_factory=set)


class Ledger:
    def __init__(self, vertical: Vertical) -> None:
        self.workers: dict[str, Worker] = {}
        self.loans: dict[int, Loan] = {}
        self._unplaced: dict[int, Loan] = {}
        self._by_server: Counter[str] = Counter()
        self._first_limits = {name: Server().capacity(source) for name, source in vertical.sources.items()}

    def hear(self, report: Report, now: float) -> list[int]:
        """Take in a new report. Gives the tokens that the worker holds and should not."""
        worker = self.workers.setdefault(report.id, Worker(report, now))
        worker.report, worker.heard = report, now
        worker.unreachable = {server: until for server, until in worker.unreachable.items() if until > now}
        for token in report.holds:
            is_free = token in self._unplaced and self.loans[token].server not in worker.unreachable
            if is_free or token in worker.tokens:
                self._place(self.loans[token], worker, now)
        worker.passed_on = len(report.stalled - worker.tokens)
        return sorted(report.holds - worker.tokens)

    def dismiss(self, worker: Worker) -> None:
        for token in list(worker.tokens):
            self._place(self.loans[token], None)
        del self.workers[worker.report.id]

    def silent(self, now: float) -> list[Worker]:
        return [worker for worker in self.workers.values() if now - worker.heard >= LOST_AFTER]

    def recover(self) -> list[Lease]:
        """Take back the leases that went missing. Gives those that always do, which are not worth another try."""
        hopeless = []
        for worker in self.workers.values():
            for loan in [self.loans[token] for token in worker.tokens]:
                if worker.heard - loan.vouched >= LOST_AFTER / 2:
                    self._place(loan, None)
                    loan.drops += 1
                    hopeless += [loan.lease] * (loan.drops >= MAX_DROPS)
        return hopeless

    def free(self, now: float) -> tuple[int, set[str]]:
        """How many more leases the workers can take, and of which sources."""
        ready = self._ready(now)
        sources = {source for worker in ready for source in worker.report.sources}
        return sum(worker.report.capacity - worker.load for worker in ready), sources

    def room(self, source: str, server: str) -> int:
        """More workers do not make a server faster, so the cluster holds for it what one crawler would."""
        limits = [worker.report.limits[server] for worker in self.workers.values() if server in worker.report.limits]
        return max(max(limits, default=self._first_limits[source]) - self._by_server[server], 0)

    def add(self, leases: Iterable[Lease], leased: float) -> None:
        for lease in leases:
            loan = self.loans[lease.token] = self._unplaced[lease.token] = Loan(lease, urls.server(lease.url), leased)
            self._by_server[loan.server] += 1

    def deal(self, now: float) -> dict[str, list[Lease]]:
        """Place the leases that have no worker, and those that wait at a slow one. Gives each worker's new ones."""
        ready, dealt = self._ready(now), defaultdict(list)
        stalled = [
            self.loans[token] for worker in self.workers.values() for token in worker.report.stalled & worker.tokens
        ]
        for loan in [*stalled, *self._unplaced.values()]:
            takers = [worker for worker in ready if _may_take(worker, loan)]
            if any(loan.server in worker.unreachable for worker in takers) and self._can_be_reached(loan):
                takers = [worker for worker in takers if loan.server not in worker.unreachable]
            if takers:
                taker = min(takers, key=lambda worker: worker.burden(loan.server))
                if loan.holder:
                    loan.holder.passed_on += 1
                    loan.stalled_at.add(loan.holder.report.id)
                self._place(loan, taker, now)
                dealt[taker.report.id].append(loan.lease)
        return dealt

    def pass_on(self, token: int, sender: str, until: float) -> bool:
        """A worker cannot reach a lease's server. Returns whether another is left to try, who will be dealt it."""
        loan, worker = self.loans.get(token), self.workers.get(sender)
        if loan is None or worker is None:
            return False
        worker.unreachable[loan.server] = until
        if (is_left := self._can_be_reached(loan)) and loan.holder is worker:
            self._place(loan, None)
        return is_left

    def end(self, token: int) -> Loan | None:
        """None if the lease has ended before, or is from another run."""
        if loan := self.loans.pop(token, None):
            self._place(loan, None)
            del self._unplaced[token]
            _count(self._by_server, loan.server, -1)
        return loan

    def held_by(self, worker: str) -> Collection[int]:
        return self.workers[worker].tokens if worker in self.workers else ()

    def unplaced(self) -> list[Lease]:
        return [loan.lease for loan in self._unplaced.values()]

    def _can_be_reached(self, loan: Loan) -> bool:
        workers = self.workers.values()
        return any(loan.lease.source in each.report.sources and loan.server not in each.unreachable for each in workers)

    def _ready(self, now: float) -> list[Worker]:
        return [
            each for each in self.workers.values() if now - each.heard < _QUIET and each.load < each.report.capacity
        ]

    def _place(self, loan: Loan, worker: Worker | None, now: float = 0.0) -> None:
        token = loan.lease.token
        if loan.holder:
            loan.holder.tokens.remove(token)
            _count(loan.holder.servers, loan.server, -1)
        loan.holder, loan.vouched = worker, now
        if worker:
            self._unplaced.pop(token, None)
            worker.tokens.add(token)
            _count(worker.servers, loan.server, 1)
        else:
            self._unplaced[token] = loan


def _may_take(worker: Worker, loan: Loan) -> bool:
    report = worker.report
    if worker.load >= report.capacity or loan.lease.source not in report.sources:
        return False
    if loan.holder is None:
        return True
    return not report.stalled and report.id not in loan.stalled_at and 2 * worker.load < loan.holder.load


def _count(counts: Counter[str], name: str, step: int) -> None:
    counts[name] += step
    if not counts[name]:
        del counts[name]
