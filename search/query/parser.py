"""From what people type to a tree. Only an impossible filter or a limit is an error; other oddities are passed over."""

import re
from collections import deque
from collections.abc import Collection, Iterable, Mapping
from typing import NamedTuple
from urllib.parse import unquote

from search import urls
from search.analysis.spelling import composed, normal
from search.analysis.stopwords import without_particles
from search.analysis.words import is_unspaced, pairs, words, written_chains
from search.causes import Cause
from search.document import Span, blanked
from search.errors import QueryError
from search.query.filters import parse_filter
from search.query.lexer import Lexeme, is_text_field, lexemes
from search.query.tree import EVERYTHING, NOTHING, And, AnyOf, Node, Not, Or, Phrase, Prefix, Word, wanted

MAX_LENGTH = 2000
MAX_NESTING = 32
MAX_SLOP = 1000

TOO_LONG = Cause("query_too_long", "The query has %(length)s characters, and the limit is %(limit)s. Shorten it.")
TOO_DEEP = Cause("query_too_deep", "The query's brackets are nested more than %(limit)s deep, which is the limit.")
TOO_FAR = Cause("slop_too_large", "%(typed)s is past the limit of ~%(limit)s. Use a smaller number.")
BAD_MATCH = Cause("bad_match", 'match is "all", "any" or "best", not "%(value)s".')

_URL = re.compile(r"https?://|www\.", re.IGNORECASE)
_HOST_AND_PATH = re.compile(r"[\w-]+(\.[\w-]+)+(:[0-9]+)?/")
_LIKE_A_FIELD = re.compile(r"(?!mailto:)([^\W\d]\w+):(?![:/\\\s]|$)")


class Exclusion(NamedTuple):
    """Words after a minus or NOT."""

    start: int  # Of the operator, in the query.
    typed: str  # With the operator.
    text: str  # Without it.


class ParsedQuery(NamedTuple):
    """A query's tree, and what its author may not have meant."""

    tree: Node
    text: str  # What was typed, without its filters, field names and exclusions.
    exclusions: tuple[Exclusion, ...]
    unknown_fields: tuple[str, ...]


def parse(query: str, now: float, match: str = "all", fields: Mapping[str, str] | None = None) -> Node:
    """`fields` has the kind of each field that the vertical declares."""
    return read(query, now, match, fields or {}).tree


def read(
    query: str, now: float, match: str, fields: Mapping[str, str], as_words: Collection[Exclusion] = ()
) -> ParsedQuery:
    """The operators of `as_words` are taken for part of a pasted text."""
    if len(query) > MAX_LENGTH:
        raise QueryError(TOO_LONG(length=f"{len(query):,}", limit=f"{MAX_LENGTH:,}"))
    if match not in ("all", "any", "best"):
        raise QueryError(BAD_MATCH(value=str(match)))
    parser = _Parser(query, now, match, fields, {exclusion.start for exclusion in as_words})
    tree = parser.sequence(None, 0) or NOTHING
    text = blanked(query, parser.syntax).strip().removeprefix("() ").strip()
    return ParsedQuery(tree, text, tuple(parser.exclusions), tuple(dict.fromkeys(parser.unknown_fields)))


def word(chain: str, field: str | None = None) -> Word:
    return Word(normal(chain), field, chain if any(map(str.isupper, chain[1:])) else "")


def is_address(query: str) -> bool:
    """Whether the whole query may be a pasted URL."""
    return len(query.split()) == 1 and any(pattern.match(query.strip()) for pattern in (_URL, _HOST_AND_PATH))


