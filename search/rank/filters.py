"""Filters as clauses, and the documents that a search leaves out unasked."""

import math
from collections.abc import Iterable, Iterator

from search.filetypes import MEDIA_TYPES
from search.index import clauses
from search.index.clauses import NONE, Clause, Range, Terms
from search.index.schema import EXPIRING, FILTER, filter_term, number_column
from search.query.tree import And, AnyOf, Filter, Node, Not, Or
from search.rank.reader import IndexReader


def with_value(name: str, values: Iterable[str]) -> Clause:
    """For site, source, language, type and declared keyword fields. Case does not matter."""
    return clauses.terms(FILTER, (filter_term(name, value) for value in values))


def between(declared: str, low: float, high: float) -> Clause:
    """For a declared number or date field. Both ends are included."""
    return Range(number_column(declared), low, high)


def published(start: float, end: float) -> Clause:
    """The end is not included."""
    return Range("published", start, end if math.isinf(end) else math.nextafter(end, -math.inf))


def visible(match: Clause, tree: Node, view: IndexReader, now: float) -> Clause:
    """Without what has expired, and without images, audio and video unless a `type:` filter asks for them."""
    unasked = set(MEDIA_TYPES) - set(_types_asked_for(tree))
    media = [each for each in unasked if view.frequency(FILTER, filter_term("type", each))]
    expiring = Terms(FILTER, (EXPIRING,)) if view.frequency(FILTER, EXPIRING) else NONE
    expired = clauses.all_of(expiring, Range("expires", high=now))
    return clauses.without(match, clauses.any_of(with_value("type", media), expired))


def _types_asked_for(node: Node, *, negated: bool = False) -> Iterator[str]:
    if isinstance(node, Not):
        yield from _types_asked_for(node.part, negated=not negated)
    elif isinstance(node, And | Or | AnyOf):
        for part in node.parts:
            yield from _types_asked_for(part, negated=negated)
    elif isinstance(node, Filter) and node.name == "type" and not negated:
        yield node.value
