"""The index at one moment, with what planning a query looks up in it: languages, spellings and rarities."""

import itertools
import math
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cached_property, lru_cache

from search.analysis import spelling, terms
from search.analysis.stopwords import is_stop_word
from search.analysis.terms import Languages
from search.index import clauses
from search.index.clauses import ALL, Clause, ScorePart
from search.index.engine import Candidates, DocumentSource, Snapshot
from search.index.schema import FILTER, filter_term
from search.index.texts import analysed_as
from search.store.documents import StoredDocument
from search.vertical import Vertical

_CACHED_PREFIXES = 256
_CACHED_WORDS = 4096
_READ_AT_ONCE = 50

_stems = lru_cache(_CACHED_WORDS)(terms.stems)


class IndexReader:
    """A set of language labels stands for the documents in those languages. The label "" is for no known language."""

    def __init__(self, snapshot: Snapshot, documents: DocumentSource, vertical: Vertical) -> None:
        self.snapshot = snapshot
        self.documents = documents
        self.size = snapshot.size
        self.tokens = lru_cache(_CACHED_PREFIXES)(snapshot.terms)
        self.frequency: Callable[[str, str], int] = lru_cache(_CACHED_WORDS)(snapshot.frequency)
        self.declared = vertical.fields
        self._vertical = vertical

    @cached_property
    def analysers(self) -> dict[str, Languages]:
        """For each language label in the index, the languages that its documents were analysed in."""
        labels = (term.partition("=")[2] for term in self.tokens(FILTER, "language="))
        return {label: analysed_as(label, self._vertical.languages) for label in sorted(labels)}

    @cached_property
    def german(self) -> frozenset[str]:
        return frozenset(label for label, languages in self.analysers.items() if "de" in languages)

    @cached_property
    def news(self) -> Clause:
        """The documents of news sources. Those of a source that the file lacks are of the vertical's own kind."""
        is_usual = self._vertical.kind == "news"
        unusual = (name for name, source in self._vertical.sources.items() if (source.kind == "news") != is_usual)
        exceptions = clauses.terms(FILTER, (filter_term("source", name) for name in unusual))
        return clauses.without(ALL, exceptions) if is_usual else exceptions

    @cached_property
    def tags(self) -> dict[str, set[str]]:
        """Each tag, as it is first spelt, with the names of its sources."""
        spellings: dict[str, str] = {}
        found = defaultdict(set)
        for name, source in self._vertical.sources.items():
            for tag in source.tags:
                found[spellings.setdefault(tag.casefold(), tag)].add(name)
        return dict(found)

    def tagged(self, tag: str) -> list[str]:
        """The names of the sources with a tag."""
        return sorted(name for each, names in self.tags.items() if each.casefold() == tag.casefold() for name in names)

    def in_languages(self, labels: Iterable[str]) -> Clause:
        chosen = set(labels)
        if chosen and len(chosen) == len(self.analysers):
            return ALL
        return clauses.terms(FILTER, (filter_term("language", label) for label in chosen))

    def stop_word_in(self, word: str) -> frozenset[str]:
        """The language labels in which this is a stop word."""
        return frozenset(label for label, languages in self.analysers.items() if is_stop_word(word, languages))

    def is_stop_word_everywhere(self, word: str) -> bool:
        return len(self.stop_word_in(word)) == len(self.analysers)

    def stems(self, field: str, chain: str) -> dict[str, set[str]]:
        """Each stem of a chain that a counted field has, with the language labels in which it is one."""
        labels = defaultdict(set)
        for label, languages in self.analysers.items():
            for term in _stems(chain, languages):
                labels[term].add(label)
        return {term: labels[term] for term in sorted(labels) if self.frequency(field, term)}

    def with_stem(self, field: str, chain: str) -> Clause:
        """Where a counted field has a chain in any inflection, by the rules of each document's own language."""
        stems = self.stems(field, chain).items()
        return clauses.any_of(
            *(clauses.all_of(clauses.Terms(field, (term,)), self.in_languages(labels)) for term, labels in stems)
        )

    def documents_with(self, field: str, chain: str) -> int:
        """About how many have a chain in a counted field."""
        return max((self.frequency(field, term) for term in self.stems(field, chain)), default=0)

    def rarity(self, documents: int) -> float:
        """BM25's inverse document frequency."""
        return math.log(1 + (max(0, self.size - documents) + 0.5) / (documents + 0.5))

    def spelt(self, field: str, word: str) -> list[str]:
        """The tokens that are this word, whatever its accents."""
        own = spelling.spellings(word)
        accented = sorted(self.tokens(field, spelling.skeleton(word) + spelling.MARK))
        return [*sorted(own), *(token for token in accented if own & spelling.spellings(spelling.written(token)))]

    def beginning(self, field: str, prefix: str) -> dict[str, int]:
        """The tokens of the words that begin so, and about how many documents have each."""
        own = tuple(spelling.spellings(prefix))
        return {
            token: documents
            for start in {*own, spelling.skeleton(prefix)}
            for token, documents in self.tokens(field, start).items()
            if (token.isascii() and token.startswith(own))
            or any(form.startswith(own) for form in spelling.spellings(spelling.written(token)))
        }

    def count(self, match: Clause) -> int:
        return 0 if match == clauses.NONE else self.snapshot.count(match)

    def documents_matching(self, match: Clause) -> int:
        """For `rarity`: among all the documents that `size` counts."""
        return self.count(match)

    def top(self, match: Clause, parts: Sequence[ScorePart], limit: int, columns: Sequence[str]) -> Candidates:
        return self.snapshot.top(match, parts, limit, columns)

    def ids(self, match: Clause) -> list[int]:
        """Of every match, rising."""
        return list(self.snapshot.scan(match, ["id"])["id"].tolist())

    def read(self, document_ids: Iterable[int]) -> Iterator[StoredDocument]:
        """In order, without any that have left the results since they were indexed."""
        remaining = iter(document_ids)
        while ids := list(itertools.islice(remaining, _READ_AT_ONCE)):
            found = self.documents.many(ids)
            yield from (found[each] for each in ids if each in found and found[each].searchable)
