"""Searching a Whoosh index with arrays, since its own matchers step through postings one by one in Python.

A document's row is its place in all segments together.
"""

import itertools
import math
from collections import Counter
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager
from functools import lru_cache, partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from search.caching import SizedCache
from search.index.clauses import (
    ALL,
    Best,
    Bm25,
    Bonus,
    Clause,
    Every,
    Ids,
    InOrder,
    Near,
    Range,
    ScorePart,
    Some,
    Terms,
)
from search.index.engine import (
    LENGTH_EFFECT,
    MAX_FACET_VALUES,
    SATURATION,
    Candidates,
    Columns,
    Floats,
    IndexState,
    Integers,
    Mask,
)
from search.index.engines.whoosh import positions
from search.index.engines.whoosh.segments import Segment

_CACHED_BYTES = 8 * 2**20  # Of postings, and as much of positions.
_ENTRY_BYTES = 600
_CACHED_PHRASES = 16
_NO_ROWS = np.empty(0, np.int32)

Rows = NDArray[np.int32]
Placed = list[tuple[Segment, int]]  # Each segment with its first row.


def length_column(field: str) -> str:
    return f"terms_in_{field}"


class WhooshSnapshot:
    documents = None

    def __init__(
        self,
        state: IndexState,
        segments: list[Segment],
        record: np.dtype[Any],
        guarded: Callable[[], AbstractContextManager[None]],
    ) -> None:
        self.state = state
        self._segments = segments
        self._guarded = guarded
        self._live: Mask = np.concatenate([np.empty(0, bool), *(segment.live for segment in segments)])
        self.size = int(self._live.sum())
        # The caches hold no reference to the snapshot, so that its memory is freed as soon as it is replaced.
        self._column = lru_cache(None)(partial(_column, segments, record))
        placed = list(
            zip(segments, itertools.accumulate((len(each.live) for each in segments), initial=0), strict=False)
        )
        self._labels = lru_cache(None)(partial(_labels, placed))
        self._postings = SizedCache(partial(_postings, placed), lambda found: _size(*found), _CACHED_BYTES)
        occurrences = SizedCache(partial(positions.occurrences, placed), _size, _CACHED_BYTES)
        self._positional = lru_cache(_CACHED_PHRASES)(partial(_positional, occurrences, self._live))
        self._norms: dict[str, Floats] = {}

    def top(self, match: Clause, order: Sequence[ScorePart] | str, limit: int, columns: Sequence[str]) -> Candidates:
        with self._guarded():
            rows = np.flatnonzero(self._mask(match))
            keys = (self._column(order) if isinstance(order, str) else self._scores(order if len(rows) else ()))[rows]
        places = np.arange(len(rows))
        if 0 < limit < len(rows):
            places = np.flatnonzero(keys >= np.partition(keys, -limit)[-limit])
        places = places[np.lexsort((self._column("id")[rows[places]], -keys[places]))][:limit]
        return Candidates(len(rows), keys[places], {name: self._column(name)[rows[places]] for name in columns})

    def count(self, match: Clause) -> int:
        with self._guarded():
            return int(np.count_nonzero(self._mask(match)))

    def scan(self, match: Clause, columns: Sequence[str]) -> Columns:
        with self._guarded():
            rows = np.flatnonzero(self._mask(match))
        rows = rows[np.argsort(self._column("id")[rows])]
        return {name: self._column(name)[rows] for name in columns}

    def having(self, ids: Sequence[int], clauses: Sequence[Clause]) -> Mask:
        found, wanted = np.zeros((len(clauses), len(ids)), bool), np.array(ids, np.int64)
        with self._guarded():
            rows = np.flatnonzero(self._live & _among(self._column("id"), wanted))
            order = wanted.argsort()
            places = order[wanted.searchsorted(self._column("id")[rows], sorter=order)]
            for number, clause in enumerate(clauses):
                found[number, places] = self._mask(clause)[rows]
        return found

    def facets(self, match: Clause, fields: Sequence[str]) -> dict[str, dict[str, int]]:
        found = {}
        with self._guarded():
            matches = self._mask(match)
            for field in fields:
                labels, rows, numbers = self._labels(field)
                times = np.bincount(numbers[matches[rows]])
                commonest = np.argsort(-times, kind="stable")[: min(MAX_FACET_VALUES, np.count_nonzero(times))]
                found[field] = {labels[number]: int(times[number]) for number in commonest}
        return found

    def terms(self, field: str, *prefixes: str) -> dict[str, int]:
        found: Counter[str] = Counter()
        with self._guarded():
            for segment in self._segments:
                places = dict(pair for prefix in prefixes for pair in segment.terms(field, prefix.encode()))
                for term, place in places.items():
                    found[term.decode()] += place.documents
        return found

    def frequency(self, field: str, term: str) -> int:
        with self._guarded():
            return len(self._postings(field, term)[0])

    def _mask(self, clause: Clause) -> Mask:
        found = np.zeros(len(self._live), bool)
        match clause:
            case Terms(field, terms):
                for term in terms:
                    found[self._postings(field, term)[0]] = True
            case InOrder() | Near():
                found |= self._positional(clause)
            case Range(column, low, high):
                found = self._live & (self._column(column) >= low) & (self._column(column) <= high)
            case Ids(ids, column):
                found = self._live & _among(self._column(column), np.array(ids, np.int64))
            case Some(options):
                for option in options:
                    found |= self._mask(option)
            case Every(required, excluded):
                found |= self._live
                for each in required:
                    found &= self._mask(each)
                for each in excluded:
                    found &= ~self._mask(each)
        return found

    def _scores(self, parts: Sequence[ScorePart]) -> Floats:
        scores = np.zeros(len(self._live))
        for part in parts:
            match part:
                case Bonus(where, weight):
                    scores[self._mask(where)] += weight
                case Best(options):
                    scores += np.max([self._scores([option]) for option in options], axis=0)
                case Bm25(field, term, weight, where):
                    rows, times = self._postings(field, term)
                    rarity = math.log(1 + (self.size - len(rows) + 0.5) / (len(rows) + 0.5))
                    gains = weight * rarity * (SATURATION + 1) * (times / (times + self._norm(field)[rows]))
                    scores[rows] += gains if where == ALL else gains * self._mask(where)[rows]
        return scores

    def _norm(self, field: str) -> Floats:
        if field not in self._norms:
            lengths = self._column(length_column(field))
            average = lengths[self._live].sum() / max(1, self.size) or 1
            self._norms[field] = SATURATION * (1 - LENGTH_EFFECT + LENGTH_EFFECT * lengths / average)
        return self._norms[field]


