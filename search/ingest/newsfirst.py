"""Holding every news source's older URLs back until today's articles of all of them are searchable."""

from collections.abc import Callable

PATIENCE = 10.0  # Seconds with no progress on today's news, after which a slow or dead host holds up nobody.
LONGEST_HOLD = 120.0


class NewsFirst:
    def __init__(self, searchable: Callable[[], bool]) -> None:
        self._searchable = searchable
        self._in_flight = 0
        self._began = self._progressed = 0.0
        self.is_holding = False

    def begin(self, now: float) -> None:
        self.is_holding = True
        self._began = self._progressed = now

    def count(self, step: int, now: float) -> None:
        """A lease of a root or of today's news has begun (1) or ended (-1)."""
        self._in_flight += step
        self._progressed = now

    def holds(self, now: float) -> bool:
        if now - self._progressed > PATIENCE or now - self._began > LONGEST_HOLD:
            self.is_holding = False
        return self.is_holding

    def none_is_waiting(self) -> bool:
        """Told when today's news has all been leased. Whether that has just ended the hold."""
        if self.is_holding and not self._in_flight and self._searchable():
            self.is_holding = False
            return True
        return False
