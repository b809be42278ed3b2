"""Searching one vertical."""

import time
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from functools import cache

from search import urls
from search.errors import QueryError
from search.index import clauses
from search.index.clauses import Clause
from search.index.texts import analysed_as
from search.query.parser import is_address, parse
from search.query.tree import Node
from search.rank import facets, ordering, vocabulary
from search.rank.highlights import Highlighter, spans
from search.rank.matching import Matcher
from search.rank.reader import IndexReader
from search.rank.reopening import Readers
from search.rank.rerank import Reranker, Weights
from search.rank.retrieval import retrieve
from search.rank.similar import query_like
from search.rank.snippets import snippet
from search.results import Hit, Results
from search.store import shown
from search.store.database import Database
from search.store.documents import StoredDocument
from search.vertical import Vertical

MAX_WEIGHT = 100

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)


class Searcher:
    """Safe to share between threads. Each call sees the newest commit."""

    def __init__(self, vertical: Vertical, db: Database) -> None:
        self.name = vertical.name
        self._vertical = vertical
        self.readers = Readers(vertical, db)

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
        tree = self._parse(query, match)

        def answer(view: IndexReader) -> Results:
            matcher = Matcher(view, time.time())
            found = matcher.matches(tree)
            weights = self._weights(view, recency, links)._replace(pasted=_pasted(view, query))
            results = self._page(matcher, tree, found, slice(offset, offset + limit), sort, weights, explain)
            return replace(
                results,
                query=query,
                suggestion=self._suggestion(query, match, tree, matcher, results.total),
                counts=facets.counts(view, found, self._vertical.fields) if counts else {},
            )

        results = self.readers.use(answer)
        shown.record(self._vertical.data, [hit.id for hit in results.hits])
        return results

    def matches(self, query: str, *, match: str = "all") -> Iterator[StoredDocument]:
        """Every match, unfolded, in the order they were first stored. They are read as they are asked for."""
        return self.readers.use(lambda view: view.read(view.ids(self.clause(view, query, match))))

    def matching_ids(self, query: str, *, match: str = "all") -> list[int]:
        """The document id of every match, rising."""
        return self.readers.use(lambda view: view.ids(self.clause(view, query, match)))

    def stories_by_day(self, query: str, *, match: str = "all") -> dict[str, int]:
        """How many matching stories began on each day that has any, such as "2026-03-01", in order."""
        return self.readers.use(lambda view: facets.stories_by_day(view, self.clause(view, query, match)))

    def clause(self, view: IndexReader, query: str, match: str) -> Clause:
        """What a query finds, for asking the index something else about it."""
        return Matcher(view, time.time()).matches(self._parse(query, match))

    def complete(self, prefix: str, limit: int = 8) -> list[str]:
        """Whole queries that begin as this one does and find something."""
        ordering.check_page(limit, 0, "relevance")

        def answer(view: IndexReader) -> list[str]:
            matcher = Matcher(view, time.time())
            return vocabulary.completions(prefix, view, limit, lambda query: self._count(query, "all", matcher))

        return self.readers.use(answer)

    def similar(self, document_id: int, limit: int = 10) -> Results:
        """Documents on the same subject as this one, apart from its own story."""
        ordering.check_page(limit, 0, "relevance")

        def answer(view: IndexReader) -> Results:
            if (stored := view.documents.many([document_id]).get(document_id)) is None:
                return Results("", 0, ())
            own = clauses.any_of(clauses.ids([stored.story], "story"), clauses.ids([stored.id]))
            matcher, tree = Matcher(view, time.time()), query_like(stored.document, view.count(own), view)
            found = clauses.without(matcher.matches(tree), own)
            return self._page(matcher, tree, found, slice(0, limit), "relevance", self._weights(view, 0, 0), False)

        return self.readers.use(answer)

    def highlights(self, query: str, text: str, language: str | None) -> list[tuple[int, int]]:
        """Where the query's matches start and end in any text."""
        languages = analysed_as(language, self._vertical.languages)
        return spans(Highlighter(self._parse(query, "all"), languages).matches(text))

    def close(self) -> None:
        self.readers.close()

    def _parse(self, query: str, match: str) -> Node:
        return parse(query, time.time(), match)

    def _weights(self, view: IndexReader, recency: float | None, links: float | None) -> Weights:
        for name, weight in (("recency", recency), ("links", links)):
            if weight is not None and not 0 <= weight <= MAX_WEIGHT:
                raise QueryError(
                    f"{name} is {weight}, and must be from 0 (off) to {MAX_WEIGHT}. The usual weight is 1."
                )
        vertical = self._vertical
        return Weights(
            vertical.ranking.recency if recency is None else recency,
            vertical.ranking.links if links is None else links,
            view.news,
            {name: source.boost for name, source in vertical.sources.items() if source.boost != 1},
        )

    def _page(
        self, matcher: Matcher, tree: Node, found: Clause, page: slice, sort: str, weights: Weights, explain: bool
    ) -> Results:
        view = matcher.view
        retrieved = retrieve(view, found, Reranker(matcher, tree, weights, time.time()), page, sort)
        by_id = {hit.id: hit for hit in retrieved.hits}
        copies = [each for hit in retrieved.hits for each in hit.copies]
        url_of = view.documents.urls_of(copies) if copies else {}
        highlighter = cache(lambda language: Highlighter(tree, analysed_as(language, self._vertical.languages)))
        hits = []
        for stored in view.read(by_id):
            hit = by_id[stored.id]
            others = tuple(url_of[each] for each in hit.copies if each in url_of)
            explanation = hit.parts if explain else None
            hits.append(_hit(stored, highlighter(stored.document.language), hit.score, others, explanation))
        return Results(
            "", retrieved.total, tuple(hits), stories=retrieved.stories, stories_estimated=retrieved.stories_estimated
        )

    def _suggestion(self, query: str, match: str, tree: Node, matcher: Matcher, total: int) -> str | None:
        better = vocabulary.corrected(query, tree, matcher)
        return better if better and self._count(better, match, matcher) > total else None

    def _count(self, query: str, match: str, matcher: Matcher) -> int:
        """For a query of our own making, whose faults are not the user's."""
        try:
            return matcher.count(self._parse(query, match))
        except QueryError:
            return 0


def _pasted(view: IndexReader, query: str) -> int | None:
    """The id of the document whose URL the query is."""
    if is_address(query):
        with suppress(urls.BadURLError):
            for url in urls.readings(query):
                if stored := view.documents.at_key(urls.key(url)):
                    return stored.id
    return None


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
