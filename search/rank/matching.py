"""Which documents a query tree matches, as a clause for the engine."""

import itertools
import re
from collections import Counter

from search.analysis import compounds, terms
from search.analysis.words import words
from search.errors import QueryError
from search.index import clauses, texts
from search.index.clauses import ALL, Clause, Near, all_of, any_of, in_order, without
from search.index.schema import counted_field, ordered_field
from search.query.tree import And, AnyOf, Filter, InUrl, Node, Not, Or, Phrase, Prefix, Published, Text, Word
from search.rank import filters
from search.rank.reader import IndexReader
from search.store.documents import StoredDocument

MAX_EXPANSION = 10_000  # Words that the prefixes of one query stand for.
MAX_READ = 20_000  # Documents whose text one query reads, to see whether three or more words are near each other.


def loose_parts(word: Word) -> list[Word]:
    """The words of a chain such as boundary-layer, which people also write apart."""
    parts = word.text.split("-")
    return [Word(part, word.field) for part in parts] if len(parts) > 1 else []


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
        view = self.view
        if all(isinstance(part, Word) and view.stop_word_in(part.text) for part in parts):
            return any_of(*map(self.clause, parts))
        found = []
        for part in parts:
            if not isinstance(part, Word):
                found.append(self.clause(part))
                continue
            for word in [part, *loose_parts(part)]:
                found.append(without(self.clause(word), view.in_languages(view.stop_word_in(word.text))))
            found += [all_of(self.clause(word), view.in_languages(view.german)) for word in self._compound_parts(part)]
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
            else:
                self._texts[node] = self._phrase(node) if node.slop is None else self._near(node, node.slop)
        return self._texts[node]

    def _word(self, word: Word) -> Clause:
        found = self.view.with_stem(counted_field(word.field), word.text)
        # COVID-19 is also written "COVID 19", but 3.11 is not "3, 11". Of a URL, only a part has stems.
        if word.field == "url" or (len(terms.pieces(word.text)) > 1 and re.search(r"[-']|[^\d]\.", word.text)):
            return any_of(found, self._phrase(Phrase(tuple(words(word.text)), word.field)))
        return found

    def _phrase(self, phrase: Phrase) -> Clause:
        field = ordered_field(phrase.field)
        return in_order(field, [self.view.spelt(field, word) for word in phrase.words])

    def _prefix(self, prefix: Prefix) -> Clause:
        field = ordered_field(prefix.field)
        endings = sorted(self.view.beginning(field, prefix.words[-1]))
        self._expansion += len(endings)
        if self._expansion > MAX_EXPANSION:
            raise QueryError(
                f"With {prefix.words[-1]}* the query's prefixes stand for more than {MAX_EXPANSION:,} words, "
                "which is the limit. Add a letter or two."
            )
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
        self._documents_read += self.view.count(all_of(*pairs))
        if self._documents_read > MAX_READ:
            raise QueryError(
                f'For "{" ".join(phrase.words)[:80]}"~{slop} the query must read more than {MAX_READ:,} pages, '
                "which is the limit. Leave out the commonest words, or use a smaller number."
            )
        candidates = self.view.read(self.view.ids(all_of(*pairs)))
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
