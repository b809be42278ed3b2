"""Keeping a reader of the newest index. Only an index that cannot be read at all makes a search write."""

import threading
from collections.abc import Callable, Hashable
from concurrent import futures
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import TypeVar

from search.errors import IndexUnavailableError
from search.index.backends import open_engine
from search.index.engine import Engine, UnusableIndexError
from search.index.validity import valid
from search.rank.documents import StoreSource
from search.rank.reader import IndexReader
from search.store.database import Database
from search.store.documents import Documents
from search.vertical import Vertical

T = TypeVar("T")

_WORTH_ANNOUNCING = 100  # Fewer documents are indexed in a moment.
_TRIES = 3  # A commit can take away files while they are being opened.
_WRITER_TIMEOUT = 5.0  # Seconds. A crawl that has just begun needs a moment to make its empty index.


class Readers:
    """A missing or damaged index is rebuilt from the store by one thread, which holds no lock that a search needs.

    The search that finds it so waits for that: as long as it takes, or `timeout` seconds, as a server's should.
    """

    def __init__(self, vertical: Vertical, db: Database | None) -> None:
        self.timeout: float | None = None
        self._vertical = vertical
        self._db = db
        self._engine: Engine | None = open_engine(vertical, db)
        self._lock = threading.Lock()
        self._reader: IndexReader | None = None
        self._stamp: Hashable = None
        self._repair: futures.Future[None] | None = None
        self._scratch = ExitStack()

    def use(self, work: Callable[[IndexReader], T]) -> T:
        for thoroughly in (False, True):
            for _ in range(_TRIES):
                try:
                    return work(self._newest())
                except UnusableIndexError as error:
                    fault = error
                    self._forget()
            self._await_repair(fault, thoroughly=thoroughly)
        return work(self._newest())

    def close(self) -> None:
        self._forget()
        self._scratch.close()

    def _newest(self) -> IndexReader:
        engine = self._engine = self._engine or open_engine(self._vertical, self._db)
        stamp = engine.stamp()  # Before the lock, since it may be a request to a cluster.
        with self._lock:
            if stamp != self._stamp or self._reader is None:
                self._reader = None
                snapshot = engine.snapshot()
                valid(snapshot.state, self._vertical, self._db)
                if (documents := StoreSource(self._db) if self._db else snapshot.documents) is None:
                    raise UnusableIndexError("The index cannot be searched without its store.")
                self._reader = IndexReader(snapshot, documents, self._vertical)
                self._stamp = stamp
            return self._reader

    def _forget(self) -> None:
        with self._lock:
            self._reader = self._engine = None

    def _await_repair(self, fault: UnusableIndexError, *, thoroughly: bool) -> None:
        if self._db is None:
            name = self._vertical.name
            advice = f"On the machine that has its store, with the same vertical file, run: searchbot crawl {name}"
            raise IndexUnavailableError(f"{name}: {fault} {advice}")
        with self._lock:
            if self._repair is None or self._repair.done():
                self._repair = futures.Future()
                arguments = (self._repair, self._db, fault, thoroughly)
                threading.Thread(target=self._run_repair, args=arguments, name="index repair", daemon=True).start()
            repair = self._repair
        with suppress(TimeoutError):
            return repair.result(self.timeout)
        raise IndexUnavailableError(f"The index of {self._vertical.name} is being built. Try again in a moment.")

    def _run_repair(
        self, repair: futures.Future[None], db: Database, fault: UnusableIndexError, thoroughly: bool
    ) -> None:
        """An update mends what it can see is wrong. Damage that only a search runs into takes a rebuild."""
        try:
            from search.index.indexer import Indexer

            self._announce(db, fault)
            indexer = Indexer(self._writable(db), db)
            if thoroughly:
                indexer.rebuild(_WRITER_TIMEOUT)
            else:
                indexer.update(links=True, timeout=_WRITER_TIMEOUT)
            self._forget()
            repair.set_result(None)
        except BaseException as error:
            repair.set_exception(error)

    def _writable(self, db: Database) -> Vertical:
        """The index of a read-only data folder is made in a temporary one."""
        if db.read_only and self._vertical.data == db.folder:
            from tempfile import TemporaryDirectory

            scratch = self._scratch.enter_context(TemporaryDirectory(prefix="searchbot-", ignore_cleanup_errors=True))
            self._vertical = self._vertical.model_copy(update={"data": Path(scratch)})
        return self._vertical

    def _announce(self, db: Database, fault: UnusableIndexError) -> None:
        """A rebuild can take minutes. Unless the program handles logs itself, this goes to stderr."""
        import logging

        if (documents := Documents(db).count()) >= _WORTH_ANNOUNCING:
            message = "%s Rebuilding it from the %s stored documents of %s."
            logging.getLogger(__name__).warning(message, fault, f"{documents:,}", self._vertical.name)
