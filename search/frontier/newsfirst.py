"""Holding every news source's older URLs back until today's articles of all of them are searchable."""

from collections.abc import Callable

STALL_TIMEOUT = 10.0  # Seconds with no progress on today's news, after which a slow or dead host holds up nobody.
LONGEST_HOLD = 120.0


class NewsFirst:
    def __init__(self, searchable: Callable[[], bool]) -> None:
        self._searchable = searchable
        self._in_flight = 0
        self._began = self._progressed = 0.0
        self._is_busy = False  # The time since the last check went on our own work, so no host has stalled.
        self.is_holding = False

    def begin(self, now: float) -> None:
        self.is_holding = True
        self._began = self._progressed = now

    def count(self, step: int, now: float) -> None:
        """A lease of a root or of today's news has begun (1) or ended (-1)."""
        self._in_flight += step
        self._progressed, self._is_busy = now, True

    def holds(self, now: float) -> bool:
        if self._is_busy:
            self._progressed, self._is_busy = now, False
        if now - self._progressed > STALL_TIMEOUT or now - self._began > LONGEST_HOLD:
            self.is_holding = False
        return self.is_holding

    def none_is_waiting(self) -> bool:
        """Call it when all of today's news has been leased. Return True if that ends the hold on older URLs."""
        if not self.is_holding or self._in_flight:
            return False
        self.is_holding = self._is_busy = not self._searchable()
        return not self.is_holding
