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
        """With the documents that are near in meaning.

        A word that no page has need not be a typo, so a correction stays only if it brings the query nearer to one.
        """
        if not self._weight:
            return intent
        readings = [
            self._with_nearby(each, matcher) for each in ([intent, as_typed()] if intent.corrected else [intent])
        ]
        return max(readings, key=lambda each: max(each.nearby.nearness.cosines.values()) if each.nearby else 0)

    def like(self, document_id: int) -> Nearby | None:
        nearness = self._meaning.near_document(document_id) if self._weight else None
        return Nearby(nearness, self._weight) if nearness else None

    @cached_property
    def _meaning(self) -> Meaning:
        from search.semantic.meaning import Meaning

        return Meaning(self._vertical, self._db)

    def _with_nearby(self, intent: Intent, matcher: Matcher) -> Intent:
        if not _has_meaning(intent, matcher):
            return intent
        binding = _binding(intent.tree)
        allowed = matcher.matches(binding)
        nearness = self._meaning.near_text(intent.text, lambda: None if allowed == ALL else matcher.view.ids(allowed))
        if nearness is None:
            return intent
        typed = tuple(words(intent.text))
        verbatim = matcher.clause(Phrase(typed)) if 0 < len(typed) <= _LONGEST_NAME else NONE
        return replace(intent, nearby=Nearby(nearness, self._weight, binding, verbatim))


def _has_meaning(intent: Intent, matcher: Matcher) -> bool:
    """Not a URL, nor only identifiers, nor a query whose last word is half typed."""
    asked = [(wordings[0], wordings[-1]) for wordings in concepts(intent.tree)]
    if any(isinstance(last, Prefix) and last.is_guess and not matcher.count(typed) for typed, last in asked):
        return False
    return not intent.addressed and any(_is_free(typed) and not _is_identifier(typed) for typed, _ in asked)


def _is_free(node: Node) -> bool:
    """Whether it is a plain word, which a page that means the same need not have."""
    typed = node.parts[0] if isinstance(node, Either) else node
    return isinstance(typed, Word) and typed.field is None


def _is_identifier(node: Node) -> bool:
    """pg_dump, E1234, getUserName or WHO."""
    return isinstance(node, Word) and bool(node.cased or _IDENTIFIER.search(node.text))


def _binding(node: Node) -> Node:
    """The query without its plain words."""
    if _is_free(node):
        return EVERYTHING
    if isinstance(node, And | Or | AnyOf) and not isinstance(node, Either):
        return (Or if isinstance(node, Or) else And)(tuple(map(_binding, node.parts)))
    return node
