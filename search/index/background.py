"""The indexer as a process of its own, which follows the store while a crawl fills it."""

import multiprocessing
import os
import signal
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from multiprocessing import resource_tracker
from multiprocessing.connection import Connection, wait
from typing import TYPE_CHECKING

from search.errors import SearchbotError
from search.pace import tune_for_start, tune_for_throughput
from search.store import catalog
from search.store.database import Database
from search.vertical import Vertical

if TYPE_CHECKING:
    from multiprocessing.process import BaseProcess

_POLL_SECONDS = 0.2
_WORTH_A_COMMIT = 200  # Documents. Fewer wait for more,
_LONGEST_WAIT = 5.0  # but only for so many seconds.
_LINKS_EVERY = 20.0  # Anchors and link rank are renewed at most this often,
_LINKS_SHARE = 0.05  # and take at most this share of the time.

_NICENESS = 5  # It can catch up later, while a fetch that starts late is lost time.

_HURRY, _FINISH = "hurry", "finish"


class BackgroundIndexer:
    """The child speaks only when asked, so the pipe never fills: it answers with its checkpoint, or with an error."""

    def __init__(self, vertical: Vertical) -> None:
        self._vertical = vertical
        self._lock = threading.Lock()
        self._process: BaseProcess | None = None
        self._checkpoint = -1
        self._asking = False
        self._error: SearchbotError | None = None

    def start(self) -> None:
        if self._vertical.engine != "whoosh":
            from search.index.engine import open_engine

            open_engine(self._vertical)  # A missing extra is reported before anything is fetched.
        self._db = Database(self._vertical.data, create=True)
        context = multiprocessing.get_context("spawn")
        self._pipe, theirs = context.Pipe()
        self._process = context.Process(target=_follow, args=(self._vertical, theirs), name="indexer", daemon=True)
        with _deaf_to_ctrl_c():
            self._process.start()
        theirs.close()

    def hurry(self) -> bool:
        """Ask for a commit now. True once there is nothing to wait for: all is searchable, or the child has failed."""
        with self._lock:
            if self._process is None or not self._listen(0):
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
                self._send(_FINISH)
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

    def _send(self, request: str) -> None:
        with suppress(OSError):
            self._pipe.send(request)

    def _listen(self, timeout: float | None) -> bool:
        """Take in the child's reports. False once it has ended."""
        try:
            while self._pipe.poll(timeout):
                report = self._pipe.recv()
                if isinstance(report, SearchbotError):
                    self._error = report
                else:
                    self._checkpoint, self._asking = report, False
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
    indexer, follower = Indexer(vertical, db), Follower(vertical)
    follower.announce()
    checkpoint = linked = indexer.update(links=False)
    committed, links_due = time.monotonic(), time.monotonic() + _LINKS_EVERY
    while True:
        follower.announce()
        request = pipe.recv() if pipe.poll(_POLL_SECONDS) else None
        if request == _FINISH:
            indexer.update(links=True)
            return
        waiting = len(catalog.changes(db, checkpoint, _WORTH_A_COMMIT))
        if request or waiting == _WORTH_A_COMMIT or (waiting and time.monotonic() > committed + _LONGEST_WAIT):
            checkpoint, committed = indexer.update(links=False), time.monotonic()
        if request:
            pipe.send(checkpoint)
        if (began := time.monotonic()) > links_due and catalog.newest_change(db) > linked:
            checkpoint = linked = indexer.update(links=True)
            links_due = time.monotonic() + max(_LINKS_EVERY, (time.monotonic() - began) / _LINKS_SHARE)


def _exit_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        wait([parent.sentinel])
        os._exit(1)
