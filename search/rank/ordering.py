"""Sorting matches, folding their stories, and counting them."""

import numpy as np

from search.errors import QueryError
from search.index.engine import Integers
from search.index.table import LABELS
from search.rank.reader import Floats, IndexReader

SORTS = ("relevance", "newest", "oldest")
MAX_LIMIT = 1000

_UNDATED = 1e15  # Seconds beyond any date.
_MOST_DAYS = 62


def check_page(limit: int, offset: int, sort: str) -> None:
    if not 0 <= limit <= MAX_LIMIT:
        raise QueryError(f"limit is {limit}, and must be from 0 to {MAX_LIMIT:,}. Use offset to get further hits.")
    if offset < 0:
        raise QueryError(f"offset is {offset}, and cannot be negative.")
    if sort not in SORTS:
        raise QueryError(f'sort is "relevance", "newest" or "oldest", not "{sort}".')


def best(keys: Floats, count: int) -> Integers:
    """The places of the highest keys, highest first. Of equal keys the earlier wins, so that paging is stable."""
    places = np.arange(len(keys))
    if 0 < count < len(keys):
        least = np.partition(keys, -count)[-count]
        places = np.concatenate([places[keys > least], places[keys == least][:count]])
    return places[np.argsort(-keys[places], kind="stable")][:count]


def sort_keys(view: IndexReader, rows: Integers, scores: Floats, sort: str) -> Floats:
    """Higher comes first. Undated documents come last either way, by when they were first stored."""
    if sort == "relevance":
        return scores
    published = view.table["published"][rows]
    sign = 1 if sort == "newest" else -1
    keys: Floats = np.where(np.isnan(published), sign * view.table["id"][rows] - _UNDATED, sign * published)
    return keys


def leaders(view: IndexReader, rows: Integers, keys: Floats) -> Integers:
    """The place of the first document of each story."""
    stories = view.stories[rows]
    highest = np.full(view.size, -np.inf)
    np.maximum.at(highest, stories, keys)
    places = np.flatnonzero(keys == highest[stories])
    earliest = np.full(view.size, len(rows))
    np.minimum.at(earliest, stories[places], places)
    return np.extract(earliest[stories[places]] == places, places)


def copies(view: IndexReader, rows: Integers, keys: Floats, shown: Integers) -> dict[int, list[int]]:
    """For each place that is shown, the ids of the other matches of its story."""
    stories = view.stories[rows]
    leader_of = dict(zip(stories[shown].tolist(), shown.tolist(), strict=True))
    found: dict[int, list[int]] = {place: [] for place in leader_of.values()}
    places = np.flatnonzero(np.isin(stories, stories[shown], kind="table"))
    for place in places[best(keys[places], len(places))].tolist():
        if place not in found:
            found[leader_of[stories[place]]].append(int(view.table["id"][rows[place]]))
    return found


def counts(view: IndexReader, rows: Integers) -> dict[str, dict[str, int]]:
    """Labels with the commonest first, and months in order. Days too, if the dates span at most two months."""
    found = {}
    for name in LABELS:
        labels, times = view.table.labels[name], np.bincount(view.table[name][rows])
        pairs = [(labels[at], int(times[at])) for at in np.flatnonzero(times) if labels[at]]
        found[name] = dict(sorted(pairs, key=lambda pair: (-pair[1], pair[0])))
    published = view.table["published"][rows]
    moments = published[~np.isnan(published)].astype(np.int64).astype("datetime64[s]")
    is_brief = len(moments) and np.ptp(moments) < np.timedelta64(_MOST_DAYS, "D")
    for name, unit in {"month": "M", **({"day": "D"} if is_brief else {})}.items():
        periods, times = np.unique(moments.astype(f"datetime64[{unit}]"), return_counts=True)
        found[name] = dict(zip(map(str, periods), times.tolist(), strict=True))
    return found
