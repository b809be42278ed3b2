"""Which documents a query tree matches, as a clause for the engine."""

import heapq
import itertools
import re
from collections import Counter
from collections.abc import Iterator

from search.analysis import compounds, names, terms
from search.analysis.pieces import apart
from search.analysis.spelling import composed
from search.analysis.words import words
from search.causes import Cause
from search.document import Document
from search.errors import QueryError
from search.index import clauses, texts
from search.index.clauses import ALL, NONE, Clause, Near, all_of, any_of, in_order, without
from search.index.schema import counted_field, ordered_field
from search.query.tree import (
    Among,
    And,
    AnyOf,
    Between,
    Either,
    Filter,
    InUrl,
    Node,
    Not,
    Or,
    Phrase,
    Prefix,
    Published,
    Text,
    Word,
    loose_parts,
)
from search.rank import filters
from search.rank.reader import IndexReader
from search.store.documents import StoredDocument

MAX_EXPANSION = 10_000  # Words that the prefixes of one query stand for.
MAX_READ = 20_000  # Documents whose text one query reads, for what the index cannot tell: nearness and case.
MAX_GUESSES = 50  # The commonest endings that are tried for a word that is still being typed.

TOO_MANY_ENDINGS = Cause(
    "too_many_endings",
    "With %(typed)s the query's prefixes stand for more than %(limit)s words, which is the limit. Add a letter or two.",
)
TOO_MUCH_READING = Cause(
    "too_much_reading",
    "For %(typed)s the query must read more than %(limit)s pages, which is the limit. Leave out the commonest words.",
)


def in_capitals(word: Word) -> list[str]:
    """The terms of the pages that write a word in capitals, if it was typed so: US and U.S."""
    return [terms.capitals(word.cased), ".".join(word.text)] if terms.is_in_capitals(word.cased) else []


