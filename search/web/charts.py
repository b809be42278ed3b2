"""The histogram of publication dates."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import date

from dateutil.relativedelta import relativedelta

_FEWEST_BARS = 12
_MOST_BARS = 62
_MOST_MONTHS = 24
_PLAUSIBLE = ("1000", "9000")


@dataclass(frozen=True, slots=True)
class Bar:
    start: date
    end: date  # The first day after it.
    count: int
    pattern: str  # How its date is written.


def histogram(counts: Mapping[str, Mapping[str, int]]) -> list[Bar]:
    """A bar a day where the results are counted by day, else a bar a month, or a year for a long span."""
    if days := _dated(counts.get("day", {}), ""):
        return _bars(days, relativedelta(days=1), "medium")
    months = _dated(counts.get("month", {}), "-01")
    if not months:
        return []
    if max(months) < min(months) + relativedelta(months=_MOST_MONTHS):
        return _bars(months, relativedelta(months=1), "MMM y")
    years: Counter[date] = Counter()
    for month, count in months.items():
        years[month.replace(month=1)] += count
    return _bars(years, relativedelta(years=1), "y")


def _dated(counts: Mapping[str, int], ending: str) -> dict[date, int]:
    return {date.fromisoformat(name + ending): n for name, n in counts.items() if _PLAUSIBLE[0] < name < _PLAUSIBLE[1]}


def _bars(counts: Mapping[date, int], step: relativedelta, pattern: str) -> list[Bar]:
    first, last = min(counts), max(counts)
    starts = (last - step * back for back in reversed(range(_MOST_BARS)))
    bars = [Bar(start, start + step, counts.get(start, 0), pattern) for start in starts]
    return bars[-max(_FEWEST_BARS, sum(bar.start >= first for bar in bars)) :]
