"""Choosing the URLs to fetch next, spread over sources and hosts."""

import math
import secrets
from collections import Counter, deque
from collections.abc import Callable, Iterable
from typing import NamedTuple

from search.frontier.budget import Budget
from search.frontier.capacity import room_left
from search.frontier.newsfirst import NewsFirst
from search.frontier.pauses import Pauses
from search.ingest.context import CrawlContext
from search.ingest.outcomes import Outcomes
from search.model import MEDIA_ROLES, Lease, Role, State
from search.store import shells
from search.store.feed_texts import FeedTextTable
from search.store.urls import Origin, Tier, UrlRow
from search.vertical import Source

Room = Callable[[str, str], int]

_MAY_ADD = (State.QUEUED, State.FAILING, State.GONE, State.NOINDEX)


class OpenLease(NamedTuple):
    """A lease that has not ended."""

    source: str
    host: str
    tier: Tier
    is_new: bool  # It may add a document.
    budget: Budget


class Leasing:
    def __init__(self, context: CrawlContext, outcomes: Outcomes, pauses: Pauses, news_first: NewsFirst) -> None:
        self._context = context
        self._store = context.store
        self._outcomes = outcomes
        self._pauses = pauses
        self._news_first = news_first
        self.budgets: dict[str, Budget] = {}
        self.in_flight: dict[int, OpenLease] = {}
        self.was_cut_short = False  # The last call left URLs that the caller had no room for.
        self._turns: deque[Budget] = deque()
        self._busy: dict[str, Counter[str]] = {}
        self._roots: Counter[str] = Counter()
        self._new: Counter[str] = Counter()

    def begin_round(self, sources: Iterable[Source]) -> None:
        for source in sources:
            self.budgets[source.name] = Budget(source, self._context.now)
            self._busy.setdefault(source.name, Counter())
        self._turns = deque(self.budgets.values())

    def lease(self, count: int, room: Room) -> list[Lease]:
        self.was_cut_short = False
        leases = self._gather(count, room, fairly=True)
        if not (leases or self.in_flight or self.was_cut_short):
            # Shares are kept for hosts that may turn out to have no use for them.
            leases = self._gather(count, room, fairly=False)
        return leases

    def end(self, lease: Lease, *, refund: bool = False) -> OpenLease | None:
        held = self.in_flight.pop(lease.token, None)
        if held:
            self._count(held, -1)
            if refund:
                held.budget.spend(held.host, held.tier, -1)
        return held

    def _gather(self, count: int, room: Room, *, fairly: bool) -> list[Lease]:
        leases: list[Lease] = []
        for _ in range(len(self.budgets)):
            if len(leases) >= count:
                self.was_cut_short = True
                break
            budget = self._turns[0]
            self._turns.rotate(-1)
            if budget.is_open(self._context.now):
                leases += self._from_source(budget, count - len(leases), room, fairly)
        return leases

    def _from_source(self, budget: Budget, count: int, room: Room, fairly: bool) -> list[Lease]:
        name = budget.source.name
        self._store.queue.make_ready(name, self._context.now)
        documents_left = room_left(self._context)
        budget.list_hosts(self._context, set(self._busy[name]), documents_left, force=not fairly)
        leases: list[Lease] = []
        for _ in range(len(budget.hosts)):
            if len(leases) >= count or budget.left <= 0:
                break
            host = budget.hosts[0]
            budget.hosts.rotate(-1)
            if self._pauses.holds(host):
                continue
            wanted = min(room(name, host), count - len(leases))
            self.was_cut_short |= wanted <= 0
            if wanted > 0:
                leases += self._from_host(budget, host, wanted, documents_left, fairly)
        return leases

    def _from_host(self, budget: Budget, host: str, wanted: int, documents_left: float, fairly: bool) -> list[Lease]:
        source = budget.source
        leases: list[Lease] = []
        waiting = self._store.queue.tiers(source.name, host)
        if self._waits_for_original(host, fairly):
            waiting &= {Tier.ROOT}
        held = self._store.documents.count(source.name, host) if source.max_per_host else 0
        while waiting and len(leases) < wanted and budget.left > 0:
            is_full = held + self._new[host] >= (source.max_per_host or math.inf)
            closed = self._closed_tiers(budget, host, is_full, documents_left, fairly)
            tier = next((tier for tier in budget.tiers() if tier in waiting and tier not in closed), None)
            if tier is None:
                break
            row = self._store.queue.best(source.name, host, tier)
            if row is None:
                waiting.remove(tier)
            elif Tier.NEW in closed and self._needs_room(row, is_full or self._new.total() >= documents_left):
                row.queue(self._context.now, Tier.NEW, self._context.now)
                self._store.urls.save(row)
            elif row.role in MEDIA_ROLES or not self._is_needless(row):
                leases.append(self._hand_out(row, budget))
        return leases

    def _needs_room(self, row: UrlRow, is_full: bool) -> bool:
        """Whether a URL that was submitted, or is tried again, must wait with the new ones. News makes its own room."""
        if not is_full or row.root or row.role != Role.PAGE or self._context.source(row).kind == "news":
            return False
        is_move = any(old.state == State.INDEXED for old in self._store.urls.pointing_at(row))
        return row.state in _MAY_ADD and not is_move

    def _is_needless(self, row: UrlRow) -> bool:
        outcomes = self._outcomes
        if outcomes.embedded.defers_to_carrier(row):
            return True
        return outcomes.discovery.replaces(row) or outcomes.traps.refuses(row) or outcomes.mirrors.covers(row)

    def _closed_tiers(self, budget: Budget, host: str, is_full: bool, documents_left: float, fairly: bool) -> set[Tier]:
        # Roots come first: they list the newest URLs, and show whether a 404 is part of an outage.
        if self._roots[host] or (fairly and not budget.within_share(host)):
            return set(Tier) - ({Tier.ROOT} if budget.roots_come_first else set())
        is_news = budget.source.kind == "news"
        closed = {Tier.ROOT} if fairly and not budget.roots_come_first else set()
        if is_full or self._new.total() >= documents_left or (is_news and self._news_first.holds(self._context.now)):
            closed |= {Tier.NEW, Tier.BACKLOG}
        return closed | {Tier.FRESH} if is_full and is_news else closed

    def _waits_for_original(self, host: str, fairly: bool) -> bool:
        """A mirror that ran ahead would fetch each path before the original is known to have it."""
        original = self._outcomes.mirrors.original_of(host)
        if not (original and fairly) or self._pauses.holds(original):
            return False
        return any(original in self._busy[name] or original in budget.hosts for name, budget in self.budgets.items())

    def _hand_out(self, row: UrlRow, budget: Budget) -> Lease:
        row.lease, row.ready = secrets.randbits(52), False
        self._store.urls.save(row)
        is_new = row.role == Role.PAGE and (
            row.state in _MAY_ADD or (row.state != State.INDEXED and row.tier != Tier.REVISIT)
        )
        held = self.in_flight[row.lease] = OpenLease(budget.source.name, row.host, Tier(row.tier), is_new, budget)
        self._count(held, 1)
        budget.spend(row.host, held.tier)
        self._outcomes.discovery.left_queue(held.source)
        referrer = self._store.urls.get(row.referrer_id)
        return Lease(
            id=row.id,
            token=row.lease,
            url=row.url,
            source=held.source,
            role=Role(row.role),
            root=bool(row.root),
            depth=row.depth,
            rule=row.rule,
            referrer=referrer.url if referrer else None,
            etag=row.etag,
            last_modified=row.last_modified,
            listed=row.listed,
            listed_offset=row.listed_offset,
            feed_text=FeedTextTable(self._store.db).get(row),
            listed_title=row.listed_title,
            is_entry=row.origin == Origin.FEED or row.role == Role.PROBE,
            is_on_shell_host=budget.source.render == "auto" and shells.has(self._store.db, row.host),
        )

    def _count(self, held: OpenLease, step: int) -> None:
        counters = (
            (self._busy[held.source], True),
            (self._roots, held.tier == Tier.ROOT),
            (self._new, held.is_new),
        )
        for counter in (counter for counter, applies in counters if applies):
            counter[held.host] += step
            if not counter[held.host]:
                del counter[held.host]
        if held.tier <= Tier.FRESH and held.budget.source.kind == "news":
            self._news_first.count(step, self._context.now)
