"""The bonuses that the best matches get on every engine: for wording and sections, then links, recency and source."""

import functools
import itertools
import math
from collections import defaultdict
from collections.abc import Iterator, Mapping
from typing import NamedTuple

import numpy as np

from search.analysis.pieces import pieces
from search.analysis.spelling import token
from search.analysis.words import words
from search.index import clauses
from search.index.clauses import NONE, Clause, Near, Range
from search.index.engine import Columns, Floats, Integers, Mask
from search.index.schema import FILTER, SECTIONED, counted_field, ordered_field
from search.query.tree import Word, loose_parts
from search.rank import filters, pasted
from search.rank.interpreting import Intent
from search.rank.matching import Matcher, in_capitals
from search.rank.pages import Pages
from search.rank.scoring import Wordings, documents_with, score_parts, scored_words

WHOLE_TITLE = 0.5
EXACT_FORM = 0.1
NEARNESS = {1: 0.2, 6: 0.2}  # By the greatest distance between two words.
CAPITALS = 0.5
HEADINGS = 0.5
SECTION = 1.5
LINKS = 0.15
RECENCY = 0.4
RECENCY_HALVES_AFTER = 7 * 86400

_MOST_WORDS = 32  # Of a query, that earn the bonuses for exact forms and nearness.
_READ = 10  # So many of the best are read for their sections,
_READ_FOR_PASTED = 30  # and so many of those that may have a pasted text.
_RECENT = (2 * 86400, 21 * 86400)  # The best news of these ages is reranked, however many older pages match better.
_WELL_LINKED = 2.0
_WITH_SECTIONS = clauses.terms(FILTER, [SECTIONED])

Weighted = list[tuple[Clause, float]]


class Weights(NamedTuple):
    recency: float
    links: float
    news: Clause  # The documents that recency applies to.
    boosts: Mapping[str, float]  # By source, where it is not 1.


