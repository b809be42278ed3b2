"""A supply of leases for a fixed list of URLs, which keeps the outcomes in memory."""

import dataclasses
import time
from collections import Counter
from collections.abc import Sequence

from search import urls
from search.causes import Cause
from search.model import Lease, Outcome, Result, Role
from search.scope import Scope
from searchbot.leases.supply import Batch, Room, host_locks_folder
from searchbot.middlewares.errors import CRAWL_ENDED
from searchbot.middlewares.host_locks import FileHostLocks, HostLocks
from searchbot.target import Target

MAX_REDIRECTS = 10

_LOOP = Cause("redirect_loop", "It is a redirect loop.")


class ListedSupply:
    """A lease's id is its URL's place in the list, and its token counts the redirects."""

    def __init__(self, target: Target, listed: Sequence[str]) -> None:
        folder = host_locks_folder(target.vertical)
        self.host_locks = FileHostLocks(folder) if folder.is_dir() else HostLocks()
        self._scope = Scope(target.vertical)
        source = target.vertical.source(target.source)
        roles = {**dict.fromkeys(source.sitemaps, Role.SITEMAP), **dict.fromkeys(source.feeds, Role.FEED)}
        roots = {*source.start, *roles}
        self._leases = [
            Lease(place, 0, url, source.name, roles.get(url, Role.PAGE), root=url in roots)
            for place, url in enumerate(map(urls.normalise, listed))
        ]
        self._waiting = list(self._leases)
        self._outcomes: dict[int, Outcome] = {}

    def outcomes(self) -> list[Outcome]:
        return [
            self._outcomes.get(lease.id) or Outcome(lease, Result.POSTPONED, time.time(), reason=CRAWL_ENDED())
            for lease in self._leases
        ]

    async def open(self) -> None:
        pass

    async def take(self, count: int, room: Room) -> Batch:
        taken: list[Lease] = []
        left: list[Lease] = []
        by_server: Counter[str] = Counter()
        for lease in self._waiting:
            server = urls.server(lease.url)
            by_server[server] += 1
            (taken if len(taken) < count and by_server[server] <= room(lease.source, server) else left).append(lease)
        self._waiting = left
        return Batch(taken, None if len(self._outcomes) == len(self._leases) else 1.0)

    async def settle(self, outcomes: Sequence[Outcome]) -> None:
        for outcome in outcomes:
            lease = outcome.lease
            target = self._followed(outcome)
            if target and lease.token < MAX_REDIRECTS:
                self._waiting.append(dataclasses.replace(lease, url=target, token=lease.token + 1))
            elif target:
                self._outcomes[lease.id] = dataclasses.replace(outcome, result=Result.FAILED, reason=_LOOP())
            else:
                self._outcomes[lease.id] = outcome

    async def release(self, leases: Sequence[Lease]) -> None:
        pass

    async def close(self, *, stopped: bool, failed: bool) -> None:
        self.host_locks.close()

    def _followed(self, outcome: Outcome) -> str | None:
        try:
            target = urls.normalise(outcome.target or "")
        except urls.BadURLError:
            return None
        return target if self._scope.decide(target, outcome.lease.source, outcome.lease.role).source else None
