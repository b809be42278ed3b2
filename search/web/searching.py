"""Searching on a reader's behalf: timing it, logging it, and finding out what to say about the results."""

from dataclasses import dataclass, replace
from itertools import chain, islice, zip_longest
from typing import Any

from search.errors import QueryError
from search.rank.searcher import Searcher
from search.results import Results
from search.web.errors import message_of
from search.web.metrics import SEARCH_SECONDS
from search.web.parameters import Match, SearchParameters
from search.web.service import Service


@dataclass(frozen=True, slots=True)
class PageOfResults:
    results: Results
    is_partial: bool  # No hit has all the words.
    hidden: int  # Documents that have all the words, and that the filters leave out. Counted only if no hit has.
    feed: SearchParameters  # What a feed must ask, to list the same.


def search(service: Service, asked: SearchParameters, match: Match, **options: Any) -> Results:
    with SEARCH_SECONDS.labels(service.settings.name).time():
        return service.searched.search(asked.query, match=match, sort=asked.sort, correct=asked.correct, **options)


def for_page(service: Service, asked: SearchParameters) -> PageOfResults:
    paging = {"limit": asked.page_size, "offset": (asked.page - 1) * asked.page_size, "counts": True}
    match = asked.match or "best"
    found = search(service, asked, match, remote=asks_remotes(service, asked), **paging)
    meant = asked.but(q=asked.typed_part(found.corrected)) if found.corrected else asked
    has_all = bool(found.total) if match == "all" else _finds_any(service, meant)
    lacks_words = (found.is_partial or not found.total) if match == "best" else not has_all
    if lacks_words and match == "all":
        partial = search(service, asked, "any", **paging)
        found = replace(partial, suggestion=found.suggestion, failed_remotes=found.failed_remotes)
    hidden = count(service, meant.unfiltered()) if lacks_words and asked.filters and asked.q else 0
    is_partial = bool(found.total) and (lacks_words or match == "any")
    # A question or a pasted text may be found only in the forgiving mode.
    followed = "any" if is_partial else "best" if found.total and not has_all else None
    found = replace(found, is_partial=bool(found.total) and lacks_words)
    return PageOfResults(found, is_partial, hidden, meant.but(match=followed, sort="relevance"))


def asks_remotes(service: Service, asked: SearchParameters) -> bool:
    """A filter is about our own documents, and no outside hit would pass it."""
    return asked.remote and not asked.filters and not service.is_relayed


def count(service: Service, asked: SearchParameters, **options: Any) -> int:
    """How many documents have all the words."""
    return service.searched.search(asked.query, limit=0, **options).total


def _finds_any(service: Service, asked: SearchParameters) -> bool:
    """Whether some document has all the words. It costs much less than a search."""

    def counted(searcher: Searcher) -> int:
        return searcher.readers.use(lambda view: view.count(searcher.clause(view, asked.query, "all")))

    return any(counted(vertical.searcher) for vertical in service.verticals)


def problem_of(service: Service, asked: SearchParameters) -> str | None:
    """Why it cannot be searched."""
    try:
        count(service, asked)
    except QueryError as error:
        return message_of(error)
    return None


def complete(service: Service, asked: SearchParameters, limit: int) -> list[str]:
    """Only what finds something under the filters. Several verticals take turns."""
    lists = [vertical.complete(asked.query, limit) for vertical in service.verticals]
    merged = dict.fromkeys(filter(None, chain.from_iterable(zip_longest(*lists))))
    return [asked.typed_part(text) for text in islice(merged, limit)]


def log(service: Service, asked: SearchParameters, found: Results) -> None:
    """Browsing with no words is not a search. Partial matches are no answer, unless the owner has pinned one."""
    if asked.q.strip() not in ("", "*"):
        hits = sum(hit.pinned for hit in found.hits) if found.is_partial else found.total
        for vertical in service.verticals:
            service.server.query_log.add(vertical.settings, asked.as_typed, hits=hits)
