"""Which queries are also searched by meaning. The vectors and the model are loaded for the first one that is."""

from __future__ import annotations

import re
from collections.abc import Callable
from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING

from search.analysis.words import words
from search.index.clauses import ALL, NONE
from search.query.tree import EVERYTHING, And, AnyOf, Either, Node, Or, Phrase, Prefix, Word, concepts
from search.rank.interpreting import Intent
from search.rank.matching import Matcher
from search.rank.nearby import Nearby
from search.store.database import Database
from search.vertical import Vertical

if TYPE_CHECKING:
    from search.semantic.meaning import Meaning

_IDENTIFIER = re.compile(r"\w[._]\w|\d")
_LONGEST_NAME = 8  # In words.


class Hybrid:
    def __init__(self, vertical: Vertical, db: Database | None) -> None:
        self._vertical, self._db = vertical, db
        self._weight = vertical.semantic.weight if vertical.semantic else 0.0

    def widened(self, intent: Intent, matcher: Matcher, as_typed: Callable[[], Intent]) -> Intent:
        """With the documents that are near in meaning."""
        if intent.corrected and self._weight and self.is_no_typo(typed := as_typed(), intent, matcher):
            intent = typed
        nearby = self._nearby(intent, matcher)
        return replace(intent, nearby=nearby) if nearby and nearby.nearness.found else intent

    def is_no_typo(self, typed: Intent, corrected: Intent, matcher: Matcher) -> bool:
        """A word that no page has may be meant: then the query finds a page, and its correction comes less near."""
        own = self._nearby(typed, matcher)
        other = self._nearby(corrected, matcher) if own and own.nearness.found else None
        return bool(own and other and own.nearness.best > other.nearness.best)

    def like(self, document_id: int) -> Nearby | None:
        nearness = self._meaning.near_document(document_id) if self._weight else None
        return Nearby(nearness, self._weight) if nearness else None

    @cached_property
    def _meaning(self) -> Meaning:
        from search.semantic.meaning import Meaning

        return Meaning(self._vertical, self._db)

    def _nearby(self, intent: Intent, matcher: Matcher) -> Nearby | None:
        if not (self._weight and _has_meaning(intent, matcher)):
            return None
        binding = _binding(intent.tree)
        allowed = matcher.matches(Or((binding, intent.tree)))  # Meaning also ranks what only the words may find.
        nearness = self._meaning.near_text(intent.text, lambda: None if allowed == ALL else matcher.view.ids(allowed))
        if nearness is None:
            return None
        typed = tuple(words(intent.text))
        verbatim = matcher.clause(Phrase(typed)) if 0 < len(typed) <= _LONGEST_NAME else NONE
        return Nearby(nearness, self._weight, binding, verbatim)


def _has_meaning(intent: Intent, matcher: Matcher) -> bool:
    """Not a URL, nor only identifiers, nor a query whose last word is half typed."""
    asked = [(wordings[0], wordings[-1]) for wordings in concepts(intent.tree)]
    if any(isinstance(last, Prefix) and last.is_guess and not matcher.count(typed) for typed, last in asked):
        return False
    free = [typed for typed, _ in asked if _is_free(typed)]
    is_shouted = len(free) > 1 and intent.text.isupper()
    return not intent.addressed and not all(_is_identifier(each, is_shouted) for each in free)


def _is_free(node: Node) -> bool:
    """Whether it is a plain word, which a page that means the same need not have."""
    typed = node.parts[0] if isinstance(node, Either) else node
    return isinstance(typed, Word) and typed.field is None


def _is_identifier(node: Node, is_shouted: bool) -> bool:
    """pg_dump, E1234, getUserName or WHO. Capitals tell nothing where a query of several words has no other letters."""
    return isinstance(node, Word) and bool((node.cased and not is_shouted) or _IDENTIFIER.search(node.text))


def _binding(node: Node) -> Node:
    """The query without its plain words."""
    if _is_free(node):
        return EVERYTHING
    if isinstance(node, And | Or | AnyOf) and not isinstance(node, Either):
        return (Or if isinstance(node, Or) else And)(tuple(map(_binding, node.parts)))
    return node
