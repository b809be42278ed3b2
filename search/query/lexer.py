"""Cutting a query into brackets, operators, quotes and runs of other characters."""

import re
from collections.abc import Iterator
from typing import Literal, NamedTuple, cast

FIELDS = ("title", "author", "url")
FILTERS = ("site", "source", "lang", "language", "type", "filetype", "after", "before")

Kind = Literal["open", "close", "operator", "minus", "name", "quoted", "bare"]

_QUOTES = '"“”„‟«»＂「」'
_LEXEME = re.compile(
    rf"""
      (?P<open>\() | (?P<close>\))
    | (?P<operator>AND|OR|NOT)(?=[\s(){_QUOTES}]|$)
    | (?<![^\s(])(?P<minus>[-−])(?=[\w({_QUOTES}])
    | (?P<name>(?i:{"|".join(FIELDS + FILTERS)})):(?=[^\s)])
    | [{_QUOTES}](?P<quoted>[^{_QUOTES}]*)(?:[{_QUOTES}](?:~(?P<slop>[0-9]+))?|$)
    | (?P<bare>(?i:https?://)(?:[^\s(){_QUOTES}]|\([^\s()]*\))+|[^\s(){_QUOTES}]+)
    """,
    re.VERBOSE,
)


class Lexeme(NamedTuple):
    kind: Kind
    text: str
    start: int
    slop: int | None = None


def lexemes(query: str) -> Iterator[Lexeme]:
    after_name = False
    for match in _LEXEME.finditer(query):
        group = "quoted" if match["quoted"] is not None else str(match.lastgroup)
        kind = "bare" if after_name and group == "operator" else cast(Kind, group)
        yield Lexeme(kind, match[group], match.start(group), int(match["slop"]) if match["slop"] else None)
        after_name = kind == "name"
