"""From what was typed to what is searched: with the owner's synonyms and pins, and as forgiving as `match` asks."""

import re
import time
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace

from search import urls
from search.analysis.stopwords import is_stop_word
from search.analysis.words import is_unspaced, words, written_chains
from search.query.lexer import lexemes
from search.query.parser import Exclusion, Reading, is_address, read
from search.query.synonyms import Synonyms, Wording
from search.query.tree import Among, And, AnyOf, Either, Node, Or, Phrase, Prefix, Word, conditions, wanted
from search.rank import corrections, pasted
from search.rank.corrections import Typo
from search.rank.matching import Matcher
from search.rank.reader import IndexReader
from search.vertical import Vertical


@dataclass(frozen=True, slots=True)
class Intent:
    """What a query is taken to mean."""

    tree: Node
    text: str = ""  # The typed words, without filters and exclusions.
    is_forgiving: bool = False
    has_operators_as_words: bool = False
    pinned: tuple[int, ...] = ()  # Documents, in the owner's order.
    addressed: int | None = None  # The document whose URL the query is.
    corrected: str | None = None
    typos: Mapping[str, Typo] = field(default_factory=dict)  # Those that were left as typed.
    excluded: tuple[str, ...] = ()
    unknown_fields: tuple[str, ...] = ()

    @property
    def with_pins(self) -> Node:
        """A pinned page need not have the words, but filters and exclusions hold for it too."""
        return Or((self.tree, And((Among(self.pinned), *conditions(self.tree))))) if self.pinned else self.tree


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
        if prefix and (last := self._unfinished(query)) and matcher.count(last):
            reading = reading._replace(tree=_widened(reading.tree, last))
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
        tree = reading.tree
        if (
            is_forgiving
            and (quoted := _optional_phrases(tree))
            and matcher.count(self._read(meant, "all", as_words).tree)
        ):
            tree = And((tree, *quoted))  # Quotes bind, unless no page has the whole query.
        if prefix and (last := self._unfinished(meant)):
            tree = _widened(tree, last)
        return Intent(
            tree,
            reading.text,
            is_forgiving,
            bool(as_words),
            tuple(dict.fromkeys(filter(None, (_at(url, matcher.view) for url in self._pinned_urls(reading.text))))),
            _at(query, matcher.view) if is_address(query) else None,
            meant if meant != query else None,
            typos,
            tuple(each.text for each in reading.exclusions),
            reading.unknown_fields,
        )

    def _read(self, query: str, match: str, as_words: list[Exclusion] | None = None) -> Reading:
        reading = read(query, time.time(), match, self._fields, as_words or ())
        return reading._replace(tree=self._synonyms.widened(reading.tree))

    def _unfinished(self, query: str) -> Prefix | None:
        """The last word, unless something has ended it."""
        parts = lexemes(query, self._fields)
        if not parts or parts[-1].kind != "bare" or not re.match(r"\w", query[-1]):
            return None
        chains = written_chains(parts[-1].text)
        return Prefix(tuple(words(chains[-1])), is_guess=True) if chains and not is_unspaced(chains[-1]) else None

    def _pinned_urls(self, text: str) -> Iterator[str]:
        asked = Wording(self._telling(text), self._languages).words if self._pins else []
        return (url for wording, pages in self._pins if asked and wording.is_said_by(asked) for url in pages)

    def _telling(self, text: str) -> str:
        telling = (chain for chain in written_chains(text) if not is_stop_word(chain.lower(), self._languages))
        return " ".join(telling) or text


def _at(address: str, view: IndexReader) -> int | None:
    """The id of the document at a URL."""
    with suppress(urls.BadURLError):
        for url in urls.readings(address):
            if stored := view.documents.at_key(urls.key(url)):
                return stored.id
    return None


def _optional_phrases(tree: Node) -> list[Node]:
    if isinstance(tree, And):
        return [phrase for part in tree.parts for phrase in _optional_phrases(part)]
    parts = tree.parts if isinstance(tree, AnyOf) and len(tree.parts) > 1 else ()
    return [part for part in parts if isinstance(next(wanted(part)), Phrase) and isinstance(part, Phrase | And)]


def _widened(node: Node, last: Prefix) -> Node:
    """With the words that begin as the unfinished one does, wherever that is wanted."""
    typed = node.parts[0] if isinstance(node, Either) else node
    if isinstance(typed, Word) and tuple(words(typed.text)) == last.words:
        return Either((*wanted(node), replace(last, field=typed.field)))
    if isinstance(node, And | Or | AnyOf) and not isinstance(node, Either):
        return replace(node, parts=tuple(_widened(part, last) for part in node.parts))
    return node
