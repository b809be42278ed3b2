"""The query tree. Its words are normal (search.analysis.spelling) and not yet stemmed."""

from collections.abc import Iterator
from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class Word:
    """A word or chain, in any inflection."""

    text: str
    field: str | None = None


@dataclass(frozen=True, slots=True)
class Phrase:
    """Words in these forms: in this order or, with `slop`, in any order with at most that many others among them."""

    words: tuple[str, ...]
    field: str | None = None
    slop: int | None = None


@dataclass(frozen=True, slots=True)
class Prefix:
    """Words in this order, of which the last is only a beginning."""

    words: tuple[str, ...]
    field: str | None = None


@dataclass(frozen=True, slots=True)
class Filter:
    name: str  # site, source, language or type
    value: str


@dataclass(frozen=True, slots=True)
class InUrl:
    """Words that follow each other in the URL. As a filter, it is neither scored nor optional in a question."""

    words: tuple[str, ...]


@dataclass(frozen=True, slots=True)
class Published:
    """From `start` up to, and not including, `end`."""

    start: float
    end: float


@dataclass(frozen=True, slots=True)
class Not:
    part: "Node"


@dataclass(frozen=True, slots=True)
class And:
    parts: tuple["Node", ...]


@dataclass(frozen=True, slots=True)
class Or:
    parts: tuple["Node", ...]


@dataclass(frozen=True, slots=True)
class AnyOf:
    """As Or, but the words are a question's: stop words do not count, and the parts of a chain do."""

    parts: tuple["Node", ...]


Text = Word | Phrase | Prefix
Node = Text | Filter | InUrl | Published | Not | And | Or | AnyOf

EVERYTHING = And(())
NOTHING = Or(())


def wanted(node: Node, *, negated: bool = False) -> Iterator[Text]:
    """The text that a match is there for, in the query's order: what is scored and highlighted."""
    if isinstance(node, Not):
        yield from wanted(node.part, negated=not negated)
    elif isinstance(node, And | Or | AnyOf):
        for part in node.parts:
            yield from wanted(part, negated=negated)
    elif isinstance(node, Text) and not negated:
        yield node
