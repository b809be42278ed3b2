"""The indexer as a process of its own, which follows the store while a crawl fills it."""

import multiprocessing
import os
import signal
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import partial
from multiprocessing import resource_tracker
from multiprocessing.connection import Connection, wait
from typing import TYPE_CHECKING

from search.errors import IndexRefusedError, IndexUnavailableError, SearchbotError
from search.pace import tune_for_start, tune_for_throughput
from search.store import catalog
from search.store.database import Database
from search.vertical import Vertical

if TYPE_CHECKING:
    from multiprocessing.process import BaseProcess

    from search.index.indexer import Indexer

_POLL_SECONDS = 0.2
_PREPARED_AT_ONCE = 50  # Documents are analysed between commits, which leaves little to do when the crawl ends.
_WORTH_A_COMMIT = 2000  # Documents. Fewer wait for more,
_LONGEST_WAIT = 5.0  # but only for so many seconds.
_LINKS_EVERY = 20.0  # Anchors and link rank are renewed at most this often,
_LINKS_SHARE = 0.05  # and take at most this share of the time.

_RETRY_SECONDS = 2.0  # While a cluster is away or overloaded,
_LAST_TIMEOUT = 60.0  # and for so long once the crawl has ended.
_RESTART_EVERY = 10.0  # At most, should the indexer keep dying.

_NICENESS = 5  # It can catch up later, while a fetch that starts late is lost time.

_HURRY = "hurry"  # The other request is a number: finish, and sit out an outage for so many seconds.


class BackgroundIndexer:
    """The child speaks seldom, so the pipe never fills.

    It gives its checkpoint when asked, a sentence when an outage begins or ends, and the error that it dies of.
    """

    def __init__(self, vertical: Vertical) -> None:
        self._vertical = vertical
        self._lock = threading.Lock()
        self._process: BaseProcess | None = None
        self._checkpoint = -1
        self._asking = False
        self._error: SearchbotError | None = None
        self._outage: str | None = None
        self._restart_at = 0.0
        self._news: list[str] = []

    def start(self) -> None:
        self._db = Database(self._vertical.data, create=True)
        if self._vertical.engine != "whoosh":
            from search.index.progress import progress

            # A missing extra, a wrong password or another store's index is reported before anything is fetched.
            if isinstance(trouble := progress(self._vertical, self._db)[1], IndexRefusedError):
                raise trouble
        self._spawn()

    def keep_running(self) -> list[str]:
        """Start the child again if it has died. Gives what the owner should be told since the last call."""
        with self._lock:
            if (process := self._process) and not self._listen(0) and time.monotonic() >= self._restart_at:
                process.join()
                cause = self._error or f"Its exit code was {process.exitcode}."
                self._news.append(f"The indexer stopped, and is started again. {cause}")
                self._restart_at = time.monotonic() + _RESTART_EVERY
                self._pipe.close()
                self._spawn()
            news, self._news = self._news, []
            return news

    def hurry(self) -> bool:
        """Ask for a commit now. True once there is nothing to wait for: all is searchable, or cannot be made so."""
        with self._lock:
            if self._process is None or not self._listen(0) or self._outage:
                return True
            if self._checkpoint >= 0 and not catalog.changes(self._db, self._checkpoint, 1):
                return True
            if not self._asking:
                self._asking = True
                self._send(_HURRY)
            return False

    def finish(self) -> None:
        """Wait until all that is stored is searchable, with its anchors and link rank."""
        if (process := self._process) is None:
            return
        try:
            with self._lock:
                self._send(_LAST_TIMEOUT)
                while self._listen(None):
                    pass
            process.join()
            if self._error:
                raise self._error
            if process.exitcode and self._process:  # It was killed, and not by `abort`.
                from search.index.indexer import catch_up

                catch_up(self._vertical, self._db)
        finally:
            self.abort()

    def abort(self) -> None:
        """Stop at once. The next indexer carries on from the last checkpoint."""
        process, self._process = self._process, None
        if process:
            process.kill()
            process.join()
            with self._lock:
                self._pipe.close()
                self._db.close()

    def _spawn(self) -> None:
        self._asking, self._error, self._outage = False, None, None
        context = multiprocessing.get_context("spawn")
        self._pipe, theirs = context.Pipe()
        self._process = context.Process(target=_follow, args=(self._vertical, theirs), name="indexer", daemon=True)
        with _deaf_to_ctrl_c():
            self._process.start()
        theirs.close()

    def _send(self, request: str | float) -> None:
        with suppress(OSError):
            self._pipe.send(request)

    def _listen(self, timeout: float | None) -> bool:
        """Take in the child's reports. False once it has ended."""
        try:
            while self._pipe.poll(timeout):
                report = self._pipe.recv()
                if isinstance(report, SearchbotError):
                    self._error = report
                elif isinstance(report, int):
                    self._checkpoint, self._asking = report, False
                else:
                    self._outage = report
                    self._news.append(
                        f"Indexing waits, and the crawl goes on. {report}" if report else "Indexing goes on."
                    )
        except (EOFError, OSError):
            return False
        return True


