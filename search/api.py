"""The Python API. Every import of `search` runs this module, so the heavy parts are imported when they are used."""

from __future__ import annotations

import os
import threading
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import fields
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self, overload

from search import urls
from search.errors import InputError, NotCrawledError
from search.model import Page
from search.passages import DEFAULT_MAX_CHARS
from search.reports import Explanation, Guess, Record, Status, Trends, Version, moment
from search.results import Passage, Results

if TYPE_CHECKING:
    from search.rank.searcher import Searcher
    from search.store.database import Database
    from search.store.documents import Documents, StoredDocument


class OpenVertical:
    """Safe to share between threads. It sees new documents without being reopened, even the first ones."""

    def __init__(self, name: str | os.PathLike[str]) -> None:
        from search.vertical import load

        self.settings = load(name)
        self._lock = threading.RLock()
        self._db: Database | None = None
        self._searcher: Searcher | None = None

    def search(
        self,
        query: str,
        *,
        match: str = "all",
        limit: int = 10,
        offset: int = 0,
        sort: str = "relevance",
        recency: float | None = None,
        links: float | None = None,
        explain: bool = False,
        counts: bool = False,
        prefix: bool = False,
        correct: bool = True,
        remote: bool = False,
    ) -> Results:
        """One page of hits. `match` is "all", "any" or "best", and `sort` is "relevance", "newest" or "oldest".

        With `prefix` the last word may be unfinished. Without `correct`, "best" leaves typos as they are.
        """
        own = partial(
            self.searcher.search,
            query,
            match=match,
            limit=limit,
            offset=offset,
            sort=sort,
            recency=recency,
            links=links,
            explain=explain,
            counts=counts,
            prefix=prefix,
            correct=correct,
        )
        return _with_remotes(own, [self], query, limit, offset, sort) if remote else own()

    def passages(self, query: str, limit: int = 5, max_chars: int = DEFAULT_MAX_CHARS) -> list[Passage]:
        """The pieces of text that best answer a query, best first. `max_chars` bounds them all together."""
        return OpenVerticals([self]).passages(query, limit, max_chars)

    def matches(self, query: str, *, match: str = "all") -> Iterator[Record]:
        """Every matching document, a story's copies included, read as they are asked for."""
        return map(_record, self.searcher.matches(query, match=match))

    def trends(
        self,
        queries: str | Sequence[str],
        *,
        by: str | None = None,
        after: str | None = None,
        before: str | None = None,
    ) -> Trends:
        """The stories that up to five queries find in each "day", "week" or "month". Dates are as in a query."""
        return OpenVerticals([self]).trends(queries, by=by, after=after, before=before)

    def complete(self, prefix: str, limit: int = 8) -> list[str]:
        """Queries that begin like this one."""
        return self.searcher.complete(prefix, limit)

    def similar(self, url: str, limit: int = 10) -> Results:
        """Documents like the one at a URL."""
        stored = self._stored(url)
        if stored is None:
            raise InputError(f"{url} has no stored document. `searchbot why {self.settings.name} URL` says why.")
        return self.searcher.similar(stored.id, limit)

    def document(self, url: str) -> Record | None:
        """What is stored for a URL, or for where it has moved to."""
        stored = self._stored(url)
        return _record(stored) if stored else None

    def history(self, url: str) -> list[Version]:
        """Each title, text, byline and date that a page has had, oldest first."""
        documents, stored = self._documents, self._stored(url)
        versions = documents.versions(stored.id) if stored else []
        return [
            Version(
                moment(each.fetched),
                each.title,
                each.text,
                each.number,
                tuple(each.authors),
                moment(each.published),
                each.utc_offset,
            )
            for each in versions
        ]

    def stored_copy(self, url: str, version: int = -1) -> Page | None:
        """The page as it was fetched. `version` is an index into `history`. A document imported as text has none."""
        documents, stored = self._documents, self._stored(url)
        versions = documents.versions(stored.id) if stored else []
        if stored is None or not -len(versions) <= version < len(versions):
            return None
        return self._documents.page(stored.id, versions[version].id)

    def why(self, url: str) -> Explanation:
        """Why a URL is, or is not, in the results."""
        from search.admin.why import why

        try:
            db = self._settled_db
        except NotCrawledError:
            if self._has_only_the_index:
                raise
            db = None
        return why(self.settings, db, url, time.time())

    def guesses(self) -> list[Guess]:
        """The guesses for which the crawler holds URLs back, each with the line that overrules it."""
        from search.admin.guesses import guesses

        return guesses(self.settings, self.db)

    def status(self) -> Status:
        from search.admin.status import status

        return status(self.settings, self._settled_db, time.time())

    def submit(self, urls: str | Iterable[str]) -> list[Explanation]:
        """Queue URLs for the next crawl. Each answer has the state `queued`, or says why the URL is refused."""
        from search.discovery.submit import submit

        return submit(
            self.settings, self._database(create=True), [urls] if isinstance(urls, str) else urls, time.time()
        )

    def close(self) -> None:
        with self._lock:
            if self._searcher:
                self._searcher.close()
            if self._db:
                self._db.close()
            self._searcher = self._db = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    @property
    def db(self) -> Database:
        """For Searchbot's own commands and pages: no part of the public API."""
        return self._database(create=False)

    @property
    def searcher(self) -> Searcher:
        """For Searchbot's own commands and pages: no part of the public API."""
        from search.rank.searcher import Searcher

        with self._lock:
            db = None if self._has_only_the_index else self.db
            self._searcher = self._searcher or Searcher(self.settings, db)
            return self._searcher

    @property
    def _settled_db(self) -> Database:
        """For reports on the state of URLs: with the pages that have expired withdrawn."""
        from search.admin.opening import finish_pending

        finish_pending(self.settings, db := self.db)
        return db

    @property
    def _has_only_the_index(self) -> bool:
        from search.admin.opening import has_only_the_index

        return has_only_the_index(self.settings)

    @property
    def _documents(self) -> Documents:
        from search.store.documents import Documents

        return Documents(self.db)

    def _database(self, *, create: bool) -> Database:
        from search.admin.opening import open_store

        with self._lock:
            if self._db is None or not self._db.is_current():
                self._searcher = self._db = None  # Not closed, since other threads may still be reading them.
                self._db = open_store(self.settings, create=create, expire=False)
            return self._db

    def _stored(self, url: str) -> StoredDocument | None:
        documents = (
            self.searcher.readers.use(lambda view: view.documents) if self._has_only_the_index else self._documents
        )
        return next(filter(None, (documents.at_key(urls.key(each)) for each in urls.readings(url))), None)


