"""One run of a crawl as its store sees it: the frontier, the indexer, progress, the summary and alerts.

It knows nothing of Scrapy or of fetching, so a cluster's coordinator drives it just as a local crawl does.
"""

import threading
import time
from collections.abc import Callable, Sequence

from search import alerts
from search.causes import LOCAL_FAULT
from search.errors import SearchbotError
from search.frontier.frontier import Frontier
from search.index.background import BackgroundIndexer
from search.model import Lease, Outcome
from search.vertical import Vertical
from searchbot.console import note, warn_once
from searchbot.embedding import BackgroundEmbedder
from searchbot.leases.progress import Progress

ALERTS_EVERY = 60.0


class CrawlRun:
    """Every method blocks, and all are called from one thread: `begin` first, then `finish` and always `close`."""

    _frontier: Frontier

    def __init__(
        self,
        vertical: Vertical,
        sources: Sequence[str],
        indexer: BackgroundIndexer | None,
        *,
        everything: bool = False,
        follow: bool = False,
        live: bool = True,
    ) -> None:
        """`live` allows a progress display that redraws itself, which would garble a log on the same terminal."""
        self.vertical = vertical
        self._sources = list(sources)
        self._indexer = indexer
        self._embedder = BackgroundEmbedder(vertical)
        self._everything, self._follow = everything, follow
        self._progress = Progress(vertical.name, live=live, follow=follow)
        self._alerts = threading.Thread()
        self._alerted = time.monotonic()
        self._is_indexing = False
        self._local_fault = ""

    def begin(self) -> None:
        searchable = self._indexer.hurry if self._indexer else lambda: True
        self._frontier = Frontier(
            self.vertical, self._sources, everything=self._everything, follow=self._follow, searchable=searchable
        )
        self._frontier.begin(time.time())
        if self._indexer:
            self._indexer.start()
            self._is_indexing = True

    def lease(self, count: int, room: Callable[[str, str], int]) -> list[Lease]:
        return self._frontier.lease(count, room, time.time())

    def apply(self, outcomes: Sequence[Outcome]) -> None:
        self._frontier.apply(outcomes, time.time())
        for step in (each.reading or each for each in outcomes):
            if step.cause == LOCAL_FAULT:
                self._local_fault = step.reason
        for warning in (each for outcome in outcomes if outcome.reading for each in outcome.reading.warnings):
            warn_once(warning)

    def release(self, leases: Sequence[Lease]) -> None:
        self._frontier.release(leases)

    def wait(self) -> float | None:
        """After an empty `lease`: seconds until it is worth asking again, or None when the run is complete."""
        return self._frontier.wait(time.time())

    def stopped(self) -> set[str]:
        """The sources whose `hours` or `time_limit` is over, and whose unstarted leases should come back."""
        now = time.time()
        return {source for source in self._sources if self._frontier.stopped(source, now)}

    def tick(self) -> None:
        """Show progress, and under follow check the alerts. Call it at least once a second."""
        self._embedder.keep_running()
        for news in self._indexer.keep_running() if self._indexer else ():
            note(f"{self.vertical.name}: {news}")
        if self._progress.is_due():
            self._progress.show(self._frontier.summaries())
        if self._follow:
            self._progress.announce(self._frontier.notices())
        if self._follow and time.monotonic() - self._alerted >= ALERTS_EVERY and not self._alerts.is_alive():
            self._alerted = time.monotonic()
            self._alerts = threading.Thread(target=alerts.after_crawl, args=(self.vertical,), name="alerts")
            self._alerts.start()

    def finish(self, stopped: bool = False) -> None:
        """Make all that is stored searchable and print the summary. Raises if nothing could be fetched or kept."""
        summaries = self._frontier.finish(time.time())
        if self._indexer:
            with self._progress.indexing(summaries):
                self._indexer.finish()
            self._is_indexing = False
        self._progress.summarise(summaries, stopped=stopped and not self._follow)
        if self._alerts.is_alive():
            self._alerts.join()
        alerts.after_crawl(self.vertical)
        if not stopped:
            self._embedder.finish()
        if self._local_fault and not stopped and not any(summary.fetched for summary in summaries):
            raise SearchbotError(f"No page could be stored. {self._local_fault}")
        problems = [summary.problem for summary in summaries if summary.problem]
        if problems and not stopped and not any(summary.reached for summary in summaries):
            raise SearchbotError(f"No source could be reached. {problems[0]}")

    def close(self) -> None:
        self._progress.close()
        self._embedder.abort()
        if self._indexer and self._is_indexing:
            self._indexer.abort()
        if hasattr(self, "_frontier"):
            self._frontier.close()
