"""Which worker holds which lease, and who gets the next. It knows neither Redis nor the store.

A lease stays valid when it passes from one worker to another, so whichever outcome comes first counts.
"""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable
from dataclasses import dataclass, field

from search import urls
from search.model import Lease
from search.vertical import Vertical
from searchbot.cluster.messages import Report
from searchbot.cluster.registry import LOST_AFTER
from searchbot.middlewares.servers import Server

MAX_DROPS = 3

_QUIET = 2.0  # A worker that has been silent this long gets nothing new.
_NEW_SERVER_WEIGHT = 1.5  # Weighs the load of a worker that is new to a server, since it has to fetch robots.txt first.


@dataclass(slots=True, eq=False)
class Worker:
    report: Report
    reported: float
    tokens: set[int] = field(default_factory=set)
    servers: Counter[str] = field(default_factory=Counter)
    passed_on: int = 0  # Leases that are another's by now, and that it is still busy with.
    unreachable: dict[str, float] = field(default_factory=dict)  # The servers that it has given up on, and until when.

    @property
    def load(self) -> int:
        return len(self.tokens) + self.passed_on

    def rank_for(self, server: str) -> tuple[bool, float, bool]:
        is_new = not self.servers[server] and server not in self.report.limits
        share = self.load / self.report.capacity
        return bool(self.report.stalled), share * _NEW_SERVER_WEIGHT if is_new else share, is_new


@dataclass(slots=True, eq=False)
class Assignment:
    lease: Lease
    server: str
    leased: float  # By the clock of the store, unlike every other time here.
    holder: Worker | None = None
    confirmed: float = 0.0  # When it was assigned, or last listed in its holder's report.
    drops: int = 0  # How often it went missing on the way to or from a worker that was alive.
    stalled_at: set[str] = field(default_factory=set)


class Assignments:
    def __init__(self, vertical: Vertical) -> None:
        self.workers: dict[str, Worker] = {}
        self.by_token: dict[int, Assignment] = {}
        self._unplaced: dict[int, Assignment] = {}
        self._by_server: Counter[str] = Counter()
        self._first_limits = {name: Server().capacity(source) for name, source in vertical.sources.items()}

    def record(self, report: Report, now: float) -> list[int]:
        """Take in a new report. Gives the tokens that the worker holds and should not."""
        worker = self.workers.setdefault(report.id, Worker(report, now))
        worker.report, worker.reported = report, now
        worker.unreachable = {server: until for server, until in worker.unreachable.items() if until > now}
        for token in report.holds:
            is_free = token in self._unplaced and self.by_token[token].server not in worker.unreachable
            if is_free or token in worker.tokens:
                self._place(self.by_token[token], worker, now)
        worker.passed_on = len(report.stalled - worker.tokens)
        return sorted(report.holds - worker.tokens)

    def remove(self, worker: Worker) -> None:
        for token in list(worker.tokens):
            self._place(self.by_token[token], None)
        del self.workers[worker.report.id]

    def silent(self, now: float) -> list[Worker]:
        return [worker for worker in self.workers.values() if now - worker.reported >= LOST_AFTER]

    def recover(self) -> list[Lease]:
        """Take back the leases whose messages were lost. Return those that have been lost MAX_DROPS times."""
        given_up = []
        for worker in self.workers.values():
            for assignment in [self.by_token[token] for token in worker.tokens]:
                if worker.reported - assignment.confirmed >= LOST_AFTER / 2:
                    self._place(assignment, None)
                    assignment.drops += 1
                    given_up += [assignment.lease] * (assignment.drops >= MAX_DROPS)
        return given_up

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
            assignment = self.by_token[lease.token] = self._unplaced[lease.token] = Assignment(
                lease, urls.server(lease.url), leased
            )
            self._by_server[assignment.server] += 1

    def assign(self, now: float) -> dict[str, list[Lease]]:
        """Place the leases that have no worker, and those that wait at a slow one. Gives each worker's new ones."""
        ready, assigned = self._ready(now), defaultdict(list)
        stalled = [
            self.by_token[token] for worker in self.workers.values() for token in worker.report.stalled & worker.tokens
        ]
        for assignment in [*stalled, *self._unplaced.values()]:
            takers = [worker for worker in ready if _may_take(worker, assignment)]
            if any(assignment.server in worker.unreachable for worker in takers) and self._can_be_reached(assignment):
                takers = [worker for worker in takers if assignment.server not in worker.unreachable]
            if takers:
                taker = min(takers, key=lambda worker: worker.rank_for(assignment.server))
                if assignment.holder:
                    assignment.holder.passed_on += 1
                    assignment.stalled_at.add(assignment.holder.report.id)
                self._place(assignment, taker, now)
                assigned[taker.report.id].append(assignment.lease)
        return assigned

    def pass_on(self, token: int, sender: str, until: float) -> bool:
        """A worker cannot reach a lease's server. Returns whether another is left to try, who will get it."""
        assignment, worker = self.by_token.get(token), self.workers.get(sender)
        if assignment is None or worker is None:
            return False
        worker.unreachable[assignment.server] = until
        if (is_left := self._can_be_reached(assignment)) and assignment.holder is worker:
            self._place(assignment, None)
        return is_left

    def end(self, token: int) -> Assignment | None:
        """None if the lease has ended before, or is from another run."""
        if assignment := self.by_token.pop(token, None):
            self._place(assignment, None)
            del self._unplaced[token]
            _count(self._by_server, assignment.server, -1)
        return assignment

    def held_by(self, worker: str) -> Collection[int]:
        return self.workers[worker].tokens if worker in self.workers else ()

    def unplaced(self) -> list[Lease]:
        return [assignment.lease for assignment in self._unplaced.values()]

    def _can_be_reached(self, assignment: Assignment) -> bool:
        workers = self.workers.values()
        return any(
            assignment.lease.source in each.report.sources and assignment.server not in each.unreachable
            for each in workers
        )

    def _ready(self, now: float) -> list[Worker]:
        return [
            each for each in self.workers.values() if now - each.reported < _QUIET and each.load < each.report.capacity
        ]

    def _place(self, assignment: Assignment, worker: Worker | None, now: float = 0.0) -> None:
        token = assignment.lease.token
        if assignment.holder:
            assignment.holder.tokens.remove(token)
            _count(assignment.holder.servers, assignment.server, -1)
        assignment.holder, assignment.confirmed = worker, now
        if worker:
            self._unplaced.pop(token, None)
            worker.tokens.add(token)
            _count(worker.servers, assignment.server, 1)
        else:
            self._unplaced[token] = assignment


def _may_take(worker: Worker, assignment: Assignment) -> bool:
    report = worker.report
    if worker.load >= report.capacity or assignment.lease.source not in report.sources:
        return False
    if assignment.holder is None:
        return True
    return not report.stalled and report.id not in assignment.stalled_at and 2 * worker.load < assignment.holder.load


def _count(counts: Counter[str], name: str, step: int) -> None:
    counts[name] += step
    if not counts[name]:
        del counts[name]
