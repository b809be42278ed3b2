"""Clauses and score parts in OpenSearch's query language. They are data throughout, and never a query string."""

import itertools
import math
from collections.abc import Sequence
from typing import Any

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
from search.index.engine import SATURATION
from search.index.engines.opensearch.mapping import OR

Query = dict[str, Any]

_MAX_TERMS = 65_536  # In one `terms` query.
_MAX_CLAUSES = 1000  # In one request. The cluster's default limit is 1,024.


def matching(clause: Clause) -> Query:
    """Its scores mean nothing."""
    match clause:
        case Terms(field, values) | Ids(values, field):
            return _among(field, values)
        case InOrder(field, places):
            return {"match_phrase": {field: " ".join(OR.join(tokens) for tokens in places)}}
        case Near(field, first, second, distance):
            pair = [{"span_term": {field: token}} for token in (first, second)]
            return {"span_near": {"clauses": pair, "slop": distance - 1, "in_order": False}}
        case Range(column, low, high):
            if low > high or low == math.inf or high == -math.inf:
                return any_of([])
            bounds = {name: bound + 0.0 for name, bound in (("gte", low), ("lte", high)) if math.isfinite(bound)}
            return {"range": {column: bounds}} if bounds else {"exists": {"field": column}}
        case Some(options):
            return any_of([matching(each) for each in options])
        case Every(required, excluded):
            wanted = [matching(each) for each in required] or [{"match_all": {}}]
            return {"bool": {"filter": wanted, "must_not": [matching(each) for each in excluded]}}


def scoring(clause: Clause, parts: Sequence[ScorePart]) -> Query:
    """If a very long query would pass the cluster's limit, its lightest parts are left out. It matches the same."""
    wanted, scored = matching(clause), [_part(each) for each in sorted(parts, key=_weight, reverse=True)]
    sizes = itertools.accumulate(map(_size, scored))
    room = _MAX_CLAUSES - _size(wanted)
    should = [query for query, size in zip(scored, sizes, strict=True) if size <= room]
    return {"bool": {"filter": [wanted], "should": should, "minimum_should_match": 0}}


def any_of(options: list[Query]) -> Query:
    if len(options) < 2:
        return options[0] if options else {"match_none": {}}
    return {"bool": {"should": options}}


def _among(field: str, values: Sequence[str | int]) -> Query:
    if len(values) == 1:
        return {"term": {field: values[0]}}
    return any_of([{"terms": {field: values[at : at + _MAX_TERMS]}} for at in range(0, len(values), _MAX_TERMS)])


def _part(part: ScorePart) -> Query:
    match part:
        case Bonus(where, weight):
            return {"constant_score": {"filter": matching(where), "boost": weight}}
        case Best(parts):
            return {"dis_max": {"queries": [_part(each) for each in parts]}}
        case Bm25(field, term, weight, where):
            # Lucene leaves BM25's constant factor out.
            query = {"term": {field: {"value": term, "boost": weight * (SATURATION + 1)}}}
            return query if where == ALL else {"bool": {"must": [query], "filter": [matching(where)]}}


def _weight(part: ScorePart) -> float:
    return max(map(_weight, part.parts)) if isinstance(part, Best) else part.weight


def _size(query: Query) -> int:
    """Its clauses, as Lucene counts them."""
    match query:
        case {"bool": groups} | {"dis_max": groups}:
            return sum(_size(each) for group in groups.values() for each in group)
        case {"constant_score": {"filter": inner}}:
            return _size(inner)
        case {"span_near": {"clauses": pair}}:
            return len(pair)
        case {"match_phrase": phrase}:
            return sum(len(text.split(" ")) for text in phrase.values())
    return 1
