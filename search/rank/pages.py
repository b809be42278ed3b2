"""The documents that one search reads, for ranking and for its hits. Each is read and searched once."""

from collections.abc import Iterable

from search.index.texts import analysed_as
from search.query.tree import Text, Word
from search.rank.documents import Prepared, prepared
from search.rank.highlights import Highlighter
from search.rank.interpreting import Intent
from search.rank.matching import Matcher
from search.rank.scoring import documents_with, scored_words
from search.rank.sections import SectionFinder, SectionMatch
from search.vertical import Vertical


class MatchedPage:
    def __init__(self, prepared: Prepared, finder: SectionFinder) -> None:
        self.prepared = prepared
        self.stored = prepared.stored
        self.finder = finder
        self._sections: list[SectionMatch] | None = None

    @property
    def sections(self) -> list[SectionMatch]:
        """The few that match best, best first."""
        if self._sections is None:  # In Python 3.11, `cached_property` has one lock for all searches.
            self._sections = self.finder.best(self.prepared)
        return self._sections


class Pages:
    def __init__(self, matcher: Matcher, intent: Intent, vertical: Vertical) -> None:
        self._view, self._intent, self._languages = matcher.view, intent, vertical.languages
        self._finders: dict[str | None, SectionFinder] = {}
        self._read: dict[int, MatchedPage] = {}
        self._wordings = {wordings[0]: wordings for wordings in scored_words(intent.tree, matcher.view)}

    def read(self, ids: Iterable[int]) -> list[MatchedPage]:
        """In order, without any that have left the results since they were indexed."""
        wanted = list(ids)
        unread = [each for each in wanted if each not in self._read]
        for page in prepared(self._view.documents, unread) if unread else ():
            self._read[page.stored.id] = MatchedPage(page, self._finder(page.stored.document.language))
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
