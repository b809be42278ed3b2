"""Query in, one page of hits out: the engine's candidates are reranked and folded into stories.

The best matches by the engine's score are reranked. They are the same for every page, and all later matches keep the
engine's order, so that paging neither repeats nor skips a hit.
"""

import itertools
from collections.abc import Mapping, Sequence
from typing import NamedTuple, Protocol

import numpy as np

from search.index import clauses
from search.index.clauses import Clause, ScorePart, Terms
from search.index.engine import Candidates, Columns, Floats
from search.index.schema import COPY, FILTER
from search.rank.reader import IndexReader

RERANKED = 200
MAX_EXACT_STORIES = 10_000  # Above so many matches, the number of stories is estimated.

Parts = Mapping[str, Floats]  # The named parts of some documents' scores, which add up to them.


class Ranker(Protocol):
    @property
    def scoring(self) -> Sequence[ScorePart]:
        """What the engine scores by."""

    @property
    def favoured(self) -> Sequence[Clause]:
        """Kinds of match that reranking may lift from far down. The best of each kind are reranked too."""

    @property
    def columns(self) -> Sequence[str]:
        """Those that `rerank` reads, apart from id and story."""

    @property
    def least_factor(self) -> float:
        """No reranked score is below the engine's score times this. It is what the later matches get."""

    def rerank(self, scores: Floats, columns: Columns) -> Parts: ...


class Found(NamedTuple):
    id: int
    score: float
    parts: dict[str, float]
    copies: list[int]  # The ids of the other matches of its story.


class Retrieved(NamedTuple):
    hits: list[Found]
    total: int
    stories: int
    stories_estimated: bool


class _Ordered(NamedTuple):
    """The first matches, in the order in which they are shown."""

    total: int
    ids: list[int]
    stories: list[int]

    def leaders(self) -> dict[int, int]:
        """The first document of each story."""
        first: dict[int, int] = {}
        for story, document in zip(self.stories, self.ids, strict=True):
            first.setdefault(story, document)
        return first


