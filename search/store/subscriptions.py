"""WebSub subscriptions."""

import secrets
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from search.store.database import Database


@dataclass(frozen=True, slots=True)
class SubscriptionRow:
    """migrations/2/websub.sql explains the fields. The last two are the feed's."""

    id: str
    url_id: int
    hub: str
    topic: str
    secret: str
    advertised: bool
    mode: str
    callback: str
    attempts: int
    due: float
    expires: float | None
    error: str
    pushed: float | None
    pending: bool
    source: str | None
    is_polled: bool | None  # It is one of its source's own feeds, and has not gone or moved.


_SELECT = (
    "SELECT s.*, u.source, u.root AND u.state = 'hub' AND u.due IS NOT NULL AS is_polled"
    " FROM subscriptions s LEFT JOIN urls u ON u.id = s.url_id"
)


class Subscriptions:
    def __init__(self, db: Database) -> None:
        self._db = db

    def all(self) -> list[SubscriptionRow]:
        return [SubscriptionRow(**row) for row in self._db.execute(f"{_SELECT} ORDER BY s.url_id, s.hub")]

    def get(self, subscription_id: str) -> SubscriptionRow | None:
        row = self._db.one(f"{_SELECT} WHERE s.id = ?", (subscription_id,))
        return SubscriptionRow(**row) if row else None

    def advertise(self, url_id: int, hubs: Sequence[str], topic: str) -> None:
        """Record that a feed now names these hubs and no others."""
        self._db.execute("DELETE FROM subscriptions WHERE url_id = ? AND mode = ''", (url_id,))
        self._db.execute("UPDATE subscriptions SET advertised = 0 WHERE url_id = ?", (url_id,))
        self._db.execute_many(
            "INSERT INTO subscriptions (id, url_id, hub, topic, secret) VALUES (?, ?, ?, ?, ?)"
            " ON CONFLICT (url_id, hub, topic) DO UPDATE SET advertised = 1",
            [(secrets.token_hex(20), url_id, hub, topic, secrets.token_hex(32)) for hub in hubs],
        )

    def update(self, subscription_id: str, **values: Any) -> None:
        columns = ", ".join(f"{name} = :{name}" for name in values)
        self._db.execute(f"UPDATE subscriptions SET {columns} WHERE id = :id", {**values, "id": subscription_id})

    def end(self, subscription_id: str) -> None:
        """The row of a hub that the feed still names is kept, for when the owner turns `websub` on again."""
        self._db.execute("DELETE FROM subscriptions WHERE id = ? AND NOT advertised", (subscription_id,))
        self.update(subscription_id, mode="", callback="", attempts=0, due=0, expires=None, error="")
