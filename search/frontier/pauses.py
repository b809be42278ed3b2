"""Hosts that are left alone for a while: because they asked, or because they do not answer."""

from collections import Counter
from datetime import datetime

from search.causes import Cause
from search.ingest.context import CrawlContext
from search.model import Outcome, Result
from search.store.urls import UrlRow

WAITED_OUT = 60.0  # A Retry-After of up to this many seconds is waited out in the same crawl,
_MAX_WAITS = 4  # this often in a row.

_POSTPONED = Cause("host_postponed", "%(host)s is postponed: %(reason)s")
_PAUSED = Cause("host_paused", "%(host)s is paused until %(time)s: %(reason)s")


class Pauses:
    def __init__(self, context: CrawlContext) -> None:
        self._context = context
        self._until = context.store.hosts.pauses(context.now)
        self._awaited = {host for host, until in self._until.items() if until - context.now <= WAITED_OUT}
        self._waits: Counter[str] = Counter()

    def holds(self, host: str) -> bool:
        if host in self._until and self._until[host] <= self._context.now:
            del self._until[host]
            self._awaited.discard(host)
        return host in self._until

    def next_end(self) -> float | None:
        """The end of the first pause that this crawl waits for."""
        return min((self._until[host] for host in list(self._awaited) if self.holds(host)), default=None)

    def explain(self, host: str) -> str:
        row = self._context.store.hosts.get(host)
        return pause_notice(host, row.trouble or "", row.paused_until, self._context.now)

    def observe(self, row: UrlRow, outcome: Outcome) -> None:
        host = self._context.store.hosts.get(row.host)
        if outcome.pause_until is not None:
            self._waits[row.host] += not self.holds(row.host)
            until = self._until[row.host] = max(outcome.pause_until, self._until.get(row.host, 0))
            host.trouble = outcome.reason or host.trouble
            host.paused_until = until if outcome.pause_asked else host.paused_until
            self._context.store.hosts.save(host)
            if outcome.pause_asked and until - self._context.now <= WAITED_OUT and self._waits[row.host] <= _MAX_WAITS:
                self._awaited.add(row.host)
            else:
                self._awaited.discard(row.host)
        elif outcome.result not in (Result.FAILED, Result.POSTPONED) and host.trouble and not self.holds(row.host):
            host.trouble = host.paused_until = None
            self._context.store.hosts.save(host)
            del self._waits[row.host]


def pause_notice(host: str, trouble: str, until: float | None, now: float) -> str:
    if until is None or until <= now:
        return _POSTPONED(host=host, reason=trouble)
    return _PAUSED(host=host, time=f"{datetime.fromtimestamp(until):%Y-%m-%d %H:%M:%S}", reason=trouble)
