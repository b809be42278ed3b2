"""The query tree. Its words are normal (search.analysis.spelling) and not yet stemmed."""

from collections.abc import Iterator
from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class Word:
    """A word or chain, in any inflection."""

    text: str
    field: str | None = None
    cased: str = ""  # As it was typed, if it has a capital after its first letter: WHO, getUserName.


@dataclass(frozen=True, slots=True)
class Phrase:
    """Words in these forms: in this order or, with `slop`, in any order with at most that many others among them."""

    words: tuple[str, ...]
    field: str | None = None
    slop: int | None = None
    cased: str = ""  # After an equals sign: the very spelling and case that a page must have.


@dataclass(frozen=True, slots=True)
class Prefix:
    """Words in this order, of which the last is only a beginning."""

    words: tuple[str, ...]
    field: str | None = None
    is_guess: bool = False  # Someone is still typing it, so only its commonest endings are tried.


@dataclass(frozen=True, slots=True)
class Filter:
    name: str  # site, source, tag, language, type or a declared keyword field
    value: str


@dataclass(frozen=True, slots=True)
class Between:
    """A declared number, or date in seconds, from `low` to `high`, both included."""

    field: str
    low: float
    high: float


@dataclass(frozen=True, slots=True)
class Among:
    """These documents."""

    ids: tuple[int, ...]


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
class Either(Or):
    """One thing in several wordings: as it was typed, then its synonyms or completions. It is scored once."""

    parts: tuple["Text", ...]


@dataclass(frozen=True, slots=True)
class AnyOf:
    """As Or, but the words are a question's: stop words do not count, and the parts of a chain do."""

    parts: tuple["Node", ...]


Text = Word | Phrase | Prefix
Node = Text | Filter | Between | Among | InUrl | Published | Not | And | Or | AnyOf

EVERYTHING = And(())
NOTHING = Or(())


def wanted(node: Node) -> Iterator[Text]:
    """The text that a match is there for, in the query's order: what is scored and highlighted."""
    return (text for wordings in concepts(node) for text in wordings)


def concepts(node: Node, *, negated: bool = False) -> Iterator[tuple[Text, ...]]:
    """The same, with the wordings of one thing together."""
    if isinstance(node, Not):
        yield from concepts(node.part, negated=not negated)
    elif isinstance(node, Text | Either):
        if not negated:
            yield node.parts if isinstance(node, Either) else (node,)
    elif isinstance(node, And | Or | AnyOf):
        for part in node.parts:
            yield from concepts(part, negated=negated)


def conditions(tree: Node) -> tuple[Node, ...]:
    """The filters and exclusions that hold for the whole query."""
    if isinstance(tree, And):
        return tuple(condition for part in tree.parts for condition in conditions(part))
    return () if any(wanted(tree)) else (tree,)


def loose_parts(word: Word) -> list[Word]:
    """The words of a chain such as boundary-layer, which people also write apart."""
    parts = word.text.split("-")
    return [Word(part, word.field) for part in parts] if len(parts) > 1 else []