@contextmanager
def _deaf_to_ctrl_c() -> Iterator[None]:
    """A child inherits the blocked signal, so Ctrl-C cannot reach it before it ignores it."""
    if sys.platform == "win32":
        yield
        return
    resource_tracker.ensure_running()  # Its start unblocks the signal.
    before = signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGINT})
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, before)


def _follow(vertical: Vertical, pipe: Connection) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    tune_for_start()
    if sys.platform != "win32":
        os.nice(_NICENESS)
    threading.Thread(target=_exit_with_parent, daemon=True).start()
    with suppress(EOFError, ConnectionError):
        try:
            with Database(vertical.data) as db:
                _keep_up(vertical, db, pipe)
        except SearchbotError as error:
            pipe.send(error)
    os._exit(0)  # The crawl is waiting, and there is nothing left to save.


def _keep_up(vertical: Vertical, db: Database, pipe: Connection) -> None:
    from search.index.indexer import Indexer
    from search.index.locks import Follower

    tune_for_throughput()
    follower, requests = Follower(vertical), _Requests(pipe)
    indexer = Indexer(vertical, db)
    update = partial(_despite_outages, indexer, requests)
    follower.announce()
    checkpoint = linked = prepared = update(links=False)
    committed, links_due = time.monotonic(), time.monotonic() + _LINKS_EVERY
    while True:
        follower.announce()
        prepared = max(prepared, checkpoint)
        if is_behind := len(catalog.changes(db, prepared, _PREPARED_AT_ONCE)) == _PREPARED_AT_ONCE:
            prepared = indexer.prepare(prepared, _PREPARED_AT_ONCE)
        requests.wait(0 if is_behind or requests.is_hurried or requests.finish_by else _POLL_SECONDS)
        if requests.finish_by is not None:
            update(links=True)
            return
        is_hurried, requests.is_hurried = requests.is_hurried, False
        waiting = len(catalog.changes(db, checkpoint, _WORTH_A_COMMIT))
        if is_hurried or waiting == _WORTH_A_COMMIT or (waiting and time.monotonic() > committed + _LONGEST_WAIT):
            checkpoint, committed = update(links=False), time.monotonic()
        if is_hurried:
            pipe.send(checkpoint)
        if (began := time.monotonic()) > links_due and catalog.newest_change(db) > linked:
            checkpoint = linked = update(links=True)
            links_due = time.monotonic() + max(_LINKS_EVERY, (time.monotonic() - began) / _LINKS_SHARE)


class _Requests:
    """What the parent has asked for."""

    def __init__(self, pipe: Connection) -> None:
        self.pipe = pipe
        self.is_hurried = False
        self.finish_by: float | None = None

    def wait(self, seconds: float) -> None:
        if self.pipe.poll(seconds):
            if (request := self.pipe.recv()) == _HURRY:
                self.is_hurried = True
            else:
                self.finish_by = time.monotonic() + request


def _despite_outages(indexer: "Indexer", requests: _Requests, *, links: bool) -> int:
    is_reported = False
    while True:
        try:
            checkpoint = indexer.update(links=links)
        except IndexUnavailableError as error:
            if requests.finish_by is not None and time.monotonic() >= requests.finish_by:
                raise type(error)(f"{error} All pages are stored, and the next crawl makes them searchable.") from None
            if not is_reported:
                requests.pipe.send(str(error))
            is_reported = True
            requests.wait(_RETRY_SECONDS)
        else:
            if is_reported:
                requests.pipe.send(None)
            return checkpoint


def _exit_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        wait([parent.sentinel])
        os._exit(1)
