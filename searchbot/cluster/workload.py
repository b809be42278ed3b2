"""What a worker knows of its own work, and reports: the leases it holds, those it is slow with, and its rate."""

from collections import Counter, deque
from collections.abc import Collection, Iterable

from search import urls
from search.model import Lease
from searchbot.leases.supply import Room

STALLED_AFTER = 8.0

_SERVERS_REMEMBERED = 30.0
_RATE_OVER = 30.0


class Workload:
    def __init__(self) -> None:
        self.leases: dict[int, Lease] = {}  # From the job's arrival until the coordinator has committed its end.
        self.fetched = 0
        self._progressed: dict[int, float] = {}
        self._servers: dict[int, str] = {}
        self._asked: dict[str, tuple[str, float]] = {}  # For which source each server was last asked, and when.
        self._counts: deque[tuple[float, int]] = deque()

    def add(self, lease: Lease, now: float) -> bool:
        """False if it is held already."""
        if lease.token in self.leases:
            return False
        server = self._servers[lease.token] = urls.server(lease.url)
        self.leases[lease.token], self._progressed[lease.token] = lease, now
        self._asked[server] = (lease.source, now)
        return True

    def remove(self, leases: Iterable[Lease]) -> None:
        for lease in leases:
            del self.leases[lease.token], self._progressed[lease.token], self._servers[lease.token]

    def stalled(self, waiting: Collection[int], now: float) -> set[int]:
        """`waiting` are the leases that now wait for their server or for the coordinator."""
        self._progressed |= {token: now for token in waiting if token in self.leases}
        return {token for token, then in self._progressed.items() if now - then >= STALLED_AFTER}

    def limits(self, room: Room, now: float) -> dict[str, int]:
        held = Counter(self._servers.values())
        self._asked = {
            server: (source, then)
            for server, (source, then) in self._asked.items()
            if held[server] or now - then < _SERVERS_REMEMBERED
        }
        return {server: held[server] + room(source, server) for server, (source, _) in self._asked.items()}

    def rate(self, now: float) -> float:
        """Fetches a second, lately."""
        self._counts.append((now, self.fetched))
        while now - self._counts[0][0] > _RATE_OVER:
            self._counts.popleft()
        then, fetched = self._counts[0]
        return (self.fetched - fetched) / max(now - then, 1.0)
