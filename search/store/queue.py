"""The URL table as a queue. No query here but `count` and the changes to a whole source grows with its length."""

import json
from typing import NamedTuple

from search.store.database import Database
from search.store.urls import Tier, UrlRow, UrlTable

_SCHEDULED = "NOT ready AND lease IS NULL AND due IS NOT NULL"


class WaitingHost(NamedTuple):
    host: str
    inlinks: int
    documents: int


class Queue:
    def __init__(self, db: Database, table: UrlTable) -> None:
        self._db = db
        self._table = table

    def free_leases(self, source: str) -> None:
        self._table.update_all("lease = NULL, ready = due IS NOT NULL", "lease IS NOT NULL AND source = ?", source)

    def make_ready(self, source: str, until: float) -> None:
        """Put the source's URLs that are due by `until` into the queue."""
        self._table.update_all("ready = 1", f"{_SCHEDULED} AND source = ? AND due <= ?", source, until)

    def bring_forward(self, source: str, after: float, now: float) -> None:
        """Make due now the URLs that are scheduled after `after`, as by a clock that was ahead."""
        self._table.update_all("due = ?", f"{_SCHEDULED} AND source = ? AND due > ?", now, source, after)

    def read_again(self, source: str, now: float) -> None:
        """Have every page fetched whole at its next visit, and soon those that gave no document."""
        assignments = "etag = NULL, last_modified = NULL, due = iif(state IN ('hub', 'rejected'), min(due, ?), due)"
        self._table.update_all(assignments, "source = ? AND result IN ('page', 'not modified')", now, source)

    def hosts(self, source: str) -> list[WaitingHost]:
        """The hosts with queued URLs. It skips from host to host in the index, and reads none of their URLs."""
        # As one value, since Python gives up the interpreter lock for each row and then has to wait for it.
        rows = self._db.value(
            """
            WITH RECURSIVE waiting(host) AS (
                SELECT min(host) FROM urls WHERE ready AND source = :source
                UNION ALL
                SELECT (SELECT min(host) FROM urls WHERE ready AND source = :source AND host > waiting.host)
                FROM waiting WHERE host IS NOT NULL
            )
            SELECT json_group_array(json_array(w.host, coalesce(h.inlinks, 0), coalesce(t.documents, 0)))
            FROM waiting w
            LEFT JOIN hosts h ON h.host = w.host LEFT JOIN tallies t ON t.source = :source AND t.host = w.host
            WHERE w.host IS NOT NULL
            """,
            {"source": source},
        )
        return [*map(WaitingHost._make, json.loads(rows))]

    def tiers(self, source: str, host: str) -> set[Tier]:
        """The tiers in which the host has queued URLs."""
        each = "EXISTS (SELECT 1 FROM urls WHERE ready AND source = :source AND host = :host AND tier = {:d})"
        found = self._db.one("SELECT " + ", ".join(map(each.format, Tier)), {"source": source, "host": host})
        return {tier for tier in Tier if found and found[tier]}

    def best(self, source: str, host: str, tier: Tier) -> UrlRow | None:
        condition = "WHERE ready AND source = ? AND host = ? AND tier = ? ORDER BY priority DESC, inlinks DESC, id"
        return self._table.first(f"{condition} LIMIT 1", source, host, tier)

    def count(self, source: str) -> int:
        return int(self._db.value("SELECT count(*) FROM urls WHERE ready AND source = ?", (source,)))
