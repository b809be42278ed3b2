"""How each source is doing."""

import itertools
from collections import defaultdict
from datetime import date

from search.frontier.capacity import full_notice
from search.reports import Day, SourceStatus, Status, moment
from search.store.database import Database
from search.store.sources import RunRow, SourceRow
from search.store.tables import Tables
from search.vertical import Vertical
from search.vertical.keys import DAY

TANTIVY_FROM = 100_000  # Documents. docs/benchmarks.md has the measurements.
_DAYS = 30
_ENOUGH = 5  # Pages that a warning can rest on.


def status(vertical: Vertical, db: Database, now: float) -> Status:
    store = Tables(db)
    states: dict[str, dict[str, int]] = defaultdict(dict)
    errors: dict[str, dict[str, int]] = defaultdict(dict)
    with db.transaction(write=False):
        for table, rows in ((states, store.urls.states()), (errors, store.urls.errors())):
            for source, name, count in rows:
                table[source or ""][name] = count
        imported = [name for name in states if name not in vertical.sources and store.documents.count(name)]
        sources = [
            _source(vertical, store, name, states[name], errors[name], now) for name in [*vertical.sources, *imported]
        ]
        documents = store.documents.count()
    return Status(vertical.name, vertical.engine, documents, tuple(sources), _vertical_warnings(vertical, documents))


def yield_warnings(runs: list[RunRow]) -> list[str]:
    """For a news source: its articles have stopped coming, or have shrunk."""
    fruitful = [run for run in runs if run.added or run.changed]
    if sum(run.added for run in fruitful) < _ENOUGH:
        return []
    warnings = []
    last = next(run for run in reversed(fruitful) if run.added)
    missed = sum(run.missed for run in runs if run.started > last.started)
    usual_gap = (last.started - fruitful[0].started) / len(fruitful)
    if missed >= _ENOUGH or runs[-1].started - last.started > max(3 * DAY, 5 * usual_gap):
        since = f"It used to yield articles, and has brought none since {moment(last.started):%Y-%m-%d}."
        warnings.append(f"{since} The site may have changed: try `searchbot preview` on a new article.")
    totals = itertools.accumulate(run.added + run.changed for run in reversed(fruitful))
    latest = next((count for count, total in enumerate(totals, 1) if total >= 3), len(fruitful))
    before, after = _mean_words(fruitful[:-latest]), _mean_words(fruitful[-latest:])
    if after < before / 3:
        warnings.append(
            f"Its article bodies have collapsed from {before:.0f} words to {after:.0f}. "
            "After a redesign, set select.body and run `searchbot reextract`."
        )
    return warnings


def _source(
    vertical: Vertical, store: Tables, name: str, states: dict[str, int], errors: dict[str, int], now: float
) -> SourceStatus:
    record, runs, documents = store.sources.get(name), store.sources.runs(name), store.documents.count(name)
    source = vertical.sources.get(name)
    warnings = _warnings(record, documents) if source else []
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
        warnings=tuple(warnings + (yield_warnings(runs) if source and source.kind == "news" else [])),
    )


def _warnings(record: SourceRow, documents: int) -> list[str]:
    if record.last_crawl is None:
        return ["It has not been crawled yet."]
    nothing = "It brings nothing: no page of it is in the results. `searchbot why` explains any of its URLs."
    return [*([] if documents else [nothing]), *record.notes]


def _vertical_warnings(vertical: Vertical, documents: int) -> tuple[str, ...]:
    warnings = []
    if vertical.max_documents and documents >= vertical.max_documents:
        warnings.append(full_notice(vertical.max_documents))
    if vertical.engine == "whoosh" and documents >= TANTIVY_FROM:
        warnings.append(f'From {TANTIVY_FROM:,} documents on, engine = "tantivy" indexes faster, in half the space.')
    return tuple(warnings)


def _days(runs: list[RunRow], now: float) -> tuple[Day, ...]:
    by_day: dict[date, list[RunRow]] = {moment(now - ago * DAY).date(): [] for ago in reversed(range(_DAYS))}
    for run in runs:
        by_day.get(moment(run.started).date(), []).append(run)
    return tuple(
        Day(day, sum(run.fetched for run in each), sum(run.added for run in each)) for day, each in by_day.items()
    )


def _mean_words(runs: list[RunRow]) -> float:
    return sum(run.words for run in runs) / max(1, sum(run.added + run.changed for run in runs))