def _among(keys: Integers, wanted: Integers) -> Mask:
    """As `np.isin`, in a fraction of its time."""
    table = np.zeros(keys.max(initial=0) + 2, bool)
    table.put(wanted, True, mode="clip")
    return table[keys]


def _size(*arrays: NDArray[Any]) -> int:
    return _ENTRY_BYTES + sum(each.nbytes for each in arrays)


def _column(segments: list[Segment], record: np.dtype[Any], name: str) -> NDArray[Any]:
    return np.concatenate([np.empty(0, record[name]), *(segment.records[name] for segment in segments)])


def _postings(segments: Placed, field: str, term: str) -> tuple[Rows, NDArray[np.uint32]]:
    """The rows that have a term, and how often."""
    rows, times = [_NO_ROWS], [np.empty(0, np.uint32)]
    for segment, first in segments:
        if found := segment.postings(field, term):
            live = segment.live[found.documents]
            rows.append(found.documents[live].astype(np.int32) + first)
            times.append(found.counts[live])
    return np.concatenate(rows), np.concatenate(times)


def _positional(occurrences: Callable[[str, str], Integers], live: Mask, clause: InOrder | Near) -> Mask:
    found = np.zeros(len(live), bool)
    found[positions.matching(clause, occurrences)] = True
    return found & live


def _labels(segments: Placed, field: str) -> tuple[list[str], Rows, Integers]:
    """A field's labels, and for each use of one its row and the label's place in that list."""
    labels = sorted({term.decode() for segment, _ in segments for term, _ in segment.terms(field)})
    rows = [_postings(segments, field, label)[0] for label in labels]
    return labels, np.concatenate([_NO_ROWS, *rows]), np.repeat(np.arange(len(labels)), [len(each) for each in rows])
