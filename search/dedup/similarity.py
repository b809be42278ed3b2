"""Whether two documents that both stay searchable are alike enough to fold into one hit."""

from collections import Counter
from functools import cached_property

import numpy as np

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
    def vocabulary(self) -> set[str]:
        return {*words(self.document.text), *self.title}

    def jaccard(self, other: "Text") -> float:
        shared = self.shared(other)
        return shared / max(1, len(self.grams) + len(other.grams) - shared)

    def shared(self, other: "Text") -> int:
        return len(np.intersect1d(self.grams, other.grams, assume_unique=True))

    def own_words(self, other: "Text") -> set[str]:
        return {*self.core, *self.title} - other.vocabulary


def is_one_story(one: Text, other: Text) -> bool:
    """For documents of different publishers, each of which may add a headline and lines of its own."""
    # A form filled in, such as a notice of a dividend, names its subject only in the headline.
    return _are_near_copies(one, other) and (len(one.core) >= _FORM or _titles_agree(one, other))


def folds_on_a_site(one: Text, other: Text) -> bool:
    """For pages of a site, which may share a template: they fold if only a few words differ."""
    if not _are_near_copies(one, other):
        return False
    # Titles such as "operator+" and "operator-" have the same words, so no query would bring the folded page forward.
    if one.title == other.title and one.document.title.casefold() != other.document.title.casefold():
        return False
    return max(len(one.own_words(other)), len(other.own_words(one))) <= _FEW_WORDS


def folds_at_a_publisher(one: Text, other: Text) -> bool:
    """For articles on one host: they fold under like headlines, or if one is the other with a new headline."""
    if not is_one_story(one, other):
        return False
    if _titles_agree(one, other):
        return True
    # With a passage of its own in each, what they share is a template.
    if min(len(one.grams), len(other.grams)) - one.shared(other) > 3 * _FEW_WORDS:
        return False
    own = set(one.core) - set(other.core), set(other.core) - set(one.core)
    has_own_subject = min(map(len, own)) >= _FEW_WORDS or bool(own[0] & one.title and own[1] & other.title)
    # A short text under two headlines is a notice that stands in for both articles, such as a paywall's.
    return not has_own_subject and len(one.core) >= _NOTICE


def is_same_page(old: Text, new: Text) -> bool:
    """Whether the page that a URL now redirects to is, however edited, the one that it had."""
    return old.jaccard(new) >= (0.1 if old.title == new.title else 0.5) or old.core == new.core


def are_close_in_time(one: float | None, other: float | None) -> bool:
    return one is None or other is None or abs(one - other) <= STORY_SPAN


def _are_near_copies(one: Text, other: Text) -> bool:
    if (one.document.paywalled or other.document.paywalled) and not _is_one_headline(one, other):
        return False
    return one.jaccard(other) >= ALIKE and not _are_instalments(one, other)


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
