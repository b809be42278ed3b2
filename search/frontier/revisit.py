"""When to come back to a page.

A page's changes are taken to be a Poisson process whose rate is estimated from its visits. With a fixed number of
fetches, searchers see the fewest stale pages when each interval is proportional to 1 / sqrt(rate * popularity).
"""

import math
from typing import NamedTuple

from search.vertical import Revisit

HOUR = 3600.0
DAY = 24 * HOUR
POPULARITY_HALF_LIFE = 30 * DAY  # After this long, a showing in the results counts half.

# The scale of all intervals: a page that nobody is shown and that changes this often is visited this often.
_PACE = 6 * HOUR
# A page counts as this old when it appears, which puts a fresh article's first revisit as far ahead.
_HEAD_START = 3 * HOUR
# The time between changes that is assumed in a source with no history. It puts the first revisit one day ahead.
_USUAL_LIFE = 4 * DAY
# How many of a page's own changes its source's rate is worth.
_PRIOR_CHANGES = 0.5


class ChangeHistory(NamedTuple):
    """What the visits to a page have shown. The sums are weighted: recent visits count for more."""

    born: float  # When it was published, or else first fetched.
    visited: float
    changes: float = 0.0  # Visits that found it changed,
    changing: float = 0.0  # and the seconds that led up to them.
    quiet: float = 0.0  # The seconds that led up to the other visits.


def first_visit(now: float, published: float | None) -> ChangeHistory:
    return ChangeHistory(born=now if published is None else min(published, now), visited=now)


def observe(history: ChangeHistory, changed: bool, now: float) -> ChangeHistory:
    """Add a visit.

    Evidence is weighted by the page's age at the time, so an article's early edits are soon forgotten. It is measured
    in seconds and not in visits, so an extra visit that finds nothing leaves the estimate as it would have been.
    """
    now = max(now, history.visited)
    fading = _age(history, history.visited) / _age(history, now)
    weight = (1 + fading) / 2
    seconds = weight * (now - history.visited)
    return history._replace(
        visited=now,
        changes=history.changes * fading + (weight if changed else 0.0),
        changing=history.changing * fading + (seconds if changed else 0.0),
        quiet=history.quiet * fading + (0.0 if changed else seconds),
    )


def next_visit(
    history: ChangeHistory, source_rate: float | None, popularity: float, policy: Revisit, now: float, *, news: bool
) -> float:
    """Revisit sooner the more often a page changes and the more often searchers see it.

    `source_rate` is the changes seen per second watched over the source's pages, and `popularity` the times that the
    page was shown in results, with older ones fading.
    """
    expected = _article_rate(history, now) if news else _site_rate(history, source_rate)
    pace = _PACE / (1 + popularity)
    # No schedule keeps up with a page that changes faster than it is visited, so chasing it only wastes fetches.
    interval = math.sqrt(pace / (expected + min(_seen_rate(history), 1 / pace)))
    return now + min(max(interval, policy.min), policy.max)


def _age(history: ChangeHistory, now: float) -> float:
    return max(now - history.born, 0.0) + _HEAD_START


def _seen_rate(history: ChangeHistory) -> float:
    """The likeliest rate, given that a visit cannot tell one change from several."""
    if not history.changes:
        return 0.0
    gap = max(history.changing / history.changes, 1.0)
    # Half a day of assumed quiet keeps one change, seen just after the first fetch, from giving a huge rate.
    return math.log1p(history.changes * gap / (history.quiet + DAY / 2)) / gap


def _article_rate(history: ChangeHistory, now: float) -> float:
    """Articles are edited while they are new: at this rate, each wait is as long as the article is old."""
    return _PACE / _age(history, now) ** 2


def _site_rate(history: ChangeHistory, source_rate: float | None) -> float:
    """The source's rate of change, lowered the longer this page has stayed the same."""
    if source_rate is None:
        life = _USUAL_LIFE
    else:
        # A site changes in bursts, so its low rate counts only as far as the page's own history agrees.
        longest = (DAY + history.quiet) ** 2 / _PACE
        life = max(1 / max(source_rate, 1 / longest), DAY)
    return _PRIOR_CHANGES / (_PRIOR_CHANGES * life + history.quiet)
