"""Whether one page is a duplicate of another: no query could tell them apart, leaving aside their template.

Texts are compared as they are written, with their case, figures and symbols, so "C", "C++" and "C#" all differ.
"""

import re
from collections.abc import Iterable
from functools import cached_property

from search import urls
from search.dedup.words import words
from search.document import Document
from search.vertical.keys import DAY

_PRINT_URL = re.compile(r"(?<![a-z])(print(able|er|view)?|druck\w*|amp)(?![a-z])", re.IGNORECASE)
_PRINT_WORDS = frozenset(
    words("print printable printer friendly version view this page back to the article amp")
    + words("drucken druckansicht druckversion seite zurück zum artikel")
)
_TITLE_SEPARATOR = re.compile(r" [-|:–—·] |: ")


class MatchableText:
    """All that a query can match in one document."""

    def __init__(self, document: Document) -> None:
        self.document = document
        self._is_print_view = _PRINT_URL.search(urls.path_and_query(document.url)) is not None

    def is_duplicate_of(self, other: "MatchableText") -> bool:
        """Whether this page can leave the results in favour of the other.

        Both must have the same title and main content, and the other may have more around it. A page that says it is a
        copy, as a print view or with rel=canonical, may also lack some of the other's content.
        """
        if not (self._has_facts_of(other) and other._has_in_order(self._main)):
            return False
        if not all(map(other._has, [self.document.description, *self.document.alt])):
            return False
        if self._is_print_view or self._names_as_canonical(other):
            is_titled_alike = set(self._title) <= {*other._title, *other._main}
            return is_titled_alike and (self._names_as_canonical(other) or all(map(other._has, self._lines)))
        return self._title == other._title and self._has_in_order(other._main) and all(map(other._has, self._lines))

    def _names_as_canonical(self, other: "MatchableText") -> bool:
        # Many sites name their front page as the canonical URL of every page, so that claim counts for nothing.
        return self.document.canonical == other.document.url and urls.path_and_query(other.document.url) != "/"

    def _has_facts_of(self, other: "MatchableText") -> bool:
        """Whether filters on date, author and declared fields find the other wherever they find this one."""
        mine, theirs = self.document, other.document
        if mine.published and theirs.published and abs(mine.published - theirs.published) >= DAY:
            return False
        return set(mine.authors) <= set(theirs.authors) and mine.fields.items() <= theirs.fields.items()

    def _has(self, line: str) -> bool:
        line = " ".join(line.split())
        return not line or line in self._line_set or f" {line} " in self._running

    def _has_in_order(self, lines: list[str]) -> bool:
        position = 0
        for line in lines:
            position = self._running.find(f" {line} ", position)
            if position < 0:
                return False
            position += len(line)
        return True

    @cached_property
    def _title(self) -> list[str]:
        return self._without_buttons(_TITLE_SEPARATOR.split(self.document.title))

    @cached_property
    def _lines(self) -> list[str]:
        return self._without_buttons(self.document.own_text.splitlines())

    @cached_property
    def _line_set(self) -> set[str]:
        return set(self._lines)

    @cached_property
    def _main(self) -> list[str]:
        main = self._without_buttons(self.document.main.splitlines())
        return [line for line in main if line in self._line_set] or self._lines

    @cached_property
    def _running(self) -> str:
        document = self.document
        return " ".join(["", *" ".join([document.text, document.description, *document.alt]).split(), ""])

    def _without_buttons(self, lines: Iterable[str]) -> list[str]:
        """With single spaces, and without what a print view adds, such as "Print this page"."""
        tidy = filter(None, (" ".join(line.split()) for line in lines))
        return [line for line in tidy if not (self._is_print_view and _PRINT_WORDS.issuperset(words(line) or [line]))]
