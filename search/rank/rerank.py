"""The bonuses that the best matches get on every engine: for wording, then for links, recency and their source."""

import itertools
import math
from collections import defaultdict
from collections.abc import Iterator, Mapping
from typing import NamedTuple

import numpy as np

from search.analysis.spelling import token
from search.analysis.terms import pieces
from search.analysis.words import words
from search.index import clauses
from search.index.clauses import NONE, Clause, Near, Range
from search.index.engine import Columns, Floats, Mask
from search.index.schema import counted_field, ordered_field
from search.query.tree import Node, Word
from search.rank import filters
from search.rank.matching import Matcher, loose_parts
from search.rank.scoring import score_parts, scored_words

WHOLE_TITLE = 0.5
EXACT_FORM = 0.1
NEARNESS = {1: 0.2, 6: 0.2}  # By the greatest distance between two words.
LINKS = 0.15
RECENCY = 0.4
RECENCY_HALVES_AFTER = 7 * 86400

_MOST_WORDS = 32  # Of a query, that earn the bonuses for exact forms and nearness.
_RECENT = (2 * 86400, 21 * 86400)  # The best news of these ages is reranked, however many older pages match better.
_WELL_LINKED = 2.0

Weighted = list[tuple[Clause, float]]


class Weights(NamedTuple):
    recency: float
    links: float
    news: Clause  # The documents that recency applies to.
    boosts: Mapping[str, float]  # By source, where it is not 1.
    pasted: int | None = None  # The id of a document that was asked for by its URL.


class Reranker:
    """The ranking of one query, as search.rank.retrieval asks for it."""

    columns = ("published", "link_rank", "title_length")

    def __init__(self, matcher: Matcher, tree: Node, weights: Weights, now: float) -> None:
        self._view = view = matcher.view
        self._weights = weights
        # Counting from the end of the hour keeps scores, and so the order, the same from one page to the next.
        self._now = math.ceil(now / 3600) * 3600
        self._query = scored_words(tree, view)
        telling = [word for word in self._query if not view.is_stop_word_everywhere(word.text)] or self._query
        documents = {word: view.documents_with(counted_field(word.field), word.text) for word in telling}
        self._rarity = {word: view.rarity(found) for word, found in documents.items() if found}
        self.scoring = score_parts(matcher, tree)
        self.least_factor = min([1.0, *weights.boosts.values()])

    @property
    def favoured(self) -> list[Clause]:
        weights = self._weights
        kinds = [clauses.ids([] if weights.pasted is None else [weights.pasted])]
        kinds += [sources for sources, boost in self._boosted() if boost > self.least_factor]
        if self.least_factor < 1:
            kinds.append(clauses.without(clauses.ALL, filters.with_value("source", weights.boosts)))
        if weights.recency:
            kinds += [clauses.all_of(weights.news, Range("published", self._now - age)) for age in _RECENT]
        if weights.links > 1:
            kinds.append(Range("link_rank", _WELL_LINKED))
        return [kind for kind in kinds if kind != NONE]

    def rerank(self, scores: Floats, columns: Columns) -> dict[str, Floats]:
        telling = [word for word in self._query if word in self._rarity][:_MOST_WORDS]
        in_title = {
            word: self._view.with_stem("title", word.text) for word in self._query if word.field in (None, "title")
        }
        exact, near, boosted = list(self._exact_forms(telling)), list(self._nearness(telling)), self._boosted()
        asked = [*in_title.values(), *(clause for clause, _ in exact + near + boosted), self._weights.news]
        has = self._having(columns["id"].tolist(), asked)

        def total(weighted: Weighted) -> Floats:
            found = np.zeros(len(scores))
            for clause, weight in weighted:
                found += weight * has[clause]
            return found

        covered = total([(clause, self._rarity.get(word, 0)) for word, clause in in_title.items()])
        title_terms = total([(clause, _length(word)) for word, clause in in_title.items()])
        of_title = np.minimum(1, title_terms / np.maximum(1, columns["title_length"]))
        title = WHOLE_TITLE * of_title * covered**2 / (sum(self._rarity.values()) or 1)
        parts = {"text": scores, "title": title, "exact": total(exact), "proximity": total(near)}
        relevance, rank = sum(parts.values()), columns["link_rank"]
        recency = np.nan_to_num(RECENCY / (1 + np.abs(self._now - columns["published"]) / RECENCY_HALVES_AFTER))
        parts["links"] = relevance * self._weights.links * LINKS * rank / (rank + 1)
        parts["recency"] = relevance * self._weights.recency * recency * has[self._weights.news]
        if boosted:
            parts["boost"] = sum(parts.values()) * total([(sources, boost - 1) for sources, boost in boosted])
        if self._weights.pasted is not None:
            parts["url"] = np.max(sum(parts.values())) * (columns["id"] == self._weights.pasted)
        return parts

    def _having(self, ids: list[int], asked: list[Clause]) -> dict[Clause, Mask]:
        known: dict[Clause, Mask] = {NONE: np.zeros(len(ids), bool), clauses.ALL: np.ones(len(ids), bool)}
        distinct = [clause for clause in dict.fromkeys(asked) if clause not in known]
        return dict(zip(distinct, self._view.snapshot.having(ids, distinct), strict=True)) | known

    def _boosted(self) -> Weighted:
        sources = defaultdict(list)
        for name, boost in self._weights.boosts.items():
            sources[boost].append(name)
        return [(filters.with_value("source", names), boost) for boost, names in sources.items()]

    def _exact_forms(self, query: list[Word]) -> Iterator[tuple[Clause, float]]:
        for word in dict.fromkeys(query):
            places = [[token(each)] for each in words(word.text)]
            yield clauses.in_order(ordered_field(word.field), places), EXACT_FORM * self._rarity[word]

    def _nearness(self, query: list[Word]) -> Iterator[tuple[Clause, float]]:
        for first, second in dict.fromkeys(itertools.pairwise(word for word in query if not loose_parts(word))):
            left, right = token(words(first.text)[-1]), token(words(second.text)[0])
            rarity = min(self._rarity[first], self._rarity[second])
            for distance, weight in NEARNESS.items() if left != right else ():
                yield Near(ordered_field(first.field), left, right, distance), weight * rarity


def _length(word: Word) -> int:
    """How much of a field's length the word makes up: pg_dump is three terms."""
    return 1 if loose_parts(word) else len(pieces(word.text))
