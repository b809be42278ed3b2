"""Importing files: reading them, extracting their pages and storing them in batches, while an indexer keeps up."""

import time
from collections import Counter, deque
from collections.abc import Callable, Iterable
from concurrent.futures import Future
from contextlib import closing
from dataclasses import dataclass, field, replace
from pathlib import Path

from search import urls
from search.admin.import_ import Importer
from search.archive import inputs, rows, spreadsheet, warc
from search.archive.rows import Problem, Row
from search.archive.warc import Capture, Skipped
from search.extract import fields, kinds, language
from search.extract.process import Extractor
from search.index.background import BackgroundIndexer
from search.index.indexer import catch_up
from search.model import Lease, Reading
from search.store.database import Database
from search.store.documents import Documents
from search.vertical import Source, Vertical

# What is held in memory at once. A batch is also one transaction, which a running crawl has to wait for.
_BATCH_ROWS = 500
_PAGES_IN_FLIGHT = 48
_BATCH_SIZE = 8 * 2**20
_NAMED_UNDECLARED = 10
# An import that is over sooner is indexed at its end, which spares starting a process.
_INDEX_ALONGSIDE_SECONDS = 1.0


@dataclass(slots=True)
class Tally:
    stored: int = 0
    bad: int = 0
    left_out: Counter[str] = field(default_factory=Counter)  # Why pages gave no document, with counts.
    skipped: Counter[str] = field(default_factory=Counter)  # The same for WARC records that are no pages.
    cut: int = 0  # Texts that a CSV export had shortened.
    undeclared: set[str] = field(default_factory=set)  # The first few names of values that were not kept.


def import_files(
    vertical: Vertical,
    db: Database,
    paths: Iterable[Path],
    on_problem: Callable[[Path, Problem], None],
    on_progress: Callable[[Tally, bool], None],
) -> Tally:
    """Store all that is good in the files, and return once it is searchable.

    `on_progress` is also told whether the reading is over, and only the indexing is left.
    """
    started, indexer = time.monotonic(), None
    lists = {rows.column_of(name) for name, kind in vertical.fields.items() if kind == "keyword"}
    try:
        with closing(_Intake(vertical, db)) as intake:
            for path in paths:
                for item in inputs.read(path, lists):
                    if problem := intake.take(item):
                        on_problem(path, problem)
                    on_progress(intake.tally, False)
                    if indexer is None and time.monotonic() - started > _INDEX_ALONGSIDE_SECONDS:
                        indexer = BackgroundIndexer(vertical)
                        indexer.start()
            intake.flush()
        on_progress(intake.tally, True)
        if indexer:
            indexer.finish()
        else:
            catch_up(vertical, db)
    except BaseException:
        if indexer:
            indexer.abort()
        raise
    return intake.tally


class _Intake:
    """Stores rows and pages in the order in which they come, so that the last one for a URL is its newest version."""

    def __init__(self, vertical: Vertical, db: Database) -> None:
        self.tally = Tally()
        self._kinds = vertical.fields
        self._documents = Documents(db)
        self._importer = Importer(vertical, db)
        self._extractor = Extractor()
        self._rows: list[Row] = []
        self._pages: deque[tuple[Capture, Source, Future[Reading]]] = deque()
        self._held = 0

    def take(self, item: Row | Capture | Skipped | Problem) -> Problem | None:
        if isinstance(item, Skipped):
            self.tally.skipped[item.reason] += 1
            return None
        if isinstance(item, Row):
            problem = self._take_row(item)
        else:
            problem = self._take_page(item) if isinstance(item, Capture) else item
        self.tally.bad += problem is not None
        return problem

    def flush(self) -> None:
        self._store_rows()
        self._store_pages(keep=0)

    def close(self) -> None:
        self._extractor.close()

    def _take_row(self, row: Row) -> Problem | None:
        self._store_pages(keep=0)
        row.document.language = row.document.language or language.identify(row.document.text)
        try:
            self._fill_fields(row)
        except ValueError as error:
            return Problem(row.place, str(error))
        self.tally.cut += spreadsheet.is_cut(row.document.text)
        self._rows.append(row)
        self._held += len(row.document.text)
        if len(self._rows) >= _BATCH_ROWS or self._held > _BATCH_SIZE:
            self._store_rows()
        return None

    def _fill_fields(self, row: Row) -> None:
        for name, given in row.others.items():
            if name in self._kinds:
                try:
                    value = fields.field_value(self._kinds[name], given, row.document.language)
                except ValueError as error:
                    raise ValueError(f'"{name}": its value {error}') from None
                row.document.fields |= {} if value is None else {name: value}
            elif len(self.tally.undeclared) < _NAMED_UNDECLARED:
                self.tally.undeclared.add(name)

    def _take_page(self, capture: Capture) -> Problem | None:
        page = capture.page
        if urls.path_and_query(page.url) == "/robots.txt":
            self.tally.skipped["it is a robots.txt"] += 1
        elif reason := kinds.unreadable(page.header("Content-Type"), page.body):
            self.tally.left_out[reason] += 1
        elif len(page.body) > warc.MAX_PAGE_BYTES:
            return Problem(capture.place, f"{page.url} is past the page size limit of {warc.MAX_PAGE_BYTES >> 20} MiB")
        else:
            self._store_rows()
            source = self._source_of(capture)
            self._pages.append((capture, source, self._extract(capture, source)))
            self._held += len(page.body)
            self._store_pages(keep=_PAGES_IN_FLIGHT)
        return None

    def _source_of(self, capture: Capture) -> Source:
        """The source whose scope the page lies in, or else the one that it was exported from."""
        source, how = self._importer.source_of(capture.page.url), capture.how_read
        if source.name or how is None:
            return source
        read_as = {"name": how.source or "", "kind": how.kind, "select": how.select, "articles": ("*",)}
        return source.model_copy(update=read_as)

    def _extract(self, capture: Capture, source: Source) -> Future[Reading]:
        lease = Lease(0, 0, capture.page.url, source.name)
        if how := capture.how_read:
            lease = replace(
                lease, listed=how.published, listed_offset=how.utc_offset, listed_title=how.title, is_entry=True
            )
        return self._extractor.submit(capture.page, lease, source, capture.fetched)

    def _store_rows(self) -> None:
        if self._rows:
            now = time.time()
            documents = [(row.document, row.source, self._fetched(row, now)) for row in self._rows]
            refusals = self._importer.add_documents(documents, now)
            self.tally.left_out.update(refusals)
            self.tally.stored += len(documents) - len(refusals)
            self._rows, self._held = [], 0

    def _fetched(self, row: Row, now: float) -> float:
        """A row replaces what is stored, so an earlier time of its own would put the history out of order."""
        if row.fetched is None or row.fetched > now:
            return now
        stored = self._documents.at_key(urls.key(row.document.url))
        return now if stored and stored.fetched > row.fetched else row.fetched

    def _store_pages(self, keep: int) -> None:
        while len(self._pages) > keep or (len(self._pages) > 1 and self._held > _BATCH_SIZE):
            capture, source, future = self._pages.popleft()
            self._held -= len(capture.page.body)
            reading, now = future.result(), time.time()
            fetched = min(capture.fetched, now)
            if refusal := self._importer.add_page(
                capture.page, reading, fetched, capture.ip, now, source.name or None, is_whole=capture.is_whole
            ):
                self.tally.left_out[refusal] += 1
            else:
                self.tally.stored += 1
