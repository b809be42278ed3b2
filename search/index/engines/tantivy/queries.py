"""Clauses and score parts as Tantivy's queries."""

import itertools
import math
from collections.abc import Iterable, Sequence

import tantivy
from tantivy import FieldType, Occur, Query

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
from search.index.schema import KEYS

_MAX_PLAIN_TERMS = 8
_MAX_PLAIN_IDS = 1000  # A set query takes four times as long for each id as a term query does.
_MAX_PLAIN_PHRASES = 16
_PATTERN_BYTES = 900  # Tantivy refuses a regular expression of more than 1,000 states.


class Queries:
    def __init__(self, schema: tantivy.Schema) -> None:
        self._schema = schema

    def matching(self, clause: Clause) -> Query:
        """Its scores mean nothing."""
        match clause:
            case Terms(field, terms):
                return self._among(field, terms, _MAX_PLAIN_TERMS)
            case InOrder(field, places):
                return self._phrase(field, places)
            case Near(field, first, second, distance):
                # Slop is how far a word may be from its place. With both in one place, that is their distance.
                return Query.phrase_query(self._schema, field, [(0, first), (0, second)], slop=distance)
            case Range(column, low, high):
                return self._range(column, low, high)
            case Ids(ids, column):
                return self._among(column, ids, _MAX_PLAIN_IDS)
            case Some(options):
                return _any(map(self.matching, options))
            case Every(required, excluded):
                wanted = [self.matching(each) for each in required] or [Query.all_query()]
                return _boolean(must=wanted, must_not=map(self.matching, excluded))

    def scoring(self, clause: Clause, parts: Sequence[ScorePart]) -> Query:
        """Where a part scores the very documents that a clause asks for, one query does both, in one pass."""
        rest = list(parts)

        def scored(wanted: Clause) -> Query:
            if isinstance(wanted, Terms) and 1 < len(wanted.terms) <= len(rest):
                return _any(scored(Terms(wanted.field, (term,))) for term in wanted.terms)
            if part := next((part for part in rest if _scored_by(part) == wanted), None):
                rest.remove(part)
                return self._part(part)
            return Query.const_score_query(self.matching(wanted), 0.0)

        required, excluded = (clause.required, clause.excluded) if isinstance(clause, Every) else ((clause,), ())
        must = [scored(each) for each in required or [ALL]]
        return _boolean(must, map(self._part, rest), map(self.matching, excluded))

    def scoring_few(self, ids: Ids, parts: Sequence[ScorePart]) -> Query:
        """One optional clause skips from document to document. Several together read all that lies between."""
        query = Query.const_score_query(Query.all_query(), 0.0)
        for part in parts:
            query = _boolean([query], [self._part(part)])
        return _boolean([self._part(Bonus(ids, 0.0)), query])  # The ids come last, since each level is a copy.

    def _part(self, part: ScorePart) -> Query:
        match part:
            case Bonus(where, weight):
                return Query.const_score_query(self.matching(where), weight)
            case Best(parts):
                return Query.disjunction_max_query([self._part(each) for each in parts])
            case Bm25(field, term, weight, where):
                query = Query.term_query(self._schema, field, term, "freq")
                query = query if weight == 1 else Query.boost_query(query, weight)
                return query if where == ALL else _boolean([query, self._part(Bonus(where, 0.0))])

    def _among(self, field: str, values: Sequence[str | int], most_plain: int) -> Query:
        if len(values) > most_plain:
            return Query.term_set_query(self._schema, field, list(values))
        return _any([Query.term_query(self._schema, field, each, "basic") for each in values])

    def _range(self, column: str, low: float, high: float) -> Query:
        if low > high:
            return Query.empty_query()
        if column in KEYS:
            bounds = int(max(low, 0)), int(min(high, 2**62))
            return Query.range_query(self._schema, column, FieldType.Integer, *bounds)
        return Query.range_query(self._schema, column, FieldType.Float, float(low), float(high))

    def _phrase(self, field: str, places: Sequence[Sequence[str]]) -> Query:
        if math.prod(map(len, places)) <= _MAX_PLAIN_PHRASES:
            return _any(Query.phrase_query(self._schema, field, list(each)) for each in itertools.product(*places))
        choices = itertools.product(*map(_patterns, places))
        return _any(Query.regex_phrase_query(self._schema, field, list(each)) for each in choices)


def _scored_by(part: ScorePart) -> Clause | None:
    if isinstance(part, Bm25):
        return Terms(part.field, (part.term,)) if part.where == ALL else None
    return part.where if isinstance(part, Bonus) else None


def _any(queries: Iterable[Query]) -> Query:
    options = list(queries)
    return options[0] if len(options) == 1 else _boolean(should=options)


def _boolean(must: Iterable[Query] = (), should: Iterable[Query] = (), must_not: Iterable[Query] = ()) -> Query:
    groups = ((Occur.Must, must), (Occur.Should, should), (Occur.MustNot, must_not))
    return Query.boolean_query([(occur, query) for occur, queries in groups for query in queries])


def _patterns(tokens: Sequence[str]) -> list[str]:
    """Regular expressions that between them match these tokens. Only a prefix's many endings need more than one."""
    patterns: list[str] = []
    for token in (each.replace("+", r"\+") for each in tokens):
        if patterns and len(longer := f"{patterns[-1]}|{token}".encode()) <= _PATTERN_BYTES:
            patterns[-1] = longer.decode()
        else:
            patterns.append(token)
    return patterns
