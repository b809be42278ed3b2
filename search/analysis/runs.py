"""Analysing a long text quickly: most of its runs of characters between spaces have been seen before."""

import itertools
from collections.abc import Callable, Iterable, Iterator

_MOST_RUNS = 150_000
_LONGEST_RUN = 40


class ByRun(dict[str, tuple[str, ...]]):
    """Applies a function to each run of a text and remembers the results, so that a known run costs no Python call."""

    def __init__(self, analyse: Callable[[str], Iterable[str]]) -> None:
        self._analyse = analyse

    def __call__(self, text: str) -> Iterator[str]:
        return itertools.chain.from_iterable(map(self.__getitem__, text.split()))

    def __missing__(self, run: str) -> tuple[str, ...]:
        found = tuple(self._analyse(run))
        if len(run) <= _LONGEST_RUN:
            if len(self) >= _MOST_RUNS:
                self.clear()
            self[run] = found
        return found
