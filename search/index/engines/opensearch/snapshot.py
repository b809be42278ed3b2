"""Searching an OpenSearch index. Each method is one request, or one for each 10,000 documents."""

import math
import re
import zlib
from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import Any

import numpy as np

from search.index.clauses import ALL, Bonus, Clause, Ids, ScorePart, Terms
from search.index.engine import MAX_FACET_VALUES, Candidates, Columns, IndexState, Mask
from search.index.engines.bits import in_groups, unpacked
from search.index.engines.opensearch import queries
from search.index.engines.opensearch.cluster import Cluster, as_json
from search.index.engines.opensearch.documents import ClusterDocuments
from search.index.engines.opensearch.mapping import vocabulary_field
from search.index.engines.opensearch.queries import Query
from search.index.schema import DOTTED, KEYS, Schema

_WINDOW = 10_000  # The most hits that one request may ask for,
_MAX_BUCKETS = 60_000  # and about the most values.
_BY_ID = {"id": "asc"}
_HITS = "timed_out,_shards,hits.total,hits.hits.sort,hits.hits.fields"

Hit = dict[str, Any]


class OpenSearchSnapshot:
    """It holds nothing open in the cluster, so a later commit shows through."""

    def __init__(self, cluster: Cluster, index: str, state: IndexState, schema: Schema, shards: int) -> None:
        self.state = state
        self.documents = ClusterDocuments(cluster, index)
        self._cluster, self._index, self._schema = cluster, index, schema
        # Without this, each shard would score by its own word counts.
        self._search_type = "dfs_query_then_fetch" if shards > 1 else "query_then_fetch"

    @cached_property
    def size(self) -> int:
        return self.count(ALL)

    def top(self, match: Clause, order: Sequence[ScorePart] | str, limit: int, columns: Sequence[str]) -> Candidates:
        if isinstance(order, str):
            query, key, kind = queries.matching(match), order, "query_then_fetch"
        else:
            query, key, kind = queries.scoring(match, order), "_score", self._search_type
        pages = list(self._pages(query, [{key: "desc"}, _BY_ID], limit, columns, kind))
        hits = [hit for _, page in pages for hit in page]
        return Candidates(pages[0][0], np.array([hit["sort"][0] for hit in hits], float), _columns(hits, columns))

    def count(self, match: Clause) -> int:
        found = self._cluster.search(
            self._index, {"query": queries.matching(match), "size": 0, "track_total_hits": True}
        )
        return int(found["hits"]["total"]["value"])

    def scan(self, match: Clause, columns: Sequence[str]) -> Columns:
        hits = self._pages(queries.matching(match), [_BY_ID], math.inf, columns, "query_then_fetch")
        pages = [_columns(page, columns) for _, page in hits]
        return {name: np.concatenate([page[name] for page in pages]) for name in columns}

    def having(self, ids: Sequence[int], clauses: Sequence[Clause]) -> Mask:
        def scores(parts: list[Bonus]) -> dict[int, float]:
            query = queries.scoring(Ids(tuple(ids)), parts)
            pages = self._pages(query, [{"_score": "desc"}, _BY_ID], len(ids), (), "query_then_fetch")
            return {hit["sort"][1]: hit["sort"][0] for _, page in pages for hit in page}

        return unpacked(ids, len(clauses), map(scores, in_groups(clauses)))

    def facets(self, match: Clause, fields: Sequence[str]) -> dict[str, dict[str, int]]:
        size = min(MAX_FACET_VALUES, _MAX_BUCKETS // max(1, len(fields)))
        return self._values(queries.matching(match), {name: {"field": name, "size": size} for name in fields})

    def terms(self, field: str, *prefixes: str) -> dict[str, int]:
        if not prefixes:
            return {}
        query = queries.any_of([{"prefix": {field: each}} if each else queries.matching(ALL) for each in prefixes])
        beginnings = "|".join(re.sub(r"[^\w\x80-\U0010ffff]", r"\\\g<0>", each) for each in prefixes)
        values = {
            "field": vocabulary_field(field) if field in (*self._schema.ordered, *DOTTED) else field,
            "include": f"({beginnings}).*",
            "size": _MAX_BUCKETS,
        }
        return self._values(query, {field: values})[field]

    def frequency(self, field: str, term: str) -> int:
        return self.count(Terms(field, (term,)))

    def _values(self, query: Query, wanted: dict[str, dict[str, Any]]) -> dict[str, dict[str, int]]:
        body = {"query": query, "size": 0, "aggs": {name: {"terms": each} for name, each in wanted.items()}}
        found = self._cluster.search(self._index, body)["aggregations"]
        return {name: {each["key"]: each["doc_count"] for each in found[name]["buckets"]} for name in wanted}

    def _pages(
        self, query: Query, sort: list[dict[str, str]], limit: float, columns: Sequence[str], search_type: str
    ) -> Iterator[tuple[int, list[Hit]]]:
        """At least one, each with the number of all matches."""
        body = {"query": query, "sort": sort, "track_total_hits": True, "stored_fields": "_none_"}
        # Replicas score a little differently. One query always goes to the same ones, so that paging is stable.
        parameters = {"preference": str(zlib.crc32(as_json(query))), "search_type": search_type, "filter_path": _HITS}
        while True:
            size = int(min(limit, _WINDOW))
            found = self._cluster.search(self._index, body | {"size": size, "docvalue_fields": columns}, **parameters)
            hits = found["hits"].get("hits", [])
            yield found["hits"]["total"]["value"], hits
            if (limit := limit - size) <= 0 or len(hits) < size:
                return
            body["search_after"] = hits[-1]["sort"]


def _columns(hits: list[Hit], names: Sequence[str]) -> Columns:
    rows = [hit.get("fields", {}) for hit in hits]
    return {
        name: np.array([row[name][0] if name in row else math.nan for row in rows], np.int64 if name in KEYS else float)
        for name in names
    }
