"""From what people type to a tree. Only an impossible filter or a limit is an error; other oddities are passed over."""

import re
from collections import deque
from collections.abc import Iterable
from urllib.parse import unquote

from search import urls
from search.analysis.words import chains, is_unspaced, pairs, words
from search.errors import QueryError
from search.query.filters import parse_filter
from search.query.lexer import FIELDS, Lexeme, lexemes
from search.query.tree import EVERYTHING, NOTHING, And, AnyOf, Node, Not, Or, Phrase, Prefix, Word, wanted

MAX_LENGTH = 2000
MAX_NESTING = 32
MAX_SLOP = 1000

_URL = re.compile(r"https?://|www\.", re.IGNORECASE)
_HOST_AND_PATH = re.compile(r"[\w-]+(\.[\w-]+)+(:[0-9]+)?/")


def parse(query: str, now: float, match: str = "all") -> Node:
    if len(query) > MAX_LENGTH:
        raise QueryError(f"The query has {len(query):,} characters, and the limit is {MAX_LENGTH:,}. Shorten it.")
    if match not in ("all", "any"):
        raise QueryError(f'match is "all" or "any", not "{match}".')
    return _Parser(query, now, match == "any").sequence(None, 0) or NOTHING


def is_address(query: str) -> bool:
    """Whether the whole query may be a pasted URL."""
    return len(query.split()) == 1 and any(pattern.match(query.strip()) for pattern in (_URL, _HOST_AND_PATH))


class _Parser:
    """NOT binds tightest, then AND, then OR, then standing side by side. None is a part with nothing in it."""

    def __init__(self, query: str, now: float, any_word: bool) -> None:
        self._rest = deque(lexemes(query))
        self._now = now
        self._any_word = any_word
        if all(lexeme.kind == "operator" for lexeme in self._rest):  # Someone is looking up the word.
            self._rest = deque(lexeme._replace(kind="bare") for lexeme in self._rest)

    def sequence(self, field: str | None, depth: int) -> Node | None:
        if depth > MAX_NESTING:
            raise QueryError(f"The query's brackets are nested more than {MAX_NESTING} deep, which is the limit.")
        parts = []
        while self._rest:
            if not self._take("close"):
                parts.append(self._alternatives(field, depth))
            elif depth:
                break
        return self._side_by_side([part for part in parts if part])

    def _side_by_side(self, parts: list[Node]) -> Node | None:
        if not self._any_word:
            return _joined(And, parts)
        texts = [part for part in parts if any(wanted(part))]
        conditions = [part for part in parts if not any(wanted(part))]
        flat = tuple(each for part in texts for each in (part.parts if isinstance(part, AnyOf) else (part,)))
        return _joined(And, [AnyOf(flat) if flat else None, *conditions])

    def _alternatives(self, field: str | None, depth: int) -> Node | None:
        parts = [self._conjunction(field, depth)]
        while self._take("operator", "OR"):
            parts.append(self._conjunction(field, depth))
        return _joined(Or, parts)

    def _conjunction(self, field: str | None, depth: int) -> Node | None:
        parts = [self._negation(field, depth)]
        while self._take("operator", "AND"):
            parts.append(self._negation(field, depth))
        return _joined(And, parts)

    def _negation(self, field: str | None, depth: int) -> Node | None:
        negations = 0
        while self._take("minus") or self._take("operator", "NOT"):
            negations += 1
        any_word = self._any_word
        self._any_word = any_word and not negations  # What is excluded is meant as it stands.
        part = self._operand(field, depth)
        self._any_word = any_word
        return Not(part) if part and negations % 2 else part

    def _operand(self, field: str | None, depth: int) -> Node | None:
        while name := self._take("name"):
            field = name.text.casefold()
        if self._take("open"):
            return self.sequence(field, depth + 1)
        lexeme = self._take("quoted") or self._take("bare")
        if lexeme is None:
            return None
        if field and field not in FIELDS:
            return parse_filter(field, lexeme.text, self._now)
        return _quoted(lexeme, field) if lexeme.kind == "quoted" else self._bare(lexeme.text, field)

    def _bare(self, text: str, field: str | None) -> Node | None:
        if text == "*":
            return EVERYTHING
        found = chains(unquote(text) if field == "url" else text)
        if not found:
            return None
        if re.search(r"\w\*+[?!.,;]*$", text) and not text.startswith("*") and not is_unspaced(found[-1]):
            return Prefix(tuple(words(text)), field)
        if _URL.match(text) and field in (None, "url"):
            return _address(text, field)
        if field is None and _HOST_AND_PATH.match(text):  # A URL without its scheme, or node.js/express.
            return _joined(Or, [_address(text, "url"), self._chains(text, found, field)])
        return self._chains(text, found, field)

    def _chains(self, text: str, found: list[str], field: str | None) -> Node | None:
        if len(found) > 1 and (field == "url" or not any(map(str.isalpha, text))):  # A path, a time, 1,000.
            return Phrase(tuple(words(" ".join(found))), field)
        units = [unit for chain in found for unit in (pairs(chain) if is_unspaced(chain) else [chain])]
        return self._side_by_side([Word(unit, field) for unit in units])

    def _take(self, kind: str, text: str | None = None) -> Lexeme | None:
        if self._rest and self._rest[0].kind == kind and text in (None, self._rest[0].text):
            return self._rest.popleft()
        return None


def _quoted(lexeme: Lexeme, field: str | None) -> Node | None:
    if (lexeme.slop or 0) > MAX_SLOP:
        raise QueryError(f'"{lexeme.text[:80]}"~{lexeme.slop} is past the limit of ~{MAX_SLOP}. Use a smaller number.')
    found = tuple(words(lexeme.text))
    return Phrase(found, field, lexeme.slop if lexeme.slop and len(found) > 1 else None) if found else None


def _address(text: str, field: str | None) -> Node | None:
    """A pasted URL finds the page itself, and pages that mention it."""
    try:
        url = urls.typed(text)
    except urls.BadURLError:
        url = text
    own, mention = (
        tuple(words(re.sub(r"^(https?://)?(www\.)?", "", form, flags=re.IGNORECASE))) for form in (unquote(url), text)
    )
    return _joined(Or, [Phrase(own, "url") if own else None, Phrase(mention) if mention and not field else None])


def _joined(kind: type[And] | type[Or], parts: Iterable[Node | None]) -> Node | None:
    present = tuple(part for part in parts if part)
    return kind(present) if len(present) > 1 else next(iter(present), None)
