"""Keeping a view of the newest index, and mending an index that cannot be used."""

import threading
from collections.abc import Callable, Hashable
from contextlib import ExitStack
from pathlib import Path
from typing import TypeVar

from search.index.engine import UnusableIndexError, open_engine
from search.index.validity import valid_table
from search.rank.reader import IndexReader
from search.store.database import Database
from search.store.documents import Documents
from search.vertical import Vertical

T = TypeVar("T")

_WORTH_ANNOUNCING = 100  # Fewer documents are indexed in a moment.


class Views:
    def __init__(self, vertical: Vertical, db: Database) -> None:
        self._vertical = vertical
        self._db = db
        self._engine = open_engine(vertical)
        self._lock = threading.Lock()
        self._view: IndexReader | None = None
        self._stamp: Hashable = None
        self._scratch = ExitStack()

    def use(self, work: Callable[[IndexReader], T]) -> T:
        """A second try gets past a commit that came in between. Catching up mends what it can see is wrong."""
        for remedy in (self._forget, self._catch_up, self._rebuild):
            try:
                return work(self._newest())
            except UnusableIndexError as error:
                if remedy == self._catch_up:
                    self._announce(error)
                with self._lock:
                    remedy()
        return work(self._newest())

    def close(self) -> None:
        with self._lock:
            self._forget()
            self._scratch.close()

    def _newest(self) -> IndexReader:
        with self._lock:
            if (stamp := self._engine.stamp()) != self._stamp or self._view is None:
                self._view = None
                snapshot = self._engine.snapshot()
                table = valid_table(snapshot.state, self._vertical, self._db)
                self._view, self._stamp = IndexReader(snapshot, table, self._vertical.languages), stamp
            return self._view

    def _announce(self, error: UnusableIndexError) -> None:
        """A rebuild can take minutes. Unless the program handles logs itself, this goes to stderr."""
        import logging

        if (documents := Documents(self._db).count()) >= _WORTH_ANNOUNCING:
            message = "%s Rebuilding it from the %s stored documents of %s."
            logging.getLogger(__name__).warning(message, error, f"{documents:,}", self._vertical.name)

    def _forget(self) -> None:
        self._view, self._engine = None, open_engine(self._vertical)

    def _catch_up(self) -> None:
        from search.index.indexer import catch_up

        if self._db.read_only and self._vertical.data == self._db.folder:
            from tempfile import TemporaryDirectory

            scratch = self._scratch.enter_context(TemporaryDirectory(prefix="searchbot-", ignore_cleanup_errors=True))
            self._vertical = self._vertical.model_copy(update={"data": Path(scratch)})
        catch_up(self._vertical, self._db)
        self._forget()

    def _rebuild(self) -> None:
        from search.index.indexer import rebuild

        rebuild(self._vertical, self._db)
        self._forget()
