"""Searching several verticals as one."""

import heapq
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

from search import urls
from search.errors import QueryError
from search.index import clauses
from search.index.clauses import Clause
from search.rank import corrections, facets, filters
from search.rank.ordering import MAX_LIMIT, check_page
from search.rank.reader import IndexReader
from search.rank.searcher import Searcher
from search.results import Hit, Results

MAX_OFFSET = 10_000  # Every hit before the page must be read from each vertical.


class MetaSearch:
    """Verticals on one cluster are parts of one collection, and their hits are merged by score.

    Others have little in common, so theirs are merged by rank: all firsts, then all seconds.
    """

    def __init__(self, searchers: Sequence[Searcher]) -> None:
        self._searchers = searchers
        self._is_one = searchers[0].cluster is not None and len({each.cluster for each in searchers}) == 1

    def search(
        self,
        query: str,
        *,
        match: str = "all",
        limit: int = 10,
        offset: int = 0,
        sort: str = "relevance",
        **options: Any,
    ) -> Results:
        """As `Searcher.search`. Each URL is shown once and counts once."""
        check_page(limit, offset, sort)
        if offset > MAX_OFFSET:
            raise QueryError(f"offset is {offset}, and the limit over several verticals is {MAX_OFFSET:,}.")
        typed, correct = query, options.get("correct", True)
        query = self._corrected(query, options.get("prefix", False)) if match == "best" and correct else query
        options |= {"match": match, "sort": sort, "correct": False}
        if self._is_one:
            options["pool"] = [each.readers.use(lambda view: view) for each in self._searchers]
        order = "score" if self._is_one and sort == "relevance" else sort
        step = min(offset + limit, MAX_LIMIT)
        firsts = [each.search(query, limit=step, **options) for each in self._searchers]
        ranked = [_ranked(each, first, step, options) for each, first in zip(self._searchers, firsts, strict=True)]
        merged = (hit for _, hit in heapq.merge(*ranked, key=lambda pair: _order(pair[0], pair[1], order)))
        hits = _each_url_once(merged, offset + limit)
        repeats = self._repeats(query, match)
        repeated = sum(map(len, repeats.values()))
        total = sum(first.total for first in firsts) - repeated
        stories = max(len(hits), sum(first.stories for first in firsts) - repeated)
        counts = _counts(firsts, repeats) if options.get("counts") else {}
        return Results(
            typed,
            total,
            tuple(hits[offset:]),
            self._suggestion(query, firsts, match),
            stories,
            counts,
            corrected=None if query == typed else query,
            excluded=tuple(text for text in firsts[0].excluded if all(text in each.excluded for each in firsts)),
            unknown_fields=tuple(dict.fromkeys(name for first in firsts for name in first.unknown_fields)),
            is_partial=total > 0 and all(first.is_partial or not first.total for first in firsts),
            stories_estimated=any(first.stories_estimated for first in firsts),
        )

    def _corrected(self, query: str, prefix: bool) -> str:
        """A word is a typo only if no vertical knows it."""
        found = [each.typos(query, prefix=prefix) for each in self._searchers]
        unknown = (word for word in found[0] if all(word in typos and typos[word].is_unknown for typos in found))
        sure = {word: typos[word] for word in unknown for typos in reversed(found) if typos[word].is_sure}
        corrected = corrections.rewritten(query, sure, self._searchers[0].fields)
        is_meant = sure and any(each.is_no_typo(query, corrected, prefix=prefix) for each in self._searchers)
        return query if is_meant else corrected

    def _repeats(self, query: str, match: str) -> dict[Searcher, list[int]]:
        """The ids of the matches that an earlier vertical has too. Only the URLs of shared sites are read."""
        sites = Counter(site for each in self._searchers for site in each.readers.use(_sites))
        shared = filters.with_value("site", (site for site, verticals in sites.items() if verticals > 1))
        seen: set[str] = set()
        repeats = {}
        for searcher in self._searchers:
            keys = {each: urls.key(url) for each, url in _urls(searcher, query, match, shared).items()}
            repeats[searcher] = [each for each, key in keys.items() if key in seen]
            seen.update(keys.values())
        return repeats

    def _suggestion(self, typed: str, found: list[Results], match: str) -> str | None:
        """One vertical may not know a word that is right in another: a suggestion must find more in all together."""
        match = "all" if match == "best" else match
        offered = dict.fromkeys(results.suggestion for results in found if results.suggestion)
        if not offered:
            return None
        chosen = max([typed, *offered], key=lambda query: sum(_total(each, query, match) for each in self._searchers))
        return None if chosen == typed else chosen


def _sites(view: IndexReader) -> set[str]:
    return set(view.tokens("site", ""))


def _total(searcher: Searcher, query: str, match: str) -> int:
    return searcher.readers.use(lambda view: view.count(searcher.clause(view, query, match)))


def _urls(searcher: Searcher, query: str, match: str, among: Clause) -> dict[int, str]:
    """Of the matches, by document id."""

    def read(view: IndexReader) -> dict[int, str]:
        return view.documents.urls_of(
            view.ids(clauses.all_of(among, searcher.clause(view, query, match, correct=False)))
        )

    return {} if among == clauses.NONE else searcher.readers.use(read)


def _counts_of(searcher: Searcher, ids: list[int]) -> facets.Counts:
    return searcher.readers.use(lambda view: facets.counts(view, clauses.ids(ids), view.declared)) if ids else {}


def _ranked(searcher: Searcher, results: Results, step: int, options: dict[str, Any]) -> Iterator[tuple[int, Hit]]:
    """A vertical's hits with their ranks. Further pages are read only if they are needed."""
    offset = 0
    while True:
        yield from enumerate((replace(hit, vertical=searcher.name) for hit in results.hits), offset)
        offset += step
        if not step or offset >= results.stories:
            return
        results = searcher.search(results.query, limit=step, offset=offset, **options)


def _order(rank: int, hit: Hit, sort: str) -> float:
    if sort == "relevance":
        return rank
    if sort == "score":
        return float("-inf") if hit.pinned else -hit.score
    if hit.published is None:
        return float("inf")
    return hit.published.timestamp() * (-1 if sort == "newest" else 1)


def _each_url_once(hits: Iterator[Hit], count: int) -> list[Hit]:
    seen: set[str] = set()
    kept: list[Hit] = []
    while len(kept) < count and (hit := next(hits, None)):
        if urls.key(hit.url) not in seen:
            kept.append(replace(hit, copies=tuple(url for url in hit.copies if urls.key(url) not in seen)))
            seen.update(map(urls.key, (hit.url, *hit.copies)))
    return kept


def _counts(found: list[Results], repeats: dict[Searcher, list[int]]) -> dict[str, dict[str, int]]:
    counts: dict[str, Counter[str]] = {}
    for results in found:
        for name, values in results.counts.items():
            counts.setdefault(name, Counter()).update(values)
    counts.pop("day", None)  # Not every vertical counts days.
    for searcher, ids in repeats.items():
        repeated = _counts_of(searcher, ids)
        counts = {name: each - Counter(repeated.get(name, {})) for name, each in counts.items()}
    return {
        name: dict(sorted(each.items()) if name == "month" else each.most_common()) for name, each in counts.items()
    }
