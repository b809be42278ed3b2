"""The documents that one search reads, for ranking and for its hits. Each is read and searched once."""

from collections.abc import Iterable
from functools import cached_property

from search.index.texts import analysed_as
from search.query.tree import Text, Word
from search.rank.highlights import Highlighter
from search.rank.interpreting import Intent
from search.rank.matching import Matcher
from search.rank.scoring import documents_with, scored_words
from search.rank.sections import SectionFinder, SectionMatch
from search.store.documents import StoredDocument
from search.vertical import Vertical


class MatchedPage:
    def __init__(self, stored: StoredDocument, finder: SectionFinder) -> None:
        self.stored = stored
        self.finder = finder

    @cached_property
    def sections(self) -> list[SectionMatch]:
        """The few that match best, best first."""
        return self.finder.best(self.stored.document)


class Pages:
    def __init__(self, matcher: Matcher, intent: Intent, vertical: Vertical) -> None:
        self._view, self._intent, self._languages = matcher.view, intent, vertical.languages
        self._finders: dict[str | None, SectionFinder] = {}
        self._read: dict[int, MatchedPage] = {}
        self._wordings = {wordings[0]: wordings for wordings in scored_words(intent.tree, matcher.view)}

    def read(self, ids: Iterable[int]) -> list[MatchedPage]:
        """In order, without any that have left the results since they were indexed."""
        wanted = list(ids)
        for stored in self._view.read(each for each in wanted if each not in self._read):
            self._read[stored.id] = MatchedPage(stored, self._finder(stored.document.language))
        return [self._read[each] for each in wanted if each in self._read]

    def _finder(self, language: str | None) -> SectionFinder:
        if language not in self._finders:
            highlighter = Highlighter(self._intent.tree, analysed_as(language, self._languages))
            self._finders[language] = SectionFinder(highlighter, self._intent.names, self._rarity)
        return self._finders[language]

    def _rarity(self, text: Text) -> float:
        """That of a phrase is its words' together. A word that no page has is as rare as can be."""
        view = self._view
        if isinstance(text, Word):
            return view.rarity(documents_with(self._wordings.get(text, (text,)), view))
        return sum(view.rarity(documents_with(each, view)) for each in scored_words(text, view)) or view.rarity(1)
