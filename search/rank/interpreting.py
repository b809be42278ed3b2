"""From what was typed to what is searched: with the owner's synonyms and pins, and as forgiving as `match` asks."""

import itertools
import re
import time
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace

from search import urls
from search.analysis import names
from search.analysis.names import Name
from search.analysis.pieces import apart
from search.analysis.stopwords import is_stop_word
from search.analysis.words import chains, is_unspaced, words, written_chains
from search.query.lexer import lexemes
from search.query.parser import Exclusion, ParsedQuery, is_address, read
from search.query.synonyms import Synonyms, Wording
from search.query.tree import Among, And, AnyOf, Either, Node, Or, Phrase, Prefix, Text, Word, conditions, wanted
from search.rank import completion, corrections, pasted
from search.rank.corrections import Typo
from search.rank.matching import Matcher
from search.rank.nearby import Nearby
from search.rank.reader import IndexReader
from search.vertical import Vertical

_SCORED_ENDINGS = 4
_COMPLETED_NAME = 0.8  # How sure it is that the commonest name which begins as typed is meant.


@dataclass(frozen=True, slots=True)
class Intent:
    """What a query is taken to mean."""

    tree: Node
    text: str = ""  # The typed words, without filters and exclusions.
    names: tuple[Name, ...] = ()  # Those whose definitions may be meant.
    pasted: tuple[str, ...] = ()  # Texts with operators that are none: the pages that have them come first.
    pinned: tuple[int, ...] = ()  # Documents, in the owner's order.
    addressed: tuple[int, ...] = ()  # The document whose URL the query is, if there is one.
    corrected: str | None = None
    typos: Mapping[str, Typo] = field(default_factory=dict)  # Those that were left as typed.
    excluded: tuple[str, ...] = ()
    unknown_fields: tuple[str, ...] = ()
    nearby: Nearby | None = None  # In a vertical with `semantic`.

    @property
    def sought(self) -> Node:
        """A page that is pinned or near in meaning need not have the words. Filters and exclusions hold for it too."""
        pinned = [And((Among(self.pinned), *conditions(self.tree)))] if self.pinned else []
        others = [*pinned, self.nearby.tree] if self.nearby else pinned
        return Or((self.tree, *others)) if others else self.tree


class Interpreter:
    def __init__(self, vertical: Vertical) -> None:
        self._fields, self._languages = vertical.fields, vertical.languages
        self._synonyms = Synonyms(vertical.synonyms, vertical.languages)
        self._pins = [
            (Wording(self._telling(words), vertical.languages), pages) for words, pages in vertical.pins.items()
        ]

    def tree(self, query: str, match: str = "all") -> Node:
        """As far as it can be known without the index."""
        return self._read(query, match).tree

    def typos(self, query: str, matcher: Matcher, *, prefix: bool = False) -> dict[str, Typo]:
        """A word that is still being typed is none, as long as some word begins so."""
        reading = self._read(query, "all")
        if is_address(query) or any(self._pinned_urls(reading.text)):
            return {}
        if prefix and (last := self._unfinished(query)) and (found := _endings(last, matcher)):
            reading = reading._replace(tree=_widened(reading.tree, last, found))
        return corrections.typos(reading.tree, matcher)

    def interpret(
        self, query: str, match: str, matcher: Matcher, *, prefix: bool = False, correct: bool = True
    ) -> Intent:
        is_forgiving, meant = match == "best", query
        reading, typos = self._read(query, match), self.typos(query, matcher, prefix=prefix)
        if is_forgiving and correct and (sure := {word: typo for word, typo in typos.items() if typo.is_sure}):
            meant = corrections.rewritten(query, sure, self._fields)
            reading, typos = self._read(meant, match), {word: typos[word] for word in typos.keys() - sure.keys()}
        as_words = pasted.found_as_typed(reading, meant, matcher) if is_forgiving and reading.exclusions else []
        reading = self._read(meant, match, as_words) if as_words else reading
        tree, asked = reading.tree, names.in_query(reading.text)
        if prefix and (last := self._unfinished(meant)) and (found := _endings(last, matcher)):
            tree = _widened(tree, last, found)
            completed = (each.text for each in found if isinstance(each, Word) and names.is_code(last))
            asked += [Name(name, _COMPLETED_NAME / place) for place, name in enumerate(completed, 1)]
        if is_forgiving:
            tree = _loosened(tree, matcher)
            if (quoted := _optional_phrases(tree)) and matcher.count(with_every_word(tree, matcher.view)):
                tree = And((tree, *quoted))  # Quotes bind, unless no page has the whole query.
        has_operators = as_words or (is_forgiving and not set(pasted.OPERATORS).isdisjoint(reading.text.split()))
        return Intent(
            tree,
            reading.text,
            tuple(asked),
            tuple(dict.fromkeys([reading.text, *(each.typed for each in as_words)])) if has_operators else (),
            _at(self._pinned_urls(reading.text), matcher.view),
            _at([query] if is_address(query) else [], matcher.view),
            meant if meant != query else None,
            typos,
            tuple(each.text for each in reading.exclusions),
            reading.unknown_fields,
        )

    def _read(self, query: str, match: str, as_words: list[Exclusion] | None = None) -> ParsedQuery:
        reading = read(query, time.time(), match, self._fields, as_words or ())
        return reading._replace(tree=self._synonyms.widened(reading.tree))

    def _unfinished(self, query: str) -> str | None:
        """The last word or chain, unless something has ended it."""
        parts = lexemes(query, self._fields)
        if not parts or parts[-1].kind != "bare" or not re.match(r"[\w.]", query[-1]):
            return None
        found = chains(parts[-1].text)
        return found[-1] + "." * query.endswith(".") if found and not is_unspaced(found[-1]) else None

    def _pinned_urls(self, text: str) -> Iterator[str]:
        asked = Wording(self._telling(text), self._languages).words if self._pins else []
        return (url for wording, pages in self._pins if asked and wording.is_said_by(asked) for url in pages)

    def _telling(self, text: str) -> str:
        telling = (chain for chain in written_chains(text) if not is_stop_word(chain.lower(), self._languages))
        return " ".join(telling) or text


