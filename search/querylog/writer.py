"""Writing the query log from a thread of its own, so that it never slows or fails a search."""

import contextlib
import logging
import queue
import threading
import time
from collections import defaultdict
from collections.abc import Callable, Iterable
from pathlib import Path

from search.errors import SearchbotError
from search.querylog.report import erase_old
from search.store.searches import Event, SearchEvents
from search.vertical import Vertical

_MAX_QUERY = 200
_MAX_WAITING = 10_000  # Further events are dropped until the disk has caught up.
_WRITE_SECONDS = 0.25
_ERASE_SECONDS = 60
_OPERATORS = ("AND", "OR", "NOT")

logger = logging.getLogger(__name__)


class QueryLog:
    def __init__(self, verticals: Callable[[], Iterable[Vertical]]) -> None:
        """The logs of `verticals` are erased in time even if nobody searches."""
        self._verticals = verticals
        self._waiting: queue.Queue[tuple[Path, Event]] = queue.Queue(_MAX_WAITING)
        self._stopping = threading.Event()
        self._writing = threading.Lock()
        self._last_problem = ""
        self._thread = threading.Thread(target=self._run, name="query log", daemon=True)
        self._thread.start()

    def add(self, vertical: Vertical, query: str, *, hits: int | None = None, url: str | None = None) -> None:
        """A search with the number of its hits, or the URL of a hit that was opened."""
        if vertical.query_log and (query := normalised(query)):
            now = time.time()
            with contextlib.suppress(queue.Full):
                self._waiting.put_nowait((vertical.data, Event(now, now + vertical.query_log, query, hits, url)))

    def flush(self) -> None:
        with self._writing:
            batches = defaultdict(list)
            for _ in range(self._waiting.qsize()):
                folder, event = self._waiting.get()
                batches[folder].append(event)
            for folder, events in batches.items():
                self._attempt(SearchEvents(folder).add, events)

    def close(self) -> None:
        self._stopping.set()
        self._thread.join()
        self.flush()

    def _run(self) -> None:
        erase_at = 0.0
        while not self._stopping.wait(_WRITE_SECONDS):
            self.flush()
            if time.monotonic() >= erase_at:
                erase_at = time.monotonic() + _ERASE_SECONDS
                for vertical in self._verticals():
                    self._attempt(erase_old, vertical, time.time())

    def _attempt(self, work: Callable[..., None], *arguments: object) -> None:
        try:
            work(*arguments)
        except (SearchbotError, OSError) as error:
            if str(error) != self._last_problem:
                logger.warning("The query log cannot be written: %s", error)
            self._last_problem = str(error)


def normalised(query: str) -> str:
    """Queries that differ only in case and spacing count as one. Case stays where it has a meaning."""
    words = query[:_MAX_QUERY].encode(errors="replace").decode().split()
    return " ".join(word if word in _OPERATORS or "=" in word else word.lower() for word in words)
