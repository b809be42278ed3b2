"""Where a newly found URL stands in the queue."""

import re
from datetime import UTC, datetime

from search import urls
from search.model import Role
from search.store.urls import Lane, Origin, UrlRow
from search.vertical import Source
from search.vertical.keys import DAY

TODAY = 1.5 * DAY
_URL_DATE = re.compile(r"(?<![0-9a-z])((?:19|20)\d\d)(?:[/_-]?(0[1-9]|1[0-2])(?:[/_-]?([0-3]\d))?)?(?![0-9a-z])")


def place(row: UrlRow, source: Source, now: float, *, promising: bool = False) -> tuple[Lane, float]:
    """The lane and priority. Among equal priorities the best-linked URL comes first.

    `promising` marks an undated sitemap that may well hold today's articles.
    """
    if row.root:
        return Lane.ROOT, -(row.fetched or 0)
    if source.kind == "news":
        return _newest_first(row, now, promising)
    if row.role != Role.PAGE:
        return Lane.NEW, 1
    return Lane.NEW, -row.depth if source.strategy == "breadth" else 0


def date_in(url: str, *, years_alone: bool = False) -> float | None:
    """The end of the day, month or year that a URL's path spells."""
    for year, month, day in _URL_DATE.findall(urls.path_and_query(url)):
        if month or years_alone:
            first = datetime(int(year), int(month or 1), 1, tzinfo=UTC).timestamp()
            return first + DAY * (int(day) if day else 31 if month else 366)
    return None


def _newest_first(row: UrlRow, now: float, promising: bool) -> tuple[Lane, float]:
    date = (row.listed if row.role == Role.PAGE else row.listed_modified) or date_in(row.url)
    if date is not None:
        return Lane.FRESH if date > now - TODAY else Lane.NEW, min(date, now)
    if row.origin == Origin.SITEMAP:
        # An undated sitemap waits behind the undated entries, so that an archive is read no faster than it is fetched.
        return (Lane.FRESH, now - TODAY) if promising else (Lane.BACKLOG, 0 if row.role == Role.PAGE else -1)
    if row.origin == Origin.FEED:
        return Lane.FRESH, now - DAY / 2
    return Lane.FRESH if row.depth <= 1 and row.role == Role.PAGE else Lane.NEW, now - row.depth * DAY
