"""The bars of the small charts."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import MAXYEAR, date

_FEWEST_BARS = 12
_MOST_BARS = 24


@dataclass(frozen=True, slots=True)
class Bar:
    start: date
    end: date  # The first day after it.
    count: int

    @property
    def is_month(self) -> bool:
        return (self.end - self.start).days <= 31


def histogram(months: Mapping[str, int]) -> list[Bar]:
    """From counts by "2026-03": a bar a month, or a bar a year where they span more than two years."""
    counts = {int(name[:-3]) * 12 + int(name[-2:]) - 1: count for name, count in months.items()}
    counts = {month: count for month, count in counts.items() if 100 <= month // 12 < MAXYEAR}
    if not counts:
        return []
    width = 1 if max(counts) - min(counts) < _MOST_BARS else 12
    bars: Counter[int] = Counter()
    for month, count in counts.items():
        bars[month // width] += count
    last = max(bars)
    first = max(min(*bars, last - _FEWEST_BARS + 1), last - 2 * _MOST_BARS + 1)
    return [Bar(_first_day(n * width), _first_day((n + 1) * width), bars[n]) for n in range(first, last + 1)]


def _first_day(month: int) -> date:
    return date(month // 12, month % 12 + 1, 1)
