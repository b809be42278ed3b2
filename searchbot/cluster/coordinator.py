"""`searchbot crawl --redis`: a run whose fetching is done by workers."""

import contextlib
import os
import signal
import socket
import time
import uuid

from search.errors import BusyError, SearchbotError
from search.index.background import BackgroundIndexer
from search.pace import tune_for_throughput
from searchbot.cluster.connection import Connection
from searchbot.cluster.dispatcher import Dispatcher
from searchbot.cluster.messages import Plan
from searchbot.cluster.registry import COORDINATOR_TIMEOUT, Registry
from searchbot.cluster.rules import rules_of
from searchbot.console import note
from searchbot.leases.run import CrawlRun
from searchbot.target import Edits, Target, keep_going

_RETRY = 0.25
_CHECK_EVERY = 0.5
_ALONE_FOR = 3.0
_GRACE = 3.0  # How long work under way may take once the crawl is stopped.


def coordinate(target: Target, url: str, *, everything: bool, follow: bool, verbose: bool) -> None:
    """Under follow it starts anew whenever the vertical file is edited."""
    tune_for_throughput()
    with contextlib.closing(Connection(url)) as connection:
        coordinator = _Coordinator(connection, target, follow=follow, verbose=verbose)
        for number in (signal.SIGINT, signal.SIGTERM):
            signal.signal(number, coordinator.interrupt)
        edited = coordinator.run(target, everything=everything)
        while edited:
            previous, target = target, edited
            try:
                edited = coordinator.run(target)
            except SearchbotError as error:
                if coordinator.has_begun:
                    raise
                keep_going(error)
                target = previous
                edited = coordinator.run(target)


class _Coordinator:
    def __init__(self, connection: Connection, target: Target, *, follow: bool, verbose: bool) -> None:
        self.has_begun = False
        self._connection, self._registry = connection, Registry(connection.redis, target.vertical.name)
        self._follow, self._verbose = follow, verbose
        self._edits = Edits(target)
        self._edited: Target | None = None
        self._is_interrupted = False
        self._had_workers = time.monotonic()
        self._without_worker: list[str] = []

    def interrupt(self, number: int, _frame: object) -> None:
        if self._is_interrupted:
            os._exit(128 + number)  # The store is as sound as after any crash.
        self._is_interrupted = True
        if number == signal.SIGINT:
            os.write(2, b"Stopping. Press Ctrl-C again to quit at once.\n")

    def run(self, target: Target, *, everything: bool = False) -> Target | None:
        """Gives the target as edited, if that ended the run."""
        self.has_begun, self._edited = False, None
        vertical = target.vertical
        plan = Plan(run=uuid.uuid4().hex, name=f"{socket.gethostname()}:{os.getpid()}", rules=rules_of(vertical))
        indexer = BackgroundIndexer(vertical)
        run = CrawlRun(
            vertical, target.sources, indexer, everything=everything, follow=self._follow, live=not self._verbose
        )
        with contextlib.closing(run):
            run.begin()
            dispatcher = Dispatcher(run, self._registry, plan.run, verbose=self._verbose)
            self._take_lock(plan)
            self.has_begun, self._had_workers = True, time.monotonic()
            try:
                self._dispatch(target, run, dispatcher, plan)
            finally:
                self._release(plan, is_complete=dispatcher.is_complete)
            run.finish(stopped=not dispatcher.is_complete)
        return None if self._is_interrupted else self._edited

    def _take_lock(self, plan: Plan) -> None:
        """The lock of a coordinator that was killed is free after a moment."""
        deadline = time.monotonic() + COORDINATOR_TIMEOUT + 1
        while not self._is_interrupted:
            with self._connection.outages_survived():
                is_last_try = time.monotonic() > deadline
                if self._registry.claim(plan):
                    return
                if is_last_try:
                    raise self._taken()
            time.sleep(_RETRY)

    def _dispatch(self, target: Target, run: CrawlRun, dispatcher: Dispatcher, plan: Plan) -> None:
        check_due, deadline = 0.0, None
        while not dispatcher.is_complete:
            now = time.monotonic()
            if self._is_interrupted or self._edited:
                dispatcher.is_stopping, deadline = True, deadline or now + _GRACE
                if now > deadline or not dispatcher.assignments.by_token:
                    return
            run.tick()
            with self._connection.outages_survived():
                if now >= check_due:
                    if not self._registry.claim(plan) and not dispatcher.is_stopping:
                        raise self._taken()
                    check_due = now + _CHECK_EVERY
                    self._look_for_workers(target, dispatcher, now)
                    self._look_for_edits()
                dispatcher.step()
                continue
            time.sleep(_RETRY)

    def _look_for_workers(self, target: Target, dispatcher: Dispatcher, now: float) -> None:
        served = {source for worker in dispatcher.assignments.workers.values() for source in worker.report.sources}
        without_worker = [source for source in target.sources if source not in served]
        if not without_worker:
            self._had_workers, self._without_worker = now, []
        elif without_worker != self._without_worker and now - self._had_workers >= _ALONE_FOR:
            self._without_worker = without_worker
            which = f" for {', '.join(without_worker)}" if served else ""
            note(
                f"There are no workers{which}, so the crawl waits. Start one on any machine: "
                f"searchbot worker {target.vertical.name} --redis {self._connection.public_url}"
            )

    def _look_for_edits(self) -> None:
        if self._follow and (edited := self._edits.poll()):
            note(f"{edited.vertical.path} has changed. The crawl starts again with its new settings.")
            self._edited = edited

    def _release(self, plan: Plan, *, is_complete: bool) -> None:
        """Workers that are never told that the crawl is complete wait for the next one."""
        for _ in range(round(COORDINATOR_TIMEOUT / _RETRY) if is_complete else 1):
            with self._connection.outages_survived():
                self._registry.release(plan, is_complete=is_complete)
                return
            time.sleep(_RETRY)

    def _taken(self) -> BusyError:
        return BusyError(
            f"{self._registry.name} already has a coordinator on Redis at {self._connection.place}. "
            "Stop it, or use another database number, as in redis://host:6379/1."
        )
