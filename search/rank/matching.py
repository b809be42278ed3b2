"""Which documents a query tree matches."""

import itertools
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from functools import reduce

import numpy as np

from search.analysis import compounds, terms
from search.analysis.words import words
from search.errors import QueryError
from search.index import entries
from search.index.engine import COUNTED
from search.query.tree import And, AnyOf, Filter, InUrl, Node, Not, Or, Phrase, Prefix, Published, Text, Word
from search.rank.reader import Counts, IndexReader, Mask
from search.store.documents import StoredDocument

MAX_EXPANSION = 10_000  # Words that the prefixes of one query stand for.
MAX_READ = 20_000  # Documents whose text one query reads, to see whether three or more words are near each other.


def ordered_field(field: str | None) -> str:
    return f"{field or 'text'}_words"


def loose_parts(word: Word) -> list[Word]:
    """The words of a chain such as boundary-layer, which people also write apart."""
    parts = word.text.split("-")
    return [Word(part, word.field) for part in parts] if len(parts) > 1 else []


class Matcher:
    """For one query. It remembers what it has looked up, which scoring needs again."""

    def __init__(self, view: IndexReader, read: Callable[[Iterable[int]], Iterator[StoredDocument]]) -> None:
        self.view = view
        self.compound_parts: list[Word] = []  # What the German compounds of a question were also looked up by.
        self._read = read
        self._counts: dict[Word, dict[str, Counts]] = {}
        self._texts: dict[Text, Mask] = {}
        self._expansion = self._documents_read = 0

    def mask(self, node: Node) -> Mask:
        match node:
            case And(parts):
                return reduce(np.logical_and, map(self.mask, parts), ~self.view.nothing())
            case Or(parts):
                return self._any(map(self.mask, parts))
            case AnyOf(parts):
                return self._any_of(parts)
            case Not(part):
                return ~self.mask(part)
            case Filter(name, value):
                table = self.view.table
                return np.array([_admits(name, value, label) for label in table.labels[name]], bool).take(table[name])
            case InUrl(following):
                return self._text(Phrase(following, "url"))
            case Published(start, end):
                return (self.view.table["published"] >= start) & (self.view.table["published"] < end)
            case _:
                return self._text(node)

    def counts(self, word: Word) -> dict[str, Counts]:
        """By field."""
        if word not in self._counts:
            found = {field: self.view.counts(field, word.text) for field in ([word.field] if word.field else COUNTED)}
            self._counts[word] = {field: counts for field, counts in found.items() if len(counts.rows)}
        return self._counts[word]

    def _any(self, masks: Iterable[Mask]) -> Mask:
        return reduce(np.logical_or, masks, self.view.nothing())

    def _any_of(self, parts: tuple[Node, ...]) -> Mask:
        """Stop words find nothing here, unless the query has no other words."""
        if all(isinstance(part, Word) and self.view.stop_word_in(part.text).any() for part in parts):
            return self._any(map(self.mask, parts))
        found = self.view.nothing()
        for part in parts:
            if not isinstance(part, Word):
                found |= self.mask(part)
                continue
            for word in [part, *loose_parts(part)]:
                if not (stop := self.view.stop_word_in(word.text)).all():
                    found |= self.mask(word) & ~stop[self.view.table["language"]] if stop.any() else self.mask(word)
            for word in self._compound_parts(part):
                found |= self.mask(word) & self.view.german[self.view.table["language"]]
        return found

    def _compound_parts(self, word: Word) -> list[Word]:
        found = sorted(compounds.parts(word.text)) if self.view.german.any() else []
        self.compound_parts += (parts := [Word(part, word.field) for part in found])
        return parts

    def _text(self, node: Text) -> Mask:
        if node not in self._texts:
            if isinstance(node, Word):
                self._texts[node] = self._word(node)
            elif isinstance(node, Prefix):
                self._texts[node] = self._prefix(node)
            else:
                self._texts[node] = self._phrase(node) if node.slop is None else self._near(node, node.slop)
        return self._texts[node]

    def _word(self, word: Word) -> Mask:
        found = self.view.nothing()
        for counts in self.counts(word).values():
            found[counts.rows] = True
        # COVID-19 is also written "COVID 19", but 3.11 is not "3, 11". Of a URL, only a part has stems.
        if word.field == "url" or (len(terms.pieces(word.text)) > 1 and re.search(r"[-']|[^\d]\.", word.text)):
            found |= self._phrase(Phrase(tuple(words(word.text)), word.field))
        return found

    def _phrase(self, phrase: Phrase) -> Mask:
        field = ordered_field(phrase.field)
        return self.view.phrase(field, [self.view.spelt(field, word) for word in phrase.words])

    def _prefix(self, prefix: Prefix) -> Mask:
        field = ordered_field(prefix.field)
        endings = list(self.view.beginning(field, prefix.words[-1]))
        self._expansion += len(endings)
        if self._expansion > MAX_EXPANSION:
            raise QueryError(
                f"With {prefix.words[-1]}* the query's prefixes stand for more than {MAX_EXPANSION:,} words, "
                "which is the limit. Add a letter or two."
            )
        return self.view.phrase(field, [*(self.view.spelt(field, word) for word in prefix.words[:-1]), endings])

    def _near(self, phrase: Phrase, slop: int) -> Mask:
        """The engine judges pairs of words. That settles it for two; with more, the candidates' text is read."""
        field, width = ordered_field(phrase.field), len(phrase.words) + slop
        places = [self.view.spelt(field, word) for word in phrase.words]
        found, settled = ~self.view.nothing(), len(places) == 2
        for these, those in itertools.pairwise(places):
            if set(these) & set(those):
                found, settled = found & self.view.phrase(field, [these]), False
            else:
                found &= self._any(self.view.near(field, *pair, width - 1) for pair in itertools.product(these, those))
        if settled:
            return found
        self._documents_read += int(found.sum())
        if self._documents_read > MAX_READ:
            raise QueryError(
                f'For "{" ".join(phrase.words)[:80]}"~{slop} the query must read more than {MAX_READ:,} pages, '
                "which is the limit. Leave out the commonest words, or use a smaller number."
            )
        candidates = self._read(self.view.table["id"][found].tolist())
        ids = [each.id for each in candidates if _within(entries.ordered(each.document, field), places, width)]
        return np.isin(self.view.table["id"], ids)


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


def _admits(name: str, value: str, label: str) -> bool:
    if name != "site":
        return label.lower() == value
    hosts = (label, re.sub(r":\d+$", "", label))
    return any(value in (host, f"www.{host}") or host.endswith(f".{value}") for host in hosts)