class OpenVerticals:
    """Several verticals searched as one: their hits are merged by rank, and each URL is shown once."""

    def __init__(self, verticals: Sequence[OpenVertical]) -> None:
        self._verticals = verticals

    def search(self, query: str, *, remote: bool = False, **options: Any) -> Results:
        """Takes the options of `OpenVertical.search`."""
        from search.rank.federated import MetaSearch

        own = partial(MetaSearch([each.searcher for each in self._verticals]).search, query, **options)
        page = options.get("limit", 10), options.get("offset", 0), options.get("sort", "relevance")
        return _with_remotes(own, self._verticals, query, *page) if remote else own()

    def trends(
        self,
        queries: str | Sequence[str],
        *,
        by: str | None = None,
        after: str | None = None,
        before: str | None = None,
    ) -> Trends:
        """As `OpenVertical.trends`, with the figures of all added up."""
        from search.trends import trends

        searchers = [each.searcher for each in self._verticals]
        return trends(searchers, [queries] if isinstance(queries, str) else queries, by, after, before, time.time())

    def passages(self, query: str, limit: int = 5, max_chars: int = DEFAULT_MAX_CHARS) -> list[Passage]:
        """As `OpenVertical.passages`."""
        from search.rank import passages

        passages.check_bounds(limit, max_chars)
        found = passages.merged([each.searcher.passages(query, limit) for each in self._verticals])
        return passages.within(list(found)[:limit], max_chars)

    def close(self) -> None:
        for vertical in self._verticals:
            vertical.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


@overload
def open(name: str | os.PathLike[str]) -> OpenVertical: ...
@overload
def open(name: list[str] | tuple[str, ...]) -> OpenVerticals: ...
def open(name: str | os.PathLike[str] | Sequence[str]) -> OpenVertical | OpenVerticals:
    """Open a vertical by its name or the path of its file, or several by a list or as "news,handbooks"."""
    if isinstance(name, str) and "," in name and not Path(name).is_file():
        name = [part.strip() for part in name.split(",") if part.strip()]
    if isinstance(name, str | os.PathLike):
        return OpenVertical(name)
    if not name:
        raise InputError("Name at least one vertical.")
    return OpenVerticals([OpenVertical(each) for each in dict.fromkeys(name)])


def _with_remotes(
    own: Callable[..., Results], verticals: Sequence[OpenVertical], query: str, limit: int, offset: int, sort: str
) -> Results:
    started = time.monotonic()  # Loading the HTTP client counts towards the time limit.
    from search.remotes.merging import with_remotes

    remotes = {name: remote for each in verticals for name, remote in each.settings.remotes.items()}
    return with_remotes(own, remotes, query, limit, offset, sort, started)


def _record(stored: StoredDocument) -> Record:
    names = [field.name for field in fields(Record)]
    values = {name: getattr(stored if hasattr(stored, name) else stored.document, name) for name in names}
    values |= {name: moment(values[name]) for name in ("published", "first_seen", "fetched", "changed")}
    values["authors"] = tuple(values["authors"])
    return Record(**values)
