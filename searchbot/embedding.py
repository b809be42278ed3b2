"""The embedder as a process of its own, which follows the store and reports on stderr.

It reads its vertical from stdin, and then one line that asks it to finish. It ends at once when stdin closes, so it
never outlives its parent.
"""

import os
import pickle
import signal
import subprocess
import sys
import threading
import time
from contextlib import suppress

from search.errors import SearchbotError
from search.vertical import Vertical
from searchbot.console import note

_POLL_SECONDS = 0.5
_RETRY_SECONDS = 30.0  # After the model or its server failed.
_REPORT_EVERY = 10.0
_NICENESS = 10  # The crawl and the word index come first.


class BackgroundEmbedder:
    """Does nothing for a vertical without `semantic`."""

    def __init__(self, vertical: Vertical, *, review: bool = False) -> None:
        self._vertical, self._review = vertical, review
        self._process: subprocess.Popen[bytes] | None = None
        self._restart_at = 0.0

    def keep_running(self) -> None:
        """Start the process, or start it again if it has died."""
        if self._vertical.semantic is None or (self._process and self._process.poll() is None):
            return
        if time.monotonic() >= self._restart_at:
            if self._process:
                note(f"{self._vertical.name}: the embedder died, and is started again.")
            self.abort()
            self._restart_at = time.monotonic() + _RETRY_SECONDS
            self._process = subprocess.Popen([sys.executable, "-P", "-m", __name__], stdin=subprocess.PIPE, bufsize=0)
            self._send(pickle.dumps((self._vertical, self._review)))

    def finish(self) -> None:
        """Wait until all that is stored has its vectors, or the model has failed."""
        self._restart_at = 0.0
        self.keep_running()
        try:
            self._send(b"finish\n")
            if self._process and self._process.wait():
                note(f"{self._vertical.name}: the embedder died. The next crawl carries on from its last save.")
        finally:
            self.abort()

    def abort(self) -> None:
        if process := self._process:
            self._process = None
            with process:
                process.kill()

    def _send(self, data: bytes) -> None:
        if self._process and self._process.stdin:
            with suppress(OSError):
                self._process.stdin.write(data)


def _follow(vertical: Vertical, review: bool, finishing: threading.Event) -> None:
    from filelock import Timeout

    from search.semantic.embedder import Embedder
    from search.semantic.models import Model, UnavailableError, missing_extra
    from search.semantic.report import described, vector_status
    from search.semantic.state import lock_of
    from search.store.database import Database

    if advice := missing_extra(Model.of(vertical)):
        raise UnavailableError(advice)
    lock, db = lock_of(vertical), Database(vertical.data, create=True)
    while not lock.is_locked:
        try:
            lock.acquire(timeout=_POLL_SECONDS)
        except Timeout:
            if finishing.is_set():  # Another crawl's embedder does the work.
                status = vector_status(vertical, db)
                if not status.waiting:
                    return
                if status.error:
                    raise UnavailableError(status.error) from None
    embedder = Embedder(vertical, db, review=review)
    report_at, reported = time.monotonic() + _REPORT_EVERY, ""
    while True:
        is_last_round = finishing.is_set()
        try:
            is_busy = embedder.step()
        except UnavailableError as error:
            embedder.state.error = str(error)
            embedder.save()
            if str(error) != reported:
                _report_failure(vertical, error)
            if is_last_round:
                return
            reported = str(error)
            finishing.wait(_RETRY_SECONDS)
            continue
        if is_last_round and (time.monotonic() > report_at if is_busy else embedder.embedded):
            status = vector_status(vertical, db)
            if status.waiting or not is_busy:
                note(f"{vertical.name}: {described(status)}")
            report_at = time.monotonic() + _REPORT_EVERY
        if not is_busy:
            if is_last_round:
                return
            finishing.wait(_POLL_SECONDS)


def _report_failure(vertical: Vertical, error: Exception) -> None:
    note(f"{vertical.name}: new pages are found by their words only. {error}")


def _listen(finishing: threading.Event) -> None:
    for _ in sys.stdin.buffer:
        finishing.set()
    os._exit(1)


def _main() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    if sys.platform != "win32":
        os.nice(_NICENESS)
    vertical, review = pickle.load(sys.stdin.buffer)
    finishing = threading.Event()
    threading.Thread(target=_listen, args=(finishing,), daemon=True).start()
    try:
        _follow(vertical, review, finishing)
    except (SearchbotError, OSError) as error:
        _report_failure(vertical, error)
    os._exit(0)  # All is saved, and PyTorch takes a second to wind down.


if __name__ == "__main__":
    _main()
