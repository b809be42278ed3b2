"""What one source may still fetch in this run, and whose turn it is."""

import math
import time
from collections import Counter, deque

from search.causes import Cause
from search.frontier import shares
from search.ingest.context import CrawlContext
from search.store.queue import WaitingHost
from search.store.urls import Tier
from search.vertical import Source

_DISCOVERY = (Tier.FRESH, Tier.NEW, Tier.BACKLOG)

_OUTSIDE_HOURS = Cause("notice", 'It is crawled only in hours = "%(hours)s". The next crawl carries on.')
_TIME_LIMIT = Cause("notice", "It reached its time_limit. The next crawl carries on.")


class Budget:
    def __init__(self, source: Source, started: float) -> None:
        self.source = source
        self.hosts: deque[str] = deque()
        self._started = started
        self._by_host: Counter[str] = Counter()
        self._by_tier: Counter[Tier] = Counter()
        self._shares: dict[str, float] = {}
        self._stale_at = 0.0

    @property
    def left(self) -> float:
        return (self.source.max_pages or math.inf) - self._by_tier.total()

    def stop_reason(self, now: float) -> str:
        """The reason why `hours` or `time_limit` ends the run, or "" while it may go on."""
        if self.source.hours and self.source.hours.wait(now):
            return _OUTSIDE_HOURS(hours=str(self.source.hours))
        return _TIME_LIMIT() if now - self._started >= self.source.time_limit else ""

    def is_open(self, now: float) -> bool:
        return self.left > 0 and not self.stop_reason(now)

    def spend(self, host: str, tier: Tier, amount: int = 1) -> None:
        self._by_host[host] += amount
        self._by_tier[tier] += amount

    def within_share(self, host: str) -> bool:
        return self._by_host[host] < self._shares.get(host, math.inf)

    def tiers(self) -> tuple[Tier, ...]:
        """The tiers in the order to try next. Revisits and new URLs take turns, so that neither starves."""
        discovered = sum(self._by_tier[tier] for tier in _DISCOVERY)
        per_revisit = 3 if self.source.kind == "news" else 1
        if discovered >= per_revisit * (self._by_tier[Tier.REVISIT] + 1):
            others = (Tier.REVISIT, *_DISCOVERY)
        else:
            others = (Tier.FRESH, Tier.NEW, Tier.REVISIT, Tier.BACKLOG)
        return (Tier.ROOT, *others) if self.roots_come_first else (*others, Tier.ROOT)

    @property
    def roots_come_first(self) -> bool:
        """False once roots have had their share: they are due on every crawl, and could use up every budget."""
        return 2 * (self._by_tier[Tier.ROOT] + 1) <= (self.source.max_pages or math.inf)

    def list_hosts(self, context: CrawlContext, busy: set[str], room: float, *, force: bool) -> None:
        """Refresh the list of hosts that have queued URLs. The more hosts there are, the more rarely it is done."""
        began = time.monotonic()
        if began < self._stale_at and not force:
            return
        source = self.source
        waiting = context.store.queue.hosts(source.name)
        names = {host.host for host in waiting}
        # A host whose only URLs are in flight is about to have more.
        hosts = [*waiting, *(WaitingHost(host, 0, 0) for host in busy - names)]
        hosts = shares.in_turn(hosts, self._by_host, source.strategy)
        self.hosts = deque(host.host for host in hosts if host.host in names)
        left = min(self.left, room if room > 0 else math.inf)
        is_short = left < math.inf or (source.strategy == "depth" and source.time_limit < math.inf)
        self._shares = shares.shares(hosts, self._by_host, left, source.strategy) if is_short else {}
        self._stale_at = began + 10 * (time.monotonic() - began) if len(hosts) > 50 else 0.0
