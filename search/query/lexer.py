"""Cutting a query into brackets, operators, quotes and runs of other characters."""

import re
from collections.abc import Iterable, Mapping
from functools import lru_cache
from typing import Literal, NamedTuple, cast

FIELDS = ("title", "author", "url")
FILTERS = ("site", "source", "tag", "lang", "language", "type", "filetype", "after", "before")

Kind = Literal["open", "close", "operator", "minus", "equals", "name", "quoted", "bare"]

_QUOTES = '"“”„‟«»＂「」'


class Lexeme(NamedTuple):
    kind: Kind
    text: str
    start: int  # Of the text, in the query.
    end: int  # After any closing quotation mark.
    slop: int | None = None


def lexemes(query: str, fields: Iterable[str] = ()) -> list[Lexeme]:
    """`fields` are those that the vertical declares."""
    found: list[Lexeme] = []
    for match in _pattern(tuple(fields)).finditer(query):
        group = "quoted" if match["quoted"] is not None else str(match.lastgroup)
        kind = "bare" if found and found[-1].kind == "name" and group == "operator" else cast(Kind, group)
        slop = int(match["slop"]) if match["slop"] else None
        found.append(Lexeme(kind, match[group], match.start(group), match.end(), slop))
    return found


def is_text_field(name: str, fields: Mapping[str, str]) -> bool:
    """If not, the name is a filter's."""
    return name in FIELDS or fields.get(name) == "text"


@lru_cache(maxsize=16)
def _pattern(declared: tuple[str, ...]) -> re.Pattern[str]:
    return re.compile(
        rf"""
          (?P<open>\() | (?P<close>\))
        | (?P<operator>AND|OR|NOT)(?=[\s(){_QUOTES}]|$)
        | (?<![^\s(])(?P<minus>[-−])(?==?[\w({_QUOTES}])
        | (?<![^\s(:−-])(?P<equals>=)(?=[^\W\d]|\d+[^\W\d]|[{_QUOTES}])
        | (?P<name>(?ai:{"|".join(FIELDS + FILTERS + declared)})):(?=[^\s)])
        | [{_QUOTES}](?P<quoted>[^{_QUOTES}]*)(?:[{_QUOTES}](?:~(?P<slop>[0-9]+))?|$)
        | (?P<bare>(?i:https?://)(?:[^\s(){_QUOTES}]|\([^\s()]*\))+|[^\s(){_QUOTES}]+)
        """,
        re.VERBOSE,
    )