def with_every_word(node: Node, view: IndexReader) -> Node:
    """The part of a forgiving query that matches in full. Stop words are not needed."""
    if isinstance(node, AnyOf):
        telling = (part for part in node.parts if not _is_stop_word(next(wanted(part)), view))
        return And(tuple(with_every_word(part, view) for part in telling) or node.parts)
    if isinstance(node, And | Or) and not isinstance(node, Either):
        return replace(node, parts=tuple(with_every_word(part, view) for part in node.parts))
    return node


def _is_stop_word(text: Text, view: IndexReader) -> bool:
    return isinstance(text, Word) and not text.cased and bool(view.stop_word_in(text.text))


def _at(addresses: Iterable[str], view: IndexReader) -> tuple[int, ...]:
    """The ids of the documents at some URLs."""
    found: dict[int, None] = {}
    for address in addresses:
        with suppress(urls.BadURLError):
            stored = (view.documents.at_key(urls.key(url)) for url in urls.readings(address))
            found |= dict.fromkeys(each.id for each in itertools.islice(filter(None, stored), 1))
    return tuple(found)


def _optional_phrases(tree: Node) -> list[Node]:
    if isinstance(tree, And):
        return [phrase for part in tree.parts for phrase in _optional_phrases(part)]
    parts = tree.parts if isinstance(tree, AnyOf) and len(tree.parts) > 1 else ()
    return [part for part in parts if isinstance(next(wanted(part)), Phrase) and isinstance(part, Phrase | And)]


def _loosened(node: Node, matcher: Matcher) -> Node:
    """A name that no page has, such as frame.groupby or getUserName, is asked for by its parts."""
    if isinstance(node, And):
        return And(tuple(_loosened(part, matcher) for part in node.parts))
    if not isinstance(node, AnyOf):
        return node
    return AnyOf(tuple(each for part in node.parts for each in (part, *_parts_if_unknown(part, matcher))))


def _parts_if_unknown(node: Node, matcher: Matcher) -> list[Word]:
    if not isinstance(node, Word) or not names.is_code(typed := node.cased or node.text):
        return []
    found = [word for part in re.findall(r"[^\W_]+", typed) for word in apart(part) or words(part)]
    is_name = len(found) > 1 and all(len(word) > 1 and not word.isdigit() for word in found)  # Not 3.11 or U.S.
    return [Word(word, node.field) for word in found] if is_name and not matcher.count(node) else []


def _endings(beginning: str, matcher: Matcher) -> list[Text]:
    """The commonest words that begin so, which are scored, and a prefix for some more, which are only found."""
    *before, last = words(beginning)
    if "." in beginning:
        found = completion.endings(beginning, matcher.view, _SCORED_ENDINGS)
        if found or beginning.endswith("."):
            return [Word(each) for each in found]
    prefix = Prefix((*before, last), is_guess=True)
    common = [] if before else completion.endings(last, matcher.view, 4 * _SCORED_ENDINGS)
    scored = [Word(each) for each in common if not matcher.view.stop_word_in(each)][:_SCORED_ENDINGS]
    return [*scored, prefix] if common or matcher.count(prefix) else []


def _widened(node: Node, beginning: str, endings: list[Text]) -> Node:
    """With the endings of the unfinished word, wherever that is wanted."""
    typed = node.parts[0] if isinstance(node, Either) else node
    if isinstance(typed, Word) and typed.text == beginning.removesuffix("."):
        others = (replace(each, field=typed.field) for each in endings if each != Word(typed.text))
        return Either((*wanted(node), *others))
    if isinstance(node, And | Or | AnyOf) and not isinstance(node, Either):
        return replace(node, parts=tuple(_widened(part, beginning, endings) for part in node.parts))
    return node
