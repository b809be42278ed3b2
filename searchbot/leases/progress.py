"""What a crawl shows on stderr: live progress on a terminal, plain lines elsewhere, and a summary for each source."""

import contextlib
import sys
import time
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from search.ingest.summary import Summary
from searchbot.console import note, printable

if TYPE_CHECKING:
    from rich.live import Live

_COUNTS = ("fetched", "added", "changed", "failed", "waiting")
_MAX_ROWS = 12


class Progress:
    def __init__(self, vertical: str, *, live: bool, follow: bool) -> None:
        self._vertical = vertical
        self._is_live = live and sys.stderr.isatty()
        self._interval = 0.25 if self._is_live else 60.0 if follow else 5.0
        self._began = time.monotonic()
        self._due = self._began + (0 if self._is_live else 2)
        self._last_line = ""
        self._display: Live | None = None
        self._announced: dict[str, list[str]] = {}

    def is_due(self) -> bool:
        return time.monotonic() >= self._due

    def show(self, summaries: Sequence[Summary], doing: str = "Crawling") -> None:
        self._due = time.monotonic() + self._interval
        totals = ", ".join(f"{sum(getattr(each, name) for each in summaries):,} {name}" for name in _COUNTS)
        line = f"{doing} {self._vertical}: {totals}"
        if self._is_live:
            self._draw(summaries, doing)
        elif line != self._last_line:
            note(line)
        self._last_line = line

    def announce(self, notices: dict[str, list[str]]) -> None:
        """For a crawl that keeps running: each source's notices, once for as long as they last."""
        for source, sentences in notices.items():
            for sentence in sentences:
                if sentence not in self._announced.get(source, ()):
                    note(f"{self._vertical}.{source}: {sentence}")
        self._announced = notices

    @contextlib.contextmanager
    def indexing(self, summaries: Sequence[Summary]) -> Iterator[None]:
        if self._last_line:
            self.show(summaries, "Indexing")
        try:
            yield
        finally:
            self.close()

    def summarise(self, summaries: Sequence[Summary], *, stopped: bool) -> None:
        self.close()
        for summary in summaries:
            note(f"{self._vertical}.{summary.source}: {described(summary)}")
            for remark in summary.notes:
                if summary.reached or remark != summary.problem:
                    note(f"  {remark}")
            if summary.reached and not (summary.documents or summary.waiting or summary.notes):
                note(f"  It brings nothing. For any of its URLs, ask: searchbot why {self._vertical} URL")
        if not summaries:
            note(f"{self._vertical} has no sources. Add one with: searchbot add {self._vertical} URL")
        if stopped:
            note("Stopped. The next crawl carries on from here.")

    def close(self) -> None:
        if self._display:
            self._display.stop()
            self._display = None

    def _draw(self, summaries: Sequence[Summary], doing: str) -> None:
        from rich.console import Console, Group
        from rich.live import Live
        from rich.spinner import Spinner
        from rich.table import Column, Table
        from rich.text import Text

        table = Table("source", *(Column(name, justify="right") for name in _COUNTS), box=None)
        for summary in sorted(summaries, key=lambda summary: not summary.waiting)[:_MAX_ROWS]:
            table.add_row(Text(printable(summary.source)), *(f"{getattr(summary, name):,}" for name in _COUNTS))
        if len(summaries) > _MAX_ROWS:
            table.add_row(
                f"all {len(summaries)}", *(f"{sum(getattr(s, name) for s in summaries):,}" for name in _COUNTS)
            )
        minutes, seconds = divmod(int(time.monotonic() - self._began), 60)
        heading = Text(f"{doing} {self._vertical}, {minutes}:{seconds:02}. Ctrl-C stops; the next crawl carries on.")
        if self._display is None:
            self._spinner = Spinner("dots")
            self._display = Live(console=Console(stderr=True), transient=True, redirect_stdout=False)
            self._display.start()
        self._spinner.update(text=heading)
        self._display.update(Group(self._spinner, table))


def described(summary: Summary) -> str:
    if summary.problem and not summary.reached:
        return f"not reached. {summary.problem}"
    kinds = ("added", "changed", "unchanged", "removed", "failed")
    parts = ", ".join(f"{getattr(summary, name):,} {name}" for name in kinds if getattr(summary, name))
    waiting = f", {summary.waiting:,} waiting" if summary.waiting else ""
    documents = f"{summary.documents:,} document{'' if summary.documents == 1 else 's'}"
    return f"{summary.fetched:,} fetched{f' ({parts})' if parts else ''}{waiting}; {documents} in all."