def retrieve(view: IndexReader, match: Clause, ranking: Ranker, page: slice, sort: str) -> Retrieved:
    if match == clauses.NONE:
        return Retrieved([], 0, 0, False)
    order = _ByRelevance(view, match, ranking) if sort == "relevance" else _ByDate(view, match, ranking, sort)
    depth = RERANKED
    ordered = sample = order.first(depth)
    while len(leaders := ordered.leaders()) <= page.stop and depth < ordered.total:
        depth = max(2 * depth, page.stop + page.stop // 4)
        ordered = order.first(depth)
    shown = dict(itertools.islice(leaders.items(), min(page.start, len(leaders)), min(page.stop, len(leaders))))
    is_all = depth >= ordered.total
    copies = _copies(shown, ordered if is_all or not shown else _of_stories(view, match, ordered, list(shown)))
    parts = order.parts(list(shown.values())) if shown else {}
    hits = [
        Found(each, sum(parts[each].values()), parts[each], copies[each]) for each in shown.values() if each in parts
    ]
    if is_all:
        return Retrieved(hits, ordered.total, len(leaders), False)
    if ordered.total <= MAX_EXACT_STORIES:
        return Retrieved(hits, ordered.total, _count_stories(view, match, ordered.total), False)
    estimate = round(ordered.total * len(set(sample.stories)) / len(sample.stories))
    return Retrieved(hits, ordered.total, max(estimate, len(leaders)), True)


class _ByRelevance:
    def __init__(self, view: IndexReader, match: Clause, ranking: Ranker) -> None:
        self._view, self._match, self._ranking = view, match, ranking
        self._top = self._best(match, RERANKED)
        pools = [self._top]
        if self._top.total > RERANKED:
            pools += [self._best(clauses.all_of(match, kind), RERANKED) for kind in ranking.favoured]
        rising = np.unique(np.concatenate([pool.columns["id"] for pool in pools]), return_index=True)[1]
        self._head = {
            name: np.concatenate([pool.columns[name] for pool in pools])[rising] for name in self._top.columns
        }
        scores = np.concatenate([pool.keys for pool in pools])[rising]
        self._parts = ranking.rerank(scores, self._head) if len(scores) else {"text": scores}

    def first(self, depth: int) -> _Ordered:
        """At least so many."""
        if depth > RERANKED:
            self._top = self._view.top(self._match, self._ranking.scoring, depth, ["id", "story"])
        top, factor = self._top, self._ranking.least_factor
        later = ~np.isin(top.columns["id"], self._head["id"]) if depth > RERANKED else slice(0)
        scores = np.concatenate([np.sum(list(self._parts.values()), axis=0), top.keys[later] * factor])
        places = np.argsort(-scores, kind="stable")
        if len(top.keys) < top.total:  # A favoured match with a lower score waits until its place is reached.
            places = places[scores[places] >= top.keys[-1] * factor * (1 - 1e-12)]
        ids, stories = (
            np.concatenate([self._head[name], top.columns[name][later]])[places] for name in ("id", "story")
        )
        return _Ordered(top.total, ids.tolist(), stories.tolist())

    def parts(self, ids: list[int]) -> dict[int, dict[str, float]]:
        found = _by_id(ids, self._head, self._parts)
        later = _by_id(
            set(ids) - found.keys(), self._top.columns, {"text": self._top.keys * self._ranking.least_factor}
        )
        return found | {each: dict.fromkeys(self._parts, 0.0) | parts for each, parts in later.items()}

    def _best(self, match: Clause, limit: int) -> Candidates:
        return _scored(self._view, match, self._ranking, limit)


class _ByDate:
    def __init__(self, view: IndexReader, match: Clause, ranking: Ranker, sort: str) -> None:
        self._view, self._match, self._ranking, self._sort = view, match, ranking, sort

    def first(self, depth: int) -> _Ordered:
        top = self._view.snapshot.top(self._match, self._sort, depth, ["id", "story"])
        return _Ordered(top.total, top.columns["id"].tolist(), top.columns["story"].tolist())

    def parts(self, ids: list[int]) -> dict[int, dict[str, float]]:
        top = _scored(self._view, clauses.all_of(self._match, clauses.ids(ids)), self._ranking, len(ids))
        return _by_id(ids, top.columns, self._ranking.rerank(top.keys, top.columns)) if len(top.keys) else {}


def _scored(view: IndexReader, match: Clause, ranking: Ranker, limit: int) -> Candidates:
    return view.top(match, ranking.scoring, limit, ["id", "story", *ranking.columns])


def _by_id(wanted: Sequence[int] | set[int], columns: Columns, parts: Parts) -> dict[int, dict[str, float]]:
    place_of = {each: place for place, each in enumerate(columns["id"].tolist())} if wanted else {}
    places = {each: place_of[each] for each in wanted if each in place_of}
    return {each: {name: float(part[place]) for name, part in parts.items()} for each, place in places.items()}


def _of_stories(view: IndexReader, match: Clause, ordered: _Ordered, stories: list[int]) -> _Ordered:
    """With the matches of these stories that are further down."""
    rows = view.snapshot.scan(clauses.all_of(clauses.ids(stories, "story"), match), ["id", "story"])
    return _Ordered(ordered.total, ordered.ids + rows["id"].tolist(), ordered.stories + rows["story"].tolist())


def _copies(leaders: dict[int, int], ordered: _Ordered) -> dict[int, list[int]]:
    members: dict[int, dict[int, None]] = {story: {} for story in leaders}
    for story, document in zip(ordered.stories, ordered.ids, strict=True):
        if story in members and document != leaders[story]:
            members[story][document] = None
    return {leader: list(members[story]) for story, leader in leaders.items()}


def _count_stories(view: IndexReader, match: Clause, total: int) -> int:
    """A story's id is that of the document that began it, so only the later copies have to be read."""
    if not view.frequency(FILTER, COPY):
        return total
    is_copy = Terms(FILTER, (COPY,))
    copies = view.snapshot.scan(clauses.all_of(match, is_copy), ["story"])["story"].tolist()
    counted_already = view.count(clauses.without(clauses.all_of(clauses.ids(copies), match), is_copy))
    return total - len(copies) + len(set(copies)) - counted_already
