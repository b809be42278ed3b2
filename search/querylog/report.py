"""The query log summed up. The fields are those of `searchbot searches --json`."""

from dataclasses import dataclass
from datetime import date, timedelta

from search.reports import moment
from search.store.searches import SearchEvents
from search.vertical import Vertical
from search.vertical.keys import DAY

_FEWEST_DAYS = 7
_MOST_DAYS = 90


@dataclass(frozen=True, slots=True)
class Searched:
    query: str
    searches: int
    hits: int  # At its last search.
    opened: int


@dataclass(frozen=True, slots=True)
class Opened:
    url: str
    opened: int


@dataclass(frozen=True, slots=True)
class SearchDay:
    day: date
    searches: int
    no_results: int


@dataclass(frozen=True, slots=True)
class SearchReport:
    searches: int = 0
    commonest: tuple[Searched, ...] = ()
    no_results: tuple[Searched, ...] = ()
    opened: tuple[Opened, ...] = ()
    days: tuple[SearchDay, ...] = ()  # Oldest first.


def report(vertical: Vertical, limit: int, now: float) -> SearchReport:
    erase_old(vertical, now)
    events = SearchEvents(vertical.data)
    if not (vertical.query_log and events.exists()):
        return SearchReport()
    counted = {date.fromisoformat(day): (searches, empty) for day, searches, empty in events.days()}
    span = int(min(max(vertical.query_log / DAY + 1, _FEWEST_DAYS), _MOST_DAYS))
    days = [moment(now).date() - timedelta(days=ago) for ago in reversed(range(span))]
    return SearchReport(
        searches=sum(searches for searches, _ in counted.values()),
        commonest=tuple(Searched(*row) for row in events.queries(limit)),
        no_results=tuple(Searched(*row) for row in events.queries(limit, only_empty=True)),
        opened=tuple(Opened(*row) for row in events.opened(limit)),
        days=tuple(SearchDay(day, *counted.get(day, (0, 0))) for day in days),
    )


def erase_old(vertical: Vertical, now: float) -> None:
    """An entry goes after the time that was set when it was made, or after today's if that is shorter."""
    if (events := SearchEvents(vertical.data)).exists():
        events.erase(now, older_than=now - vertical.query_log if vertical.query_log else 0)
