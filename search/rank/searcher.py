"""Searching one vertical."""

import itertools
import time
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from functools import cache

import numpy as np

from search import urls
from search.errors import QueryError
from search.index.entries import analysed_as
from search.query.parser import is_address, parse
from search.query.tree import Node
from search.rank import ordering, vocabulary
from search.rank.highlights import Highlighter, spans
from search.rank.matching import Matcher
from search.rank.reader import IndexReader, Mask
from search.rank.reopening import Views
from search.rank.scoring import Weights, score
from search.rank.similar import query_like
from search.rank.snippets import snippet
from search.results import Hit, Results
from search.store import catalog, shown
from search.store.database import Database
from search.store.documents import Documents, StoredDocument
from search.vertical import Vertical

MAX_WEIGHT = 100

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_READ_AT_ONCE = 50


class Searcher:
    """Safe to share between threads. Each call sees the newest commit."""

    def __init__(self, vertical: Vertical, db: Database) -> None:
        self.name = vertical.name
        self._vertical = vertical
        self._db = db
        self._views = Views(vertical, db)

    def search(
        self,
        query: str,
        *,
        match: str = "all",
        limit: int = 10,
        offset: int = 0,
        sort: str = "relevance",
        recency: float | None = None,
        links: float | None = None,
        explain: bool = False,
        counts: bool = False,
    ) -> Results:
        """`recency` and `links` are multiples of the usual weights, in place of the vertical's."""
        ordering.check_page(limit, offset, sort)
        tree, pasted = parse(query, time.time(), match), self._pasted(query)

        def answer(view: IndexReader) -> Results:
            matcher = Matcher(view, self._read)
            found = matcher.mask(tree)
            page = slice(offset, offset + limit)
            weights = self._weights(view, recency, links)._replace(pasted=pasted)
            results = self._page(matcher, tree, found, page, sort, weights, explain)
            return replace(
                results,
                query=query,
                suggestion=self._suggestion(query, match, tree, matcher, results.total),
                counts=ordering.counts(view, np.flatnonzero(found)) if counts else {},
            )

        results = self._views.use(answer)
        shown.record(self._vertical.data, [hit.id for hit in results.hits])
        return results

    def matches(self, query: str, *, match: str = "all") -> Iterator[StoredDocument]:
        """Every match, unfolded, in the order they were first stored. They are read as they are asked for."""
        return self._read(self.matching_ids(query, match=match))

    def matching_ids(self, query: str, *, match: str = "all") -> list[int]:
        """The document id of every match, rising."""
        tree = parse(query, time.time(), match)
        return list(self._views.use(lambda view: view.table["id"][Matcher(view, self._read).mask(tree)]).tolist())

    def sites(self) -> set[str]:
        return self._views.use(lambda view: set(view.table.labels["site"]))

    def matching_urls(self, query: str, match: str, sites: set[str]) -> dict[int, str]:
        """Those of the matches on some of `sites()`, by document id."""
        tree = parse(query, time.time(), match)

        def ids(view: IndexReader) -> list[int]:
            chosen = np.array([label in sites for label in view.table.labels["site"]], bool)
            return list(view.table["id"][Matcher(view, self._read).mask(tree) & chosen[view.table["site"]]].tolist())

        return catalog.urls_of(self._db, self._views.use(ids)) if sites else {}

    def counts(self, document_ids: list[int]) -> dict[str, dict[str, int]]:
        return self._views.use(
            lambda view: ordering.counts(view, np.flatnonzero(np.isin(view.table["id"], document_ids)))
        )

    def complete(self, prefix: str, limit: int = 8) -> list[str]:
        """Whole queries that begin as this one does and find something."""
        ordering.check_page(limit, 0, "relevance")

        def answer(view: IndexReader) -> list[str]:
            matcher = Matcher(view, self._read)
            return vocabulary.completions(prefix, view, limit, lambda query: _count(query, "all", matcher))

        return self._views.use(answer)

    def similar(self, document_id: int, limit: int = 10) -> Results:
        """Documents on the same subject as this one, apart from its own story."""
        ordering.check_page(limit, 0, "relevance")
        stored = Documents(self._db).get(document_id)
        if stored is None:
            return Results("", 0, ())

        def answer(view: IndexReader) -> Results:
            others = (view.table["story"] != stored.story) & (view.table["id"] != stored.id)
            matcher, tree = Matcher(view, self._read), query_like(stored.document, others, view)
            found = matcher.mask(tree) & others
            return self._page(matcher, tree, found, slice(0, limit), "relevance", self._weights(view, 0, 0), False)

        return self._views.use(answer)

    def highlights(self, query: str, text: str, language: str | None) -> list[tuple[int, int]]:
        """Where the query's matches start and end in any text."""
        languages = analysed_as(language, self._vertical.languages)
        return spans(Highlighter(parse(query, time.time()), languages).matches(text))

    def close(self) -> None:
        self._views.close()

    def _pasted(self, query: str) -> int | None:
        """The id of the document whose URL the query is."""
        if is_address(query):
            with suppress(urls.BadURLError):
                for url in urls.readings(query):
                    if stored := Documents(self._db).at_key(urls.key(url)):
                        return stored.id
        return None

    def _weights(self, view: IndexReader, recency: float | None, links: float | None) -> Weights:
        for name, weight in (("recency", recency), ("links", links)):
            if weight is not None and not 0 <= weight <= MAX_WEIGHT:
                raise QueryError(
                    f"{name} is {weight}, and must be from 0 (off) to {MAX_WEIGHT}. The usual weight is 1."
                )
        vertical = self._vertical
        news = (name for name in view.table.labels["source"] if vertical.sources.get(name, vertical).kind == "news")
        return Weights(
            vertical.ranking.recency if recency is None else recency,
            vertical.ranking.links if links is None else links,
            frozenset(news),
        )

    def _page(
        self, matcher: Matcher, tree: Node, found: Mask, page: slice, sort: str, weights: Weights, explain: bool
    ) -> Results:
        view, rows = matcher.view, np.flatnonzero(found)
        if not len(rows):
            return Results("", 0, ())
        parts = score(matcher, tree, rows, weights, time.time())
        scores = np.sum(list(parts.values()), axis=0)
        keys = ordering.sort_keys(view, rows, scores, sort)
        leaders = ordering.leaders(view, rows, keys)
        places = leaders[ordering.best(keys[leaders], page.stop)[page]]
        copies = ordering.copies(view, rows, keys, places)
        url_of = catalog.urls_of(self._db, list(itertools.chain(*copies.values())))
        place_of = dict(zip(view.table["id"][rows[places]].tolist(), places.tolist(), strict=True))
        highlighter = cache(lambda language: Highlighter(tree, analysed_as(language, self._vertical.languages)))
        hits = []
        for stored in self._read(place_of):
            place = place_of[stored.id]
            others = tuple(url_of[each] for each in copies[place] if each in url_of)
            explanation = {name: float(part[place]) for name, part in parts.items()} if explain else None
            hits.append(_hit(stored, highlighter(stored.document.language), float(scores[place]), others, explanation))
        return Results("", len(rows), tuple(hits), stories=len(leaders))

    def _suggestion(self, query: str, match: str, tree: Node, matcher: Matcher, total: int) -> str | None:
        better = vocabulary.corrected(query, tree, matcher)
        return better if better and _count(better, match, matcher) > total else None

    def _read(self, document_ids: Iterable[int]) -> Iterator[StoredDocument]:
        """In order, without any that have left the results since they were indexed."""
        remaining = iter(document_ids)
        while ids := list(itertools.islice(remaining, _READ_AT_ONCE)):
            found = Documents(self._db).many(ids)
            yield from (found[each] for each in ids if each in found and found[each].searchable)


def _count(query: str, match: str, matcher: Matcher) -> int:
    """For a query of our own making, whose faults are not the user's."""
    try:
        return int(matcher.mask(parse(query, time.time(), match)).sum())
    except QueryError:
        return 0


def _hit(
    stored: StoredDocument,
    highlighter: Highlighter,
    score: float,
    copies: tuple[str, ...],
    explanation: dict[str, float] | None,
) -> Hit:
    document = stored.document
    passage = snippet(document, highlighter)
    return Hit(
        url=document.url,
        title=document.title,
        snippet=passage.text,
        source=stored.source,
        language=document.language,
        published=None if document.published is None else _EPOCH + timedelta(seconds=document.published),
        score=score,
        copies=copies,
        highlights=passage.highlights,
        type=document.type,
        paywalled=document.paywalled,
        noarchive=document.noarchive,
        id=stored.id,
        story=stored.story,
        explanation=explanation,
        link=document.url,
        fields=document.fields,
    )
