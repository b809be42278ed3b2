"""What an engine is asked: clauses that match documents, and parts that score them.

They name the index's own fields and terms. All that depends on a language was decided before.
"""

import math
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class Terms:
    """The field has at least one of these terms."""

    field: str
    terms: tuple[str, ...]


@dataclass(frozen=True, slots=True)
class InOrder:
    """An ordered field has, one after the other, one of the tokens of each place. There are two places or more."""

    field: str
    places: tuple[tuple[str, ...], ...]


@dataclass(frozen=True, slots=True)
class Near:
    """An ordered field has two different tokens at most `distance` positions apart, in either order."""

    field: str
    first: str
    second: str
    distance: int


@dataclass(frozen=True, slots=True)
class Range:
    """A column has a value from `low` to `high`, both included."""

    column: str
    low: float = -math.inf
    high: float = math.inf


@dataclass(frozen=True, slots=True)
class Ids:
    """These documents or, with the column "story", the documents of these stories."""

    ids: tuple[int, ...]
    column: str = "id"


@dataclass(frozen=True, slots=True)
class Every:
    """All of `required`, and none of `excluded`. Make it with `all_of` and `without`."""

    required: tuple["Clause", ...]
    excluded: tuple["Clause", ...] = ()


@dataclass(frozen=True, slots=True)
class Some:
    """At least one of the options. Make it with `any_of`."""

    options: tuple["Clause", ...]


Clause = Terms | InOrder | Near | Range | Ids | Every | Some

ALL = Every(())
NONE = Some(())


@dataclass(frozen=True, slots=True)
class Bm25:
    """Adds a term's BM25 score in a counted field, times the weight, to the documents that match `where`."""

    field: str
    term: str
    weight: float = 1.0
    where: Clause = ALL


@dataclass(frozen=True, slots=True)
class Bonus:
    """Adds the weight to the documents that match `where`."""

    where: Clause
    weight: float


@dataclass(frozen=True, slots=True)
class Best:
    """Adds the highest of these scores, such as those of the several stems of one word."""

    parts: tuple[Bm25, ...]


ScorePart = Bm25 | Bonus | Best


def terms(field: str, found: Iterable[str]) -> Clause:
    distinct = tuple(sorted(set(found)))
    return Terms(field, distinct) if distinct else NONE


def in_order(field: str, places: Iterable[Iterable[str]]) -> Clause:
    tokens = tuple(map(tuple, places))
    if not tokens or not all(tokens):
        return NONE
    return InOrder(field, tokens) if len(tokens) > 1 else terms(field, tokens[0])


def ids(found: Iterable[int], column: str = "id") -> Clause:
    distinct = tuple(sorted(set(found)))
    return Ids(distinct, column) if distinct else NONE


def all_of(*clauses: Clause) -> Clause:
    required: dict[Clause, None] = {}
    excluded: dict[Clause, None] = {}
    for clause in clauses:
        required |= dict.fromkeys(clause.required if isinstance(clause, Every) else [clause])
        excluded |= dict.fromkeys(clause.excluded if isinstance(clause, Every) else [])
    if NONE in required:
        return NONE
    return next(iter(required)) if len(required) == 1 and not excluded else Every(tuple(required), tuple(excluded))


def any_of(*clauses: Clause) -> Clause:
    by_field: dict[str, list[str]] = defaultdict(list)
    others: dict[Clause, None] = {}
    for clause in clauses:
        for option in clause.options if isinstance(clause, Some) else [clause]:
            if isinstance(option, Terms):
                by_field[option.field] += option.terms
            else:
                others[option] = None
    if ALL in others:
        return ALL
    options = (*(terms(field, found) for field, found in by_field.items()), *others)
    return options[0] if len(options) == 1 else Some(options)


def without(clause: Clause, unwanted: Clause) -> Clause:
    if unwanted == ALL:
        return NONE
    return clause if unwanted == NONE else all_of(clause, Every((), (unwanted,)))
