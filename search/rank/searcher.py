"""Searching one vertical."""

import time
from collections.abc import Iterator, Sequence
from copy import deepcopy
from dataclasses import replace
from functools import partial

from search.errors import QueryError
from search.index import clauses
from search.index.clauses import Clause
from search.index.texts import analysed_as
from search.rank import corrections, facets, ordering, passages, snippets
from search.rank.completion import completions
from search.rank.corrections import Typo
from search.rank.highlights import Highlighter, spans
from search.rank.hybrid import Hybrid
from search.rank.interpreting import Intent, Interpreter, with_every_word
from search.rank.matching import Matcher
from search.rank.pages import MatchedPage, Pages
from search.rank.passages import Candidate
from search.rank.pooling import PooledReader
from search.rank.reader import IndexReader
from search.rank.reopening import Readers
from search.rank.rerank import Reranker, Weights
from search.rank.retrieval import Found, retrieve
from search.rank.similar import query_like
from search.results import Hit, Results
from search.store import shown
from search.store.database import Database
from search.store.documents import StoredDocument
from search.vertical import Vertical

MAX_WEIGHT = 100


class Searcher:
    """Safe to share between threads. Each call sees the newest commit."""

    def __init__(self, vertical: Vertical, db: Database | None) -> None:
        self.name = vertical.name
        self.fields = vertical.fields
        self.cluster = vertical.opensearch.url if vertical.engine == "opensearch" else None
        self._vertical = vertical
        self._interpreter = Interpreter(vertical)
        self._hybrid = Hybrid(vertical, db)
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
        prefix: bool = False,
        correct: bool = True,
        pool: Sequence[IndexReader] = (),
    ) -> Results:
        """`recency` and `links` are multiples of the usual weights, in place of the vertical's.

        `pool` has the readers of all the verticals whose scores are to be comparable, this one's included.
        """
        ordering.check_page(limit, offset, sort)

        def answer(view: IndexReader) -> Results:
            view = PooledReader(view, pool, self._vertical) if pool else view
            matcher, weights = Matcher(view, time.time()), self._weights(view, recency, links)
            intent = self._intent(query, match, matcher, prefix=prefix, correct=correct)
            whole = with_every_word(intent.tree, view) if match == "best" else intent.tree
            is_partial = whole != intent.tree and not matcher.count(whole)
            if sort != "relevance":  # By date, a page with one word of five would be as good as any.
                intent = (
                    replace(intent, pinned=()) if is_partial else replace(intent, tree=whole, pinned=(), nearby=None)
                )
            found = matcher.matches(intent.sought)
            results = self._page(matcher, intent, found, slice(offset, offset + limit), sort, weights, explain)
            return replace(
                results,
                query=query,
                suggestion=self._suggestion(intent.corrected or query, match, intent, matcher, results.total),
                counts=facets.counts(view, found, self._vertical.fields) if counts else {},
                corrected=intent.corrected,
                excluded=intent.excluded,
                unknown_fields=intent.unknown_fields,
                is_partial=is_partial and results.total > len(intent.pinned),
            )

        results = self.readers.use(answer)
        shown.record(self._vertical.data, [hit.id for hit in results.hits])
        return results

    def passages(self, query: str, limit: int) -> list[Candidate]:
        """Best first, from one document of each story."""

        def answer(view: IndexReader) -> list[Candidate]:
            matcher = Matcher(view, time.time())
            intent = self._intent(query, "best", matcher)
            found, pages = matcher.matches(intent.sought), Pages(matcher, intent, self._vertical)
            ranking = Reranker(matcher, intent, pages, self._weights(view, None, None), time.time())
            hits = retrieve(view, found, ranking, slice(0, passages.DOCUMENTS), "relevance").hits
            return passages.candidates(hits, pages, intent.nearby, limit)

        return self.readers.use(answer) if limit else []

    def matches(self, query: str, *, match: str = "all") -> Iterator[StoredDocument]:
        """Every match, unfolded, in the order they were first stored. They are read as they are asked for."""
        return self.readers.use(lambda view: view.read(view.ids(self.clause(view, query, match))))

    def matching_ids(self, query: str, *, match: str = "all") -> list[int]:
        """The document id of every match, rising."""
        return self.readers.use(lambda view: view.ids(self.clause(view, query, match)))

    def clause(self, view: IndexReader, query: str, match: str, *, correct: bool = True) -> Clause:
        """What a query finds, for asking the index something else about it."""
        matcher = Matcher(view, time.time())
        if match != "best":
            return matcher.matches(self._interpreter.tree(query, match))
        return matcher.matches(self._interpreter.interpret(query, match, matcher, correct=correct).tree)

    def typos(self, query: str, *, prefix: bool = False) -> dict[str, Typo]:
        """The words of a query that few of this vertical's pages have, or none."""
        return self.readers.use(lambda view: self._interpreter.typos(query, Matcher(view, time.time()), prefix=prefix))

    def is_no_typo(self, query: str, corrected: str, *, prefix: bool = False) -> bool:
        """Whether the query's meaning fits this vertical's pages better than that of its correction."""

        def answer(view: IndexReader) -> bool:
            matcher = Matcher(view, time.time())
            read = partial(self._interpreter.interpret, match="best", matcher=matcher, prefix=prefix, correct=False)
            return self._hybrid.is_no_typo(read(query), read(corrected), matcher)

        return self._vertical.semantic is not None and self.readers.use(answer)

    def complete(self, prefix: str, limit: int = 8) -> list[str]:
        """Whole queries that begin as this one does and find something."""
        ordering.check_page(limit, 0, "relevance")

        def answer(view: IndexReader) -> list[str]:
            matcher = Matcher(view, time.time())
            return completions(prefix, view, limit, lambda query: self._count(query, "all", matcher))

        return self.readers.use(answer)

    def similar(self, document_id: int, limit: int = 10) -> Results:
        """Documents on the same subject as this one, apart from its own story."""
        ordering.check_page(limit, 0, "relevance")

        def answer(view: IndexReader) -> Results:
            if (stored := view.documents.many([document_id]).get(document_id)) is None:
                return Results("", 0, ())
            own = clauses.any_of(clauses.ids([stored.story], "story"), clauses.ids([stored.id]))
            matcher, tree = Matcher(view, time.time()), query_like(stored.document, view.count(own), view)
            intent = Intent(tree, nearby=self._hybrid.like(stored.id))
            found = clauses.without(matcher.matches(intent.sought), own)
            return self._page(matcher, intent, found, slice(0, limit), "relevance", self._weights(view, 0, 0), False)

        return self.readers.use(answer)

    def highlights(self, query: str, text: str, language: str | None) -> list[tuple[int, int]]:
        """Where the query's matches start and end in any text."""
        languages = analysed_as(language, self._vertical.languages)
        return spans(Highlighter(self._interpreter.tree(query), languages).matches(text))

    def close(self) -> None:
        self.readers.close()

    def _intent(
        self, query: str, match: str, matcher: Matcher, *, prefix: bool = False, correct: bool = True
    ) -> Intent:
        interpret = partial(self._interpreter.interpret, query, match, matcher, prefix=prefix)
        intent = interpret(correct=correct)
        if match != "best":
            return intent
        return self._hybrid.widened(intent, matcher, partial(interpret, correct=False))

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
        self, matcher: Matcher, intent: Intent, found: Clause, page: slice, sort: str, weights: Weights, explain: bool
    ) -> Results:
        view, pages = matcher.view, Pages(matcher, intent, self._vertical)
        retrieved = retrieve(view, found, Reranker(matcher, intent, pages, weights, time.time()), page, sort)
        by_id = {hit.id: hit for hit in retrieved.hits}
        copies = [each for hit in retrieved.hits for each in hit.copies]
        url_of = view.documents.urls_of(copies) if copies else {}
        hits = tuple(_hit(each, by_id[each.stored.id], url_of, intent, explain) for each in pages.read(by_id))
        return Results(
            "", retrieved.total, hits, stories=retrieved.stories, stories_estimated=retrieved.stories_estimated
        )

    def _suggestion(self, query: str, match: str, intent: Intent, matcher: Matcher, total: int) -> str | None:
        """It must find more. Where some of the words are enough, it is pages with all of them that count."""
        better = corrections.rewritten(query, intent.typos, self.fields) if intent.typos else query
        if better == query:
            return None
        if match == "best":
            match, total = "all", self._count(query, "all", matcher)
        return better if self._count(better, match, matcher) > total else None

    def _count(self, query: str, match: str, matcher: Matcher) -> int:
        """For a query of our own making, whose faults are not the user's."""
        try:
            return matcher.count(self._interpreter.tree(query, match))
        except QueryError:
            return 0


def _hit(page: MatchedPage, found: Found, url_of: dict[int, str], intent: Intent, explain: bool) -> Hit:
    stored, document = page.stored, page.stored.document
    sections = intent.nearby.to_show(stored, page.sections) if intent.nearby else page.sections
    best, *more = snippets.shown(page.prepared, page.finder, sections)
    return Hit(
        url=document.url,
        title=document.title,
        snippet=best.snippet,
        source=stored.source,
        language=document.language,
        published=document.published_at,
        score=found.score,
        copies=tuple(url_of[each] for each in found.copies if each in url_of),
        highlights=best.highlights,
        type=document.type,
        paywalled=document.paywalled,
        noarchive=document.noarchive,
        id=stored.id,
        story=stored.story,
        explanation=found.parts if explain else None,
        link=document.shown_on or best.link,
        section=best.section,
        fields=deepcopy(document.fields) if document.fields else {},
        more_sections=tuple(more),
        pinned=stored.id in intent.pinned,
    )
