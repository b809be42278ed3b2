"""Analysing a long text quickly: most of its runs of characters between spaces have been seen before."""

from collections.abc import Callable, Iterable

_MOST_RUNS = 200_000  # About 30 MB.
_LONGEST_RUN = 40


class ByRun(dict[str, str]):
    """Applies a function to each run of a text and remembers the results, so that a known run costs no Python call."""

    def __init__(self, analyse: Callable[[str], Iterable[str]]) -> None:
        self._analyse = analyse

    def __call__(self, text: str) -> str:
        """The results, with spaces between."""
        return self.of_runs(text.split())

    def of_runs(self, runs: list[str]) -> str:
        """For a text that is split already. A second ByRun is quicker with the same runs, which keep their hashes."""
        return "".join(map(self.__getitem__, runs))[:-1]

    def __missing__(self, run: str) -> str:
        found = " ".join([*self._analyse(run), ""])
        if len(run) <= _LONGEST_RUN:
            if len(self) >= _MOST_RUNS:
                self.clear()
            self[run] = found
        return found
