"""Where a newly found URL stands in the queue."""

import re
from datetime import UTC, datetime

from search import urls
from search.model import Role
from search.store.urls import Origin, Tier, UrlRow
from search.vertical import Source
from search.vertical.keys import DAY

TODAY = 1.5 * DAY
_URL_DATE = re.compile(r"(?<![0-9a-z])((?:19|20)\d\d)(?:[/_-]?(0[1-9]|1[0-2])(?:[/_-]?([0-3]\d))?)?(?![0-9a-z])")


def place(row: UrlRow, source: Source, now: float, *, promising: bool = False) -> tuple[Tier, float]:
    """The tier and priority. Among equal priorities the best-linked URL comes first.

    `promising` marks an undated sitemap that may well hold today's articles.
    """
    if row.root:
        return Tier.ROOT, -(row.fetched or 0)
    if source.kind == "news":
        return _newest_first(row, now, promising)
    if row.role != Role.PAGE:
        return Tier.NEW, 1
    return Tier.NEW, -row.depth if source.strategy == "breadth" else 0


def date_in(url: str, *, years_alone: bool = False) -> float | None:
    """The end of the day, month or year that a URL's path spells."""
    for year, month, day in _URL_DATE.findall(urls.path_and_query(url)):
        if month or years_alone:
            first = datetime(int(year), int(month or 1), 1, tzinfo=UTC).timestamp()
            return first + DAY * (int(day) if day else 31 if month else 366)
    return None


def _newest_first(row: UrlRow, now: float, promising: bool) -> tuple[Tier, float]:
    date = (row.listed if row.role == Role.PAGE else row.listed_modified) or date_in(row.url)
    if date is not None:
        return Tier.FRESH if date > now - TODAY else Tier.NEW, min(date, now)
    if row.origin == Origin.SITEMAP:
        # An undated sitemap waits behind the undated entries, so that an archive is read no faster than it is fetched.
        return (Tier.FRESH, now - TODAY) if promising else (Tier.BACKLOG, 0 if row.role == Role.PAGE else -1)
    if row.origin == Origin.FEED:
        return Tier.FRESH, now - DAY / 2
    return Tier.FRESH if row.depth <= 1 and row.role == Role.PAGE else Tier.NEW, now - row.depth * DAY