class Matcher:
    """For one query. It remembers what it has looked up, which scoring needs again."""

    def __init__(self, view: IndexReader, now: float) -> None:
        self.view = view
        self.compound_parts: list[Word] = []  # What the German compounds of a question were also looked up by.
        self._now = now
        self._texts: dict[Text, Clause] = {}
        self._expansion = self._documents_read = 0

    def matches(self, tree: Node) -> Clause:
        """For a whole query: what it finds and may show."""
        return filters.visible(self.clause(tree), tree, self.view, self._now)

    def count(self, tree: Node) -> int:
        return self.view.count(self.matches(tree))

    def clause(self, node: Node) -> Clause:
        match node:
            case And(parts):
                return all_of(*map(self.clause, parts))
            case Or(parts):
                return any_of(*map(self.clause, parts))
            case AnyOf(parts):
                return self._any_of(parts)
            case Not(part):
                return without(ALL, self.clause(part))
            case Among(ids):
                return clauses.ids(ids)
            case Between(field, low, high):
                return filters.between(field, low, high)
            case Filter("tag", value):
                return filters.with_value("source", self.view.tagged(value))
            case Filter(name, value):
                return filters.with_value(name, [value])
            case InUrl(following):
                return self._text(Phrase(following, "url"))
            case Published(start, end):
                return filters.published(start, end)
            case _:
                return self._text(node)

    def _any_of(self, parts: tuple[Node, ...]) -> Clause:
        """Stop words find nothing here, unless the query has no other words."""
        view, found = self.view, []
        others = [other for part in parts if isinstance(part, Either) for other in part.parts[1:]]
        typed = [part.parts[0] if isinstance(part, Either) else part for part in parts]
        if all(isinstance(part, Word) and view.stop_word_in(part.text) for part in typed):
            return any_of(*map(self.clause, parts))
        for part in [*typed, *others]:
            if not isinstance(part, Word):
                found.append(self.clause(part))
                continue
            for word in [part, *loose_parts(part)]:
                found.append(without(self.clause(word), view.in_languages(view.stop_word_in(word.text))))
            if view.stop_word_in(part.text):
                found.append(clauses.terms(counted_field(part.field), in_capitals(part)))
            if part in typed:
                found += [
                    all_of(self.clause(word), view.in_languages(view.german)) for word in self._compound_parts(part)
                ]
        return any_of(*found)

    def _compound_parts(self, word: Word) -> list[Word]:
        found = sorted(compounds.parts(word.text)) if self.view.german else []
        self.compound_parts += (parts := [Word(part, word.field) for part in found])
        return parts

    def _text(self, node: Text) -> Clause:
        if node not in self._texts:
            if isinstance(node, Word):
                self._texts[node] = self._word(node)
            elif isinstance(node, Prefix):
                self._texts[node] = self._prefix(node)
            elif node.cased:
                self._texts[node] = self._cased(node)
            else:
                self._texts[node] = self._phrase(node) if node.slop is None else self._near(node, node.slop)
        return self._texts[node]

    def _word(self, word: Word) -> Clause:
        """Also written apart, as "COVID 19" and "Software Update" are, or only in the anchor of its definition."""
        view = self.view
        found = [view.with_stem(counted_field(word.field), word.text)]
        # Of a URL, only a part has stems.
        if spaced := tuple(words(word.text)) if word.field == "url" else apart(word.cased or word.text):
            found.append(self._phrase(Phrase(spaced, word.field)))
        elif view.german and (parts := compounds.split(word.text)):
            found.append(all_of(self._phrase(Phrase(tuple(parts), word.field)), view.in_languages(view.german)))
        if word.field is None and "." in word.text:
            found.append(clauses.terms("names", [names.whole(word.text), names.ending(word.text)]))
        return any_of(*found)

    def _cased(self, phrase: Phrase) -> Clause:
        """The index knows which single words a page has in capitals. For all else, the candidates' text is read."""
        capitals = [terms.capitals(word) for word in phrase.cased.split() if terms.is_in_capitals(word)]
        field = counted_field(phrase.field)
        candidates = all_of(self._phrase(phrase), *(clauses.terms(field, [term]) for term in capitals))
        if capitals and len(phrase.words) == 1 and phrase.field != "url":
            return candidates
        pattern = re.compile(r"\s+".join(map(re.escape, phrase.cased.split())) + r"(?!\w)")
        found = self._read(candidates, f"={phrase.cased[:80]}")
        return clauses.ids(each.id for each in found if self._has(each.document, phrase.field, pattern))

    def _has(self, document: Document, field: str | None, pattern: re.Pattern[str]) -> bool:
        text = composed("\0".join(["", *texts.as_written(document, self.view.declared).get(field, ())]))
        return any(not re.match(r"\w", text[found.start() - 1]) for found in pattern.finditer(text))

    def _read(self, candidates: Clause, typed: str) -> Iterator[StoredDocument]:
        self._documents_read += self.view.count(candidates)
        if self._documents_read > MAX_READ:
            raise QueryError(TOO_MUCH_READING(typed=typed, limit=f"{MAX_READ:,}"))
        return self.view.read([] if candidates == NONE else self.view.ids(candidates))

    def _phrase(self, phrase: Phrase) -> Clause:
        field = ordered_field(phrase.field)
        return in_order(field, [self.view.spelt(field, word) for word in phrase.words])

    def _prefix(self, prefix: Prefix) -> Clause:
        field = ordered_field(prefix.field)
        known = self.view.beginning(field, prefix.words[-1])
        endings = sorted(heapq.nlargest(MAX_GUESSES, sorted(known), known.__getitem__) if prefix.is_guess else known)
        self._expansion += len(endings)
        if self._expansion > MAX_EXPANSION:
            raise QueryError(TOO_MANY_ENDINGS(typed=f"{prefix.words[-1]}*", limit=f"{MAX_EXPANSION:,}"))
        return in_order(field, [*(self.view.spelt(field, word) for word in prefix.words[:-1]), endings])

    def _near(self, phrase: Phrase, slop: int) -> Clause:
        """The engine judges pairs of words. That settles it for two; with more, the candidates' text is read."""
        field, width = ordered_field(phrase.field), len(phrase.words) + slop
        places = [self.view.spelt(field, word) for word in phrase.words]
        pairs, settled = [], len(places) == 2
        for these, those in itertools.pairwise(places):
            if set(these) & set(those):
                pairs.append(clauses.terms(field, these))
                settled = False
            else:
                pairs.append(any_of(*(Near(field, *pair, width - 1) for pair in itertools.product(these, those))))
        if settled:
            return pairs[0]
        candidates = self._read(all_of(*pairs), f'"{" ".join(phrase.words)[:80]}"~{slop}')
        return clauses.ids(each.id for each in candidates if _within(self._tokens(each, field), places, width))

    def _tokens(self, stored: StoredDocument, field: str) -> list[str]:
        return texts.ordered(stored.document, self.view.declared).get(field, "").split()


def _within(tokens: list[str], places: list[list[str]], width: int) -> bool:
    """Whether some `width` tokens in a row hold all the places."""
    names = {token: tokens_here[0] for tokens_here in places for token in tokens_here}
    lacking = Counter(names[tokens_here[0]] for tokens_here in places)
    found = [(position, names[token]) for position, token in enumerate(tokens) if token in names]
    first = 0
    for position, name in found:
        lacking[name] -= 1
        while found[first][0] <= position - width:
            lacking[found[first][1]] += 1
            first += 1
        if max(lacking.values()) <= 0:
            return True
    return False
