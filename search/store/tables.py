"""The tables that a crawl writes, under one transaction."""

from collections.abc import Iterator
from contextlib import contextmanager

from search.store.database import Database
from search.store.documents import Documents
from search.store.hosts import HostTable
from search.store.likeness import Likeness
from search.store.links import LinkTable
from search.store.parameters import ParameterTable
from search.store.queue import Queue
from search.store.sources import SourceTable
from search.store.urls import UrlTable
from search.store.writer import DocumentWriter


class Tables:
    """For one thread at a time."""

    def __init__(self, db: Database) -> None:
        self.db = db
        self.urls = UrlTable(db)
        self.queue = Queue(db, self.urls)
        self.links = LinkTable(db)
        self.hosts = HostTable(db)
        self.parameters = ParameterTable(db)
        self.sources = SourceTable(db)
        self.documents = Documents(db)
        self.writer = DocumentWriter(db)
        self.likeness = Likeness(db)

    @contextmanager
    def transaction(self) -> Iterator[None]:
        """A write transaction. Cached rows are dropped, since another process may have changed them."""
        with self.db.transaction():
            self.urls.forget()
            self.hosts.forget()
            self.parameters.forget()
            yield
