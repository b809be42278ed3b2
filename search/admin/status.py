"""How each source is doing."""

import itertools
from collections import defaultdict
from dataclasses import replace
from datetime import date

from search.admin import health
from search.causes import Cause, cause_of
from search.errors import SearchbotError
from search.frontier.capacity import FULL
from search.index.progress import checkpoint, progress
from search.ingest.summary import NOTICE
from search.reports import Day, SourceStatus, Status, Vitals, moment
from search.store.database import Database
from search.store.health import oldest_write, unindexed
from search.store.media import MediaTable
from search.store.sources import RunRow, SourceTable
from search.store.tables import Tables
from search.vertical import Vertical
from search.vertical.keys import DAY
from search.websub import subscriptions

TANTIVY_FROM = 100_000  # Documents. docs/benchmarks.md has the measurements.
_DAYS = 30

_INDEX_BEHIND = Cause("index_behind", "The index has not kept up with the store. Run: searchbot reindex %(name)s")
_NO_VECTORS = Cause("no_vectors", "New pages are found by their words only. %(error)s")
_WHOOSH_IS_SLOW = Cause(
    "notice", 'From %(documents)s documents on, engine = "tantivy" indexes faster, in half the space.'
)


def status(vertical: Vertical, db: Database, now: float) -> Status:
    store, warnings = Tables(db), list[str]()
    try:
        indexed, trouble = progress(vertical, db)
        warnings += [str(trouble)] if trouble else []
    except SearchbotError as error:
        indexed, trouble, warnings = 0, None, [str(error)]
    states: dict[str, dict[str, int]] = defaultdict(dict)
    errors: dict[str, dict[str, int]] = defaultdict(dict)
    with db.transaction(write=False):
        for table, rows in ((states, store.urls.states()), (errors, store.urls.errors())):
            for source, name, count in rows:
                table[source or ""][name] = count
        imported = [name for name in states if name not in vertical.sources and store.documents.count(name)]
        waiting, documents = unindexed(db, indexed), store.documents.count()
        sources = [
            replace(_source(vertical, store, name, states[name], errors[name], now), unindexed=waiting.get(name, 0))
            for name in [*vertical.sources, *imported]
        ]
    warnings += _vertical_warnings(vertical, documents)
    if waiting and not trouble and _index_lag(db, indexed, now) > health.STALLED_AFTER:
        warnings.append(_INDEX_BEHIND(name=vertical.name))
    found = Status(vertical.name, vertical.engine, documents, tuple(sources), tuple(warnings), sum(waiting.values()))
    found = replace(found, subscriptions=subscriptions.report(vertical, db, now))
    return _with_vectors(found, vertical, db) if vertical.semantic else found


def vitals(vertical: Vertical, db: Database, now: float) -> Vitals:
    """Cheap enough for a health check every few seconds."""
    sources = SourceTable(db)
    stalled = tuple(name for name in vertical.sources if health.is_stalled(sources.get(name), now))
    indexed = checkpoint(vertical, db)
    lag = _index_lag(db, indexed, now)
    return Vitals(stalled, sum(unindexed(db, indexed).values()), lag, lag > health.STALLED_AFTER)


def needs_a_look(status: Status) -> bool:
    """Whether anything is wrong, and not merely worth knowing."""
    return any(source.warnings for source in status.sources) or any(
        cause_of(warning) != NOTICE for warning in status.warnings
    )


def _with_vectors(status: Status, vertical: Vertical, db: Database) -> Status:
    from search.semantic.report import vector_status

    vectors = vector_status(vertical, db)
    failure = [_NO_VECTORS(error=vectors.error)] if vectors.error else []
    return replace(status, vectors=vectors, warnings=(*status.warnings, *failure))


def _index_lag(db: Database, indexed: int, now: float) -> float:
    return max(0.0, now - (oldest_write(db, indexed) or now))


def _source(
    vertical: Vertical, store: Tables, name: str, states: dict[str, int], errors: dict[str, int], now: float
) -> SourceStatus:
    record, runs, documents = store.sources.get(name), store.sources.runs(name), store.documents.count(name)
    source = vertical.sources.get(name)
    return SourceStatus(
        name=name or "(imported)",
        kind=source.kind if source else "imported",
        documents=documents,
        states=states,
        errors=dict(itertools.islice(errors.items(), 5)),
        last_crawl=moment(record.last_crawl),
        last_success=moment(record.last_success),
        days=_days(runs, now),
        mirrors=store.hosts.mirrors(name),
        warnings=tuple(health.warnings(store, source, record, now) if source else ()),
        notices=tuple(note for note in record.notes if cause_of(note) == NOTICE),
        fetches=record.fetches,
        failed_fetches=record.errors,
        media=MediaTable(store.db).counts(name) if source and source.media else {},
    )


def _vertical_warnings(vertical: Vertical, documents: int) -> tuple[str, ...]:
    warnings: list[str] = []
    if vertical.max_documents and documents >= vertical.max_documents:
        warnings.append(FULL(limit=vertical.max_documents))
    if vertical.engine == "whoosh" and documents >= TANTIVY_FROM:
        warnings.append(_WHOOSH_IS_SLOW(documents=TANTIVY_FROM))
    return tuple(warnings)


def _days(runs: list[RunRow], now: float) -> tuple[Day, ...]:
    by_day: dict[date, list[RunRow]] = {moment(now - ago * DAY).date(): [] for ago in reversed(range(_DAYS))}
    for run in runs:
        by_day.get(moment(run.started).date(), []).append(run)
    return tuple(
        Day(day, sum(run.fetched for run in each), sum(run.added for run in each)) for day, each in by_day.items()
    )
