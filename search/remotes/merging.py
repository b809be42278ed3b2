"""One list of results from ours and the outside engines'."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from itertools import chain, zip_longest

from search import urls
from search.rank.ordering import check_page
from search.remotes.answers import MAX_HITS
from search.remotes.asking import Questions
from search.results import Hit, Results
from search.vertical.keys import Remote


def with_remotes(
    own: Callable[..., Results],
    remotes: Mapping[str, Remote],
    query: str,
    limit: int,
    offset: int,
    sort: str,
    started: float,
) -> Results:
    """`own` is our search, and takes `limit` and `offset`. The time limit runs from `started`, by time.monotonic().

    Each remote gives one page of hits, which is merged with our first page of that length. Our later hits follow.
    """
    check_page(limit, offset, sort)
    if not remotes or query.strip() in ("", "*"):
        return own(limit=limit, offset=offset)
    questions = Questions(remotes, query, started)
    ours = own(limit=MAX_HITS, offset=0)
    lists, failures = questions.answers()
    merged = _merged(ours.hits, lists, sort)
    added = {_identity(hit.url) for hit in merged if hit.remote}
    hits = merged[offset : offset + limit]
    if len(hits) < limit and ours.stories > len(ours.hits):
        later = own(limit=limit - len(hits), offset=len(ours.hits) + max(0, offset - len(merged))).hits
        hits += [hit for hit in later if _identity(hit.url) not in added]
    total, stories = ours.total + len(added), ours.stories + len(added)
    return replace(ours, hits=tuple(hits), total=total, stories=stories, failed_remotes=failures)


def _merged(ours: Sequence[Hit], lists: list[list[Hit]], sort: str) -> list[Hit]:
    """All firsts, then all seconds. A URL stands at its best rank, and as our own hit if we have it."""
    own = {_identity(url): hit for hit in ours for url in (*hit.copies, hit.url)}
    kept: dict[str, Hit] = {}
    for hit in filter(None, chain.from_iterable(zip_longest(ours, *lists))):
        shown = own.get(_identity(hit.url), hit) if hit.remote else hit
        kept.setdefault(_identity(shown.url) if shown.remote else shown.url, shown)
    if sort == "relevance":
        return list(kept.values())
    direction = -1 if sort == "newest" else 1
    return sorted(
        kept.values(), key=lambda hit: direction * hit.published.timestamp() if hit.published else float("inf")
    )


def _identity(url: str) -> str:
    """Engines differ on whether a page is at http or https."""
    return urls.key(url).partition("://")[2]
