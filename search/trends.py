"""Coverage over time: the stories that some queries find in each day, week or month."""

import math
from collections.abc import Sequence
from datetime import date, timedelta
from typing import NamedTuple

import numpy as np
from dateutil.relativedelta import relativedelta

from search.causes import Cause
from search.errors import InputError, QueryError
from search.index import clauses
from search.index.engine import Integers
from search.query.filters import period_of
from search.rank import filters
from search.rank.reader import IndexReader
from search.rank.searcher import Searcher
from search.reports import Period, Trends

MAX_QUERIES = 5
MAX_PERIODS = 1000

_QUERIES = Cause("trend_queries", "Give at least one query, and at most %(limit)s.")
_NO_TIME = Cause("trend_range", "The time ends before it begins.")

_STEPS = {"day": relativedelta(days=1), "week": relativedelta(weeks=1), "month": relativedelta(months=1)}
_LONGEST_SPAN = {"day": 92, "week": 731, "month": math.inf}  # In days, for which each is chosen unasked.
_DAY = 86400
_EPOCH = date(1970, 1, 1)
_YEARS = (date(1000, 1, 1), date(9000, 1, 1))  # A date outside these is a mistake, and Python's dates end soon after.


class _Matches(NamedTuple):
    """Of one query in one vertical: the story and the day since 1970 of each dated document."""

    stories: Integers
    days: Integers


def trends(
    searchers: Sequence[Searcher],
    queries: Sequence[str],
    by: str | None,
    after: str | None,
    before: str | None,
    now: float,
) -> Trends:
    """A period's counts are the `stories` of a search between its dates, so a story across midnight counts twice."""
    queries = list(dict.fromkeys(filter(None, (query.strip() for query in queries))))
    if not 1 <= len(queries) <= MAX_QUERIES:
        raise QueryError(_QUERIES(limit=MAX_QUERIES))
    if by is not None and by not in _STEPS:
        raise InputError(f'by is "{by}", and must be "day", "week" or "month".')
    first = _day_of("after", after, now) if after else None
    last = _day_of("before", before, now) - timedelta(days=1) if before else None
    if first and last and first > last:
        raise QueryError(_NO_TIME())
    # With a month to spare at each end, since periods are counted whole.
    window = _seconds(first or _YEARS[0]) - 31 * _DAY, _seconds(last or _YEARS[1]) + 32 * _DAY
    totals, *series = ([_matches(each, query, *window) for each in searchers] for query in ["*", *queries])
    days = np.concatenate([each.days for each in totals])
    days = days[(days >= _number(first or _YEARS[0])) & (days <= _number(last or _YEARS[1]))]
    if not len(days) and not (first and last):
        return Trends(by or "day", tuple(queries), ())
    first, last = first or _date(days.min()), last or _date(days.max())
    by = by or next(name for name, span in _LONGEST_SPAN.items() if (last - first).days < span)
    edges = _edges(first, last, by)
    periods = tuple(
        Period(start, end, total, dict(zip(queries, counts, strict=True)), _shares(queries, counts, total))
        for start, end, total, *counts in zip(
            edges, edges[1:], *(_stories(each, edges) for each in (totals, *series)), strict=False
        )
    )
    return Trends(by, tuple(queries), periods, is_cut=edges[0] > first)


def _matches(searcher: Searcher, query: str, start: float, end: float) -> _Matches:
    def scan(view: IndexReader) -> _Matches:
        match = clauses.all_of(searcher.clause(view, query, "all"), filters.published(start, end))
        rows = view.snapshot.scan(match, ["story", "published"])
        return _Matches(rows["story"], (rows["published"] // _DAY).astype(np.int64))

    return searcher.readers.use(scan)


def _edges(first: date, last: date, by: str) -> list[date]:
    """The first day of each period, and the day after the last. Of too many periods, the latest are kept."""
    start = {"day": last, "week": last - timedelta(days=last.weekday()), "month": last.replace(day=1)}[by]
    edges = [start + _STEPS[by], start]
    while edges[-1] > first and len(edges) <= MAX_PERIODS:
        edges.append(edges[-1] - _STEPS[by])
    return edges[::-1]


def _stories(verticals: Sequence[_Matches], edges: Sequence[date]) -> list[int]:
    """How many different stories there are between each edge and the next."""
    bins = len(edges) + 1  # With one before the first edge and one after the last.
    counts = np.zeros(bins, np.int64)
    for matches in verticals:
        places = np.searchsorted([_number(edge) for edge in edges], matches.days, side="right")
        counts += np.bincount(np.unique(matches.stories * bins + places) % bins, minlength=bins)
    return [int(count) for count in counts[1:-1]]


def _shares(queries: Sequence[str], counts: Sequence[int], total: int) -> dict[str, float]:
    return {query: round(count / total, 6) if total else 0.0 for query, count in zip(queries, counts, strict=True)}


def _day_of(name: str, value: str, now: float) -> date:
    seconds = period_of(value.strip().lower(), now, f"{name}:{value[:80]}")[0]
    return _date(min(max(seconds, _seconds(_YEARS[0])), _seconds(_YEARS[1])) // _DAY)


def _number(day: date) -> int:
    return (day - _EPOCH).days


def _seconds(day: date) -> int:
    return _number(day) * _DAY


def _date(number: float) -> date:
    return _EPOCH + timedelta(days=int(number))
