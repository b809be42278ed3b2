"""Searching a Tantivy index with its own collectors, fast fields and aggregations."""

from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager
from typing import Any

import numpy as np
import tantivy

from search.index.clauses import Bonus, Clause, Ids, Range, ScorePart, all_of
from search.index.engine import MAX_FACET_VALUES, Candidates, Columns, IndexState, Mask
from search.index.engines.bits import in_groups, unpacked
from search.index.engines.tantivy.queries import Queries
from search.index.schema import KEYS

_SCANNED_AT_ONCE = 50_000


class TantivySnapshot:
    documents = None

    def __init__(
        self,
        state: IndexState,
        searcher: tantivy.Searcher,
        schema: tantivy.Schema,
        guarded: Callable[[], AbstractContextManager[None]],
    ) -> None:
        self.state = state
        self.size = searcher.num_docs
        self._searcher = searcher
        self._queries = Queries(schema)
        self._guarded = guarded

    def top(self, match: Clause, order: Sequence[ScorePart] | str, limit: int, columns: Sequence[str]) -> Candidates:
        with self._guarded():
            room = max(1, min(limit, self.size))  # It is allocated beforehand, and 0 panics.
            if isinstance(order, str):
                found: Any = self._searcher.search(self._queries.matching(match), room, order_by_field=order)
            else:
                found = self._searcher.search(self._queries.scoring(match, order), room)
            hits = found.hits[:limit]
            return Candidates(found.count, np.array([key for key, _ in hits], float), self._columns(hits, columns))

    def count(self, match: Clause) -> int:
        with self._guarded():
            found: Any = self._searcher.search(self._queries.matching(match), 1, order_by_field="id")
            return int(found.count)

    def scan(self, match: Clause, columns: Sequence[str]) -> Columns:
        pages, rest = [], match
        room = max(
            1, min(_SCANNED_AT_ONCE, len(match.ids) if isinstance(match, Ids) and match.column == "id" else self.size)
        )
        with self._guarded():
            while True:
                query = self._queries.matching(rest)
                hits = self._searcher.search(query, room, False, order_by_field="id", order=tantivy.Order.Asc).hits
                pages.append(self._columns(hits, columns))
                if len(hits) < _SCANNED_AT_ONCE:
                    return {name: np.concatenate([page[name] for page in pages]) for name in columns}
                rest = all_of(match, Range("id", low=hits[-1][0] + 1))

    def having(self, ids: Sequence[int], clauses: Sequence[Clause]) -> Mask:
        def scores(parts: list[Bonus]) -> dict[int, float]:
            query = self._queries.scoring_few(Ids(tuple(ids)), parts)
            hits = self._searcher.search(query, max(1, len(ids)), False).hits
            return dict(zip(self._columns(hits, ["id"])["id"].tolist(), (score for score, _ in hits), strict=True))

        with self._guarded():
            return unpacked(ids, len(clauses), map(scores, in_groups(clauses)))

    def facets(self, match: Clause, fields: Sequence[str]) -> dict[str, dict[str, int]]:
        request = {name: {"terms": {"field": name, "size": MAX_FACET_VALUES}} for name in fields}
        with self._guarded():
            found = self._searcher.aggregate(self._queries.matching(match), request)
        return {name: {each["key"]: each["doc_count"] for each in found[name]["buckets"]} for name in fields}

    def terms(self, field: str, *prefixes: str) -> dict[str, int]:
        with self._guarded():
            return dict(pair for prefix in prefixes for pair in self._searcher.terms_with_prefix(field, prefix))

    def frequency(self, field: str, term: str) -> int:
        with self._guarded():
            return self._searcher.doc_freq(field, term)

    def _columns(self, hits: list[tuple[Any, tantivy.DocAddress]], names: Sequence[str]) -> Columns:
        addresses = [address for _, address in hits]
        return {
            name: np.array(self._searcher.fast_field_values(name, addresses), np.int64 if name in KEYS else float)
            for name in names
        }