class _Parser:
    """NOT binds tightest, then AND, then OR, then standing side by side. None is a part with nothing in it."""

    def __init__(self, query: str, now: float, match: str, fields: Mapping[str, str], as_words: set[int]) -> None:
        self.exclusions: list[Exclusion] = []
        self.unknown_fields: list[str] = []
        self.syntax: list[Span] = []  # The parts of the query that are no text to look for.
        self._query, self._now, self._match, self._fields = query, now, match, fields
        self._taken_to = 0
        found = lexemes(query, fields)
        if all(lexeme.kind == "operator" for lexeme in found):  # Someone is looking up the word.
            as_words = {lexeme.start for lexeme in found}
        self._rest = deque(each._replace(kind="bare") if each.start in as_words else each for each in found)

    def sequence(self, field: str | None, depth: int) -> Node | None:
        if depth > MAX_NESTING:
            raise QueryError(TOO_DEEP(limit=MAX_NESTING))
        parts = []
        while self._rest:
            if not self._take("close"):
                parts.append(self._alternatives(field, depth))
            elif depth:
                break
        return self._side_by_side([part for part in parts if part])

    def _side_by_side(self, parts: list[Node]) -> Node | None:
        if self._match == "all":
            return _joined(And, parts)
        texts = [part for part in parts if any(wanted(part))]
        conditions = [part for part in parts if not any(wanted(part))]
        if self._match == "best" and len(texts) > 1:
            conditions += filter(_is_binding, texts)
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
        start, negations = self._rest[0].start if self._rest else 0, 0
        while self._take("minus") or self._take("operator", "NOT"):
            negations += 1
        match, operators_end = self._match, self._taken_to
        self._match = "all" if negations else match  # What is excluded is meant as it stands.
        part = self._operand(field, depth)
        self._match = match
        if not part or not negations % 2:
            return part
        self.syntax.append((start, self._taken_to))
        if any(wanted(part)):
            typed = self._query[start : self._taken_to]
            self.exclusions.append(Exclusion(start, typed, typed[operators_end - start :].strip()))
        return Not(part)

    def _operand(self, field: str | None, depth: int) -> Node | None:
        while name := self._take("name"):
            field = name.text.lower()
            self.syntax.append((name.start, name.end))
        start = self._taken_to
        if self._take("open"):
            return self.sequence(field, depth + 1)
        is_exact = self._take("equals")
        lexeme = self._take("quoted") or self._take("bare")
        if lexeme is None:
            return None
        if field and not is_text_field(field, self._fields):
            self.syntax.append((start, lexeme.end))
            return parse_filter(field, lexeme, self._now, self._fields.get(field))
        if is_exact:
            return _exact(lexeme.text, field)
        return _quoted(lexeme, field) if lexeme.kind == "quoted" else self._bare(lexeme.text, field)

    def _bare(self, text: str, field: str | None) -> Node | None:
        if text == "*":
            return EVERYTHING
        if field is None and (name := _LIKE_A_FIELD.match(text)):
            self.unknown_fields.append(name[1])
        found = written_chains(unquote(text) if field == "url" else text)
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
        if len(found) > 1 and (field == "url" or not any(map(str.isalpha, text))):  # A path or a time.
            return Phrase(tuple(words(" ".join(found))), field)
        return self._side_by_side([word(unit, field) for chain in found for unit in self._units(chain)])

    def _units(self, chain: str) -> list[str]:
        if not is_unspaced(chain):
            return [chain]
        return [pair for run in ([chain] if self._match == "all" else without_particles(chain)) for pair in pairs(run)]

    def _take(self, kind: str, text: str | None = None) -> Lexeme | None:
        if self._rest and self._rest[0].kind == kind and text in (None, self._rest[0].text):
            self._taken_to = self._rest[0].end
            return self._rest.popleft()
        return None


def _is_binding(part: Node) -> bool:
    """Nobody types title:word or =Word by accident, so even the forgiving mode holds pages to it."""
    return all(text.field or (isinstance(text, Phrase) and text.cased) for text in wanted(part))


def _quoted(lexeme: Lexeme, field: str | None) -> Node | None:
    if (lexeme.slop or 0) > MAX_SLOP:
        raise QueryError(TOO_FAR(typed=f'"{lexeme.text[:80]}"~{lexeme.slop}', limit=MAX_SLOP))
    if not (found := tuple(words(lexeme.text))):
        return None
    phrase = Phrase(found, field, lexeme.slop if lexeme.slop and len(found) > 1 else None)
    numbers = [word(chain, field) for chain in written_chains(lexeme.text) if "," in chain]  # 7,40 is not 7, 40.
    return _joined(And, [phrase, *numbers])


def _exact(text: str, field: str | None) -> Node | None:
    cased = " ".join(composed(text).split()).rstrip(",;:?!")
    if cased.count(".") == 1:  # The end of a sentence, unlike that of U.S.
        cased = cased.removesuffix(".")
    return Phrase(tuple(words(cased)), field, cased=cased) if words(cased) else None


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