class Reranker:
    """The ranking of one query, as search.rank.retrieval asks for it."""

    columns = ("published", "link_rank", "title_length")

    def __init__(self, matcher: Matcher, intent: Intent, pages: Pages, weights: Weights, now: float) -> None:
        self._view = view = matcher.view
        self._intent, self._pages, self._weights = intent, pages, weights
        # Counting from the end of the hour keeps scores, and so the order, the same from one page to the next.
        self._now = math.ceil(now / 3600) * 3600
        self._query = scored_words(intent.tree, view)
        telling = [
            each for each in self._query if each[1:] or not view.is_stop_word_everywhere(each[0].text)
        ] or self._query
        self._rarity = {each: view.rarity(found) for each in telling if (found := documents_with(each, view))}
        self._pasted = {text: pasted.like(text, matcher) for text in intent.pasted}
        self._whole = sum(self._rarity.get(each) or view.rarity(1) for each in dict.fromkeys(telling))
        self.scoring = score_parts(matcher, intent.tree, intent.names)
        self.least_factor = min([1.0, *weights.boosts.values()])

    @property
    def favoured(self) -> list[Clause]:
        weights = self._weights
        kinds = [clauses.ids([*self._intent.pinned, *self._intent.addressed]), *self._pasted.values()]
        if nearby := self._intent.nearby:
            kinds += [clauses.ids(nearby.nearness.cosines), nearby.verbatim]
        kinds += [sources for sources, boost in self._boosted() if boost > self.least_factor]
        if self.least_factor < 1:
            kinds.append(clauses.without(clauses.ALL, filters.with_value("source", weights.boosts)))
        if weights.recency:
            kinds += [clauses.all_of(weights.news, Range("published", self._now - age)) for age in _RECENT]
        if weights.links > 1:
            kinds.append(Range("link_rank", _WELL_LINKED))
        return [kind for kind in kinds if kind != NONE]

    def rerank(self, scores: Floats, columns: Columns) -> dict[str, Floats]:
        ids, intent, nearby = columns["id"], self._intent, self._intent.nearby
        signs = self._signs()
        asked = [clause for weighted in signs.values() for clause, _ in weighted]
        asked += [*self._pasted.values(), _WITH_SECTIONS, nearby.verbatim if nearby else NONE]
        has = self._having(ids.tolist(), asked)
        shown = {name: np.zeros(len(ids)) for name in signs}
        for name, weighted in signs.items():
            for clause, weight in weighted:
                shown[name] += weight * has[clause]
        parts = {"text": scores} | self._for_wording(scores, shown, columns)
        shares = self._shares(shown, columns)
        # A long page has a low BM25 score, so its headings speak for it when the pages to be read are chosen.
        promise = _sum(parts) + HEADINGS * shown["headings"] ** 2 / (sum(self._rarity.values()) or 1)
        best = _best(promise * (1 + _sum(shares)) * (1 + shown["boost"]), _READ)
        if self._query and has[_WITH_SECTIONS][best].any():
            fits, defines = self._by_sections(ids, best)
            parts["section"] = SECTION * sum(self._rarity.values()) * fits
            if defines.any():
                parts["definition"] = np.max(_sum(parts)) * defines
        relevance = _sum(parts)
        parts |= {name: relevance * share for name, share in shares.items()}
        if nearby:
            parts["meaning"] = nearby.bonus(ids, _sum(parts), has[nearby.verbatim], self._whole)
        if signs["boost"]:
            parts["boost"] = _sum(parts) * shown["boost"]
        # Each of these puts its pages above all others.
        if self._pasted:
            parts["pasted"] = _above(parts) * self._as_typed(ids, _sum(parts), has)
        if intent.addressed:
            parts["url"] = _above(parts) * np.isin(ids, intent.addressed).astype(float)
        if intent.pinned:
            places = {each: place for place, each in enumerate(reversed(intent.pinned), 1)}
            parts["pin"] = _above(parts) * np.array([places.get(each, 0) for each in ids.tolist()], float)
        return parts

    def _signs(self) -> dict[str, Weighted]:
        """What the index is asked about the candidates, all at once. A document gets the weights of its clauses."""
        telling = [each for each in self._query if each in self._rarity][:_MOST_WORDS]
        rarity = {each: self._rarity[each] for each in telling}
        in_title = {each: self._in("title", each) for each in self._query if each[0].field in (None, "title")}
        return {
            "title": [(clause, self._rarity.get(each, 0)) for each, clause in in_title.items()],
            "title_terms": [(clause, _length(each[0])) for each, clause in in_title.items()],
            "exact": list(self._exact_forms(telling)),
            "proximity": list(self._nearness(telling)),
            "capitals": list(self._capitals()),
            "headings": [(self._in("headings", each), weight) for each, weight in rarity.items() if not each[0].field],
            "news": [(self._weights.news, 1)],
            "boost": [(sources, boost - 1) for sources, boost in self._boosted()],
        }

    def _for_wording(self, scores: Floats, shown: dict[str, Floats], columns: Columns) -> dict[str, Floats]:
        whole = sum(self._rarity.values()) or 1
        of_title = np.minimum(1, shown["title_terms"] / np.maximum(1, columns["title_length"]))
        title = WHOLE_TITLE * of_title * shown["title"] ** 2 / whole
        parts = {"title": title, "exact": shown["exact"], "proximity": shown["proximity"]}
        if shown["capitals"].any():
            parts["capitals"] = (scores + _sum(parts)) * shown["capitals"]
        return parts

    def _shares(self, shown: dict[str, Floats], columns: Columns) -> dict[str, Floats]:
        """What links and recency add, as shares of a document's relevance."""
        rank, age = columns["link_rank"], np.abs(self._now - columns["published"])
        recency = np.fmax(0, RECENCY / (1 + age / RECENCY_HALVES_AFTER))  # With no date, it is NaN.
        return {
            "links": self._weights.links * LINKS * rank / (rank + 1),
            "recency": self._weights.recency * recency * shown["news"],
        }

    def _by_sections(self, ids: Integers, best: Integers) -> tuple[Floats, Floats]:
        """How well each document's best section fits the query, and how surely it defines what is asked for."""
        read = self._pages.read(ids[best].tolist())
        found = {page.stored.id: (page.sections[0].score, page.sections[0].defines) for page in read if page.sections}
        fits, defines = np.array([found.get(each, (0.0, 0.0)) for each in ids.tolist()]).T
        return fits, defines

    def _as_typed(self, ids: Integers, scores: Floats, has: dict[Clause, Mask]) -> Floats:
        """2 if a page has the pasted text, 1 if it may have it and was not read, and less for a part of the text."""
        found = np.zeros(len(ids))
        for text, clause in self._pasted.items():
            places = np.flatnonzero(has[clause])
            read = self._pages.read(ids[places[_best(scores[places], _READ_FOR_PASTED)]].tolist())
            sure = {page.stored.id: 2 * pasted.has(page.stored.document, text) for page in read}
            share = len(text.split()) / max(len(each.split()) for each in self._pasted)
            found[places] += [share**2 * sure.get(each, 1) for each in ids[places].tolist()]
        return found

    def _in(self, field: str, wordings: Wordings) -> Clause:
        return clauses.any_of(*(self._view.with_stem(field, word.text) for word in wordings))

    def _having(self, ids: list[int], asked: list[Clause]) -> dict[Clause, Mask]:
        known: dict[Clause, Mask] = {NONE: np.zeros(len(ids), bool), clauses.ALL: np.ones(len(ids), bool)}
        distinct = [clause for clause in dict.fromkeys(asked) if clause not in known]
        return dict(zip(distinct, self._view.snapshot.having(ids, distinct), strict=True)) | known

    def _boosted(self) -> Weighted:
        sources = defaultdict(list)
        for name, boost in self._weights.boosts.items():
            sources[boost].append(name)
        return [(filters.with_value("source", names), boost) for boost, names in sources.items()]

    def _exact_forms(self, query: list[Wordings]) -> Iterator[tuple[Clause, float]]:
        for each in dict.fromkeys(query):
            places = [[token(word)] for word in words(each[0].text)]
            yield (
                self._unless_stop_word(clauses.in_order(ordered_field(each[0].field), places), each),
                EXACT_FORM * self._rarity[each],
            )

    def _nearness(self, query: list[Wordings]) -> Iterator[tuple[Clause, float]]:
        for first, second in dict.fromkeys(itertools.pairwise(each for each in query if not loose_parts(each[0]))):
            left, right = token(words(self._likeliest(first))[-1]), token(words(self._likeliest(second))[0])
            rarity = min(self._rarity[first], self._rarity[second])
            for distance, weight in NEARNESS.items() if left != right else ():
                near = Near(ordered_field(first[0].field), left, right, distance)
                yield self._unless_stop_word(near, first, second), weight * rarity

    def _unless_stop_word(self, clause: Clause, *query: Wordings) -> Clause:
        """In a vertical of several languages, "war" earns a bonus on English pages and none on German ones."""
        languages = self._view.in_languages(label for each in query for label in self._view.stop_word_in(each[0].text))
        return clause if languages == clauses.ALL else clauses.without(clause, languages)

    def _capitals(self) -> Iterator[tuple[Clause, float]]:
        """The more words a query has, the less the case of one says. That of a stop word says twice as much."""
        typed = [each[0] for each in self._query if in_capitals(each[0]) or each in self._rarity]
        for word in filter(in_capitals, typed):
            weight = CAPITALS * (2 if self._view.stop_word_in(word.text) else 1) / max(1, len(typed) - 1)
            yield clauses.terms(counted_field(word.field), in_capitals(word)), weight

    def _likeliest(self, wordings: Wordings) -> str:
        """As typed, unless no page has that."""
        return next(word.text for word in wordings if documents_with((word,), self._view))


def _sum(parts: dict[str, Floats]) -> Floats:
    return functools.reduce(np.add, parts.values())


def _above(parts: dict[str, Floats]) -> float:
    return float(np.max(_sum(parts))) + 1


def _best(scores: Floats, count: int) -> Integers:
    """The places of the highest."""
    return np.argsort(-scores, kind="stable")[:count]


def _length(word: Word) -> int:
    """How much of a field's length the word makes up: pg_dump is three terms."""
    return 1 if loose_parts(word) else len(pieces(word.text))
