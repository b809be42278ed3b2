"""Whether two documents are duplicates, one story or neither."""

import re
from collections import Counter
from enum import Enum, auto
from functools import cached_property

import numpy as np

from search import urls
from search.dedup.fingerprint import core_words
from search.dedup.words import Hashes, hashed, is_figure, trigrams, words
from search.document import Document
from search.vertical.keys import DAY

ALIKE = 0.7  # Jaccard similarity of word 3-grams.
STORY_SPAN = 3 * DAY
_FEW_WORDS = 4
_FORM, _NOTICE = 30, 100  # Words.
_NUMBERS = frozenset(words("one two three four five six seven eight nine ten eleven twelve"))
_NUMBERS |= frozenset(words("zwei drei vier fünf sechs sieben acht neun zehn elf zwölf"))

_PRINT_URL = re.compile(r"print|druck|\bamp\b", re.IGNORECASE)
_PRINT_WORDS = frozenset(
    words("print printable printer friendly version view this page back to the article amp")
    + words("drucken druckansicht druckversion seite zurück zum artikel")
)


class Relation(Enum):
    NONE = auto()
    STORY = auto()
    EQUAL = auto()  # Duplicates, of which either may be kept.
    CONTAINS = auto()  # The other is a duplicate of this one.
    CONTAINED = auto()


class Text:
    """A document, with each measure of it worked out once and only if it is needed."""

    def __init__(self, document: Document) -> None:
        self.document = document

    @cached_property
    def core(self) -> list[str]:
        return core_words(self.document)

    @cached_property
    def grams(self) -> Hashes:
        return np.unique(trigrams(hashed(self.core)))

    @cached_property
    def title(self) -> set[str]:
        return set(words(self.document.title))

    @cached_property
    def running(self) -> str:
        return f" {' '.join(words(self.document.text))} "

    def jaccard(self, other: "Text") -> float:
        shared = self.shared(other)
        return shared / max(1, len(self.grams) + len(other.grams) - shared)

    def shared(self, other: "Text") -> int:
        return len(np.intersect1d(self.grams, other.grams, assume_unique=True))

    def own_words(self, other: "Text") -> set[str]:
        return {*self.core, *self.title} - {*other.running.split(), *other.title}

    def says_nothing_beyond(self, other: "Text") -> bool:
        """Whether its title and each line of its main content are in the other, a print view's buttons apart."""
        buttons = _PRINT_WORDS if _PRINT_URL.search(urls.path_and_query(self.document.url)) else frozenset()
        if self.title - other.title - buttons or self.own_words(other) - buttons:
            return False
        lines = map(words, (self.document.main or self.document.text).splitlines())
        return all(f" {' '.join(line)} " in other.running for line in lines if set(line) - buttons)


def is_one_story(one: Text, other: Text) -> bool:
    """For documents of different publishers, each of which may add a headline and lines of its own."""
    # A form filled in, such as a notice of a dividend, names its subject only in the headline.
    return _are_near_copies(one, other) and (len(one.core) >= _FORM or _titles_agree(one, other))


def relation_on_a_site(one: Text, other: Text) -> Relation:
    """For pages that may share a template, and of which every word must stay findable."""
    if canonical := _by_canonical(one, other):
        return canonical
    if one.jaccard(other) < ALIKE:
        return Relation.NONE
    match one.says_nothing_beyond(other), other.says_nothing_beyond(one):
        case True, True:
            return Relation.EQUAL
        case True, False:
            return Relation.CONTAINED
        case False, True:
            return Relation.CONTAINS
    differ_little = max(len(one.own_words(other)), len(other.own_words(one))) <= _FEW_WORDS
    return Relation.STORY if differ_little and _are_near_copies(one, other) else Relation.NONE


def relation_at_a_publisher(one: Text, other: Text) -> Relation:
    """For articles on one host."""
    if canonical := _by_canonical(one, other):
        return canonical
    if not is_one_story(one, other):
        return Relation.NONE
    # With a passage of its own in each, and headlines that differ, what they share is a template.
    if min(len(one.grams), len(other.grams)) - one.shared(other) > 3 * _FEW_WORDS:
        return Relation.STORY if _titles_agree(one, other) else Relation.NONE
    if _is_one_headline(one, other):
        return Relation.EQUAL
    own = set(one.core) - set(other.core), set(other.core) - set(one.core)
    has_own_subject = min(map(len, own)) >= _FEW_WORDS or bool(own[0] & one.title and own[1] & other.title)
    # A short text under two headlines is a notice that stands in for both articles, such as a paywall's.
    if has_own_subject or len(one.core) < _NOTICE:
        return Relation.STORY if _titles_agree(one, other) else Relation.NONE
    return Relation.EQUAL if _titles_agree(one, other) or one.jaccard(other) >= 0.9 else Relation.STORY


def is_same_page(old: Text, new: Text) -> bool:
    """Whether the page that a URL now redirects to is, however edited, the one that it had."""
    return old.jaccard(new) >= (0.1 if old.title == new.title else 0.5) or old.core == new.core


def are_close_in_time(one: float | None, other: float | None) -> bool:
    return one is None or other is None or abs(one - other) <= STORY_SPAN


def _are_near_copies(one: Text, other: Text) -> bool:
    if (one.document.paywalled or other.document.paywalled) and not _is_one_headline(one, other):
        return False
    return one.jaccard(other) >= ALIKE and not _are_instalments(one, other)


def _by_canonical(one: Text, other: Text) -> Relation | None:
    for copy, original, relation in ((one, other, Relation.CONTAINED), (other, one, Relation.CONTAINS)):
        # Many sites name their front page as the canonical URL of every page, so that claim counts for nothing.
        if copy.document.canonical == original.document.url and urls.path_and_query(original.document.url) != "/":
            few = max(2 * _FEW_WORDS, len(set(copy.core)) // 10)
            if copy.jaccard(original) >= 0.5 and len(copy.own_words(original)) <= few and _titles_agree(one, other):
                return relation
    return None


def _is_one_headline(one: Text, other: Text) -> bool:
    return one.title <= other.title or other.title <= one.title


def _titles_agree(one: Text, other: Text) -> bool:
    return len(one.title & other.title) >= 0.8 * min(len(one.title), len(other.title))


def _are_instalments(one: Text, other: Text) -> bool:
    """Whether they are issues of a recurring report or table: the same wording, with another day's figures."""
    first, second = one.document.published, other.document.published
    if not are_close_in_time(first, second):
        return True
    counts = Counter(one.core), Counter(other.core)
    differences = [counts[0] - counts[1], counts[1] - counts[0]]
    figures = min(sum(n for word, n in own.items() if _is_a_value(word)) for own in differences)
    wording = max(sum(not _is_a_value(word) for word in own) for own in differences)
    if first is None or second is None:
        return figures >= max(3, wording)
    return abs(first - second) > DAY / 2 and figures >= max(1, wording)


def _is_a_value(word: str) -> bool:
    return word in _NUMBERS or is_figure(word)
