"""Saved searches, the matches that each has dealt with, and the messages that wait."""

import json
import uuid
from collections.abc import Iterable, Sequence
from dataclasses import asdict, dataclass
from enum import StrEnum

from search.store.database import Database


class Channel(StrEnum):
    STDOUT = "stdout"
    WEBHOOK = "webhook"
    SLACK = "slack"
    MATTERMOST = "mattermost"
    EMAIL = "email"


@dataclass(frozen=True, slots=True)
class Alert:
    id: int
    query: str
    match: str
    channel: Channel
    address: str
    since: int
    error: str
    waiting: int  # Stories that are not delivered yet.
    every: float = 0.0  # Seconds between digests. With 0, matches go out at once.
    due: float = 0.0  # When the next digest is.
    retry_at: float = 0.0  # The receiver asked for no message before then.


@dataclass(frozen=True, slots=True)
class AlertMatch:
    """One story, as it is reported."""

    url: str
    title: str
    snippet: str
    source: str | None
    language: str | None
    published: str | None
    copies: list[str]


@dataclass(frozen=True, slots=True)
class AlertMessage:
    id: int
    key: str
    matches: list[AlertMatch]


class Alerts:
    def __init__(self, db: Database) -> None:
        self._db = db

    def all(self) -> list[Alert]:
        rows = self._db.execute(
            "SELECT a.*, (SELECT coalesce(sum(json_array_length(matches)), 0) FROM alert_messages "
            "WHERE alert_id = a.id) AS waiting FROM alerts a ORDER BY id"
        )
        return [Alert(**{**row, "channel": Channel(row["channel"])}) for row in rows]

    def add(self, query: str, match: str, channel: Channel, address: str, since: int) -> int | None:
        """The new alert's id, or None if there is one like it."""
        key = (query, match, channel, address)
        if self._db.one("SELECT 1 FROM alerts WHERE (query, match, channel, address) = (?, ?, ?, ?)", key):
            return None
        insert = "INSERT INTO alerts (query, match, channel, address, since) VALUES (?, ?, ?, ?, ?)"
        return self._db.execute(insert, (*key, since)).lastrowid

    def remove(self, alert_id: int) -> None:
        with self._db.transaction():
            self._db.execute("DELETE FROM alerts WHERE id = ?", (alert_id,))
            self._db.execute("DELETE FROM alert_matches WHERE alert_id = ?", (alert_id,))
            self._db.execute("DELETE FROM alert_messages WHERE alert_id = ?", (alert_id,))

    def unseen(self, alert_id: int, document_ids: Sequence[int]) -> list[list[int]]:
        """Those that the alert has not dealt with, grouped by story, in the order in which they were stored."""
        rows = self._db.column(
            "SELECT json_group_array(d.id) FROM json_each(?) j JOIN documents d ON d.id = j.value WHERE NOT EXISTS "
            "(SELECT 1 FROM alert_matches WHERE alert_id = ? AND document_id = d.id) GROUP BY d.story",
            (json.dumps(list(document_ids)), alert_id),
        )
        return sorted(sorted(json.loads(row)) for row in rows)

    def knows_story(self, alert_id: int, story: int, digest: str) -> bool:
        """Whether it has dealt with a copy: one of the same story, or a page whose place this duplicate took."""
        found = self._db.one(
            "SELECT 1 FROM alert_matches WHERE alert_id = :alert AND document_id IN "
            "(SELECT id FROM documents WHERE story = :story OR digest = :digest UNION ALL SELECT :story) LIMIT 1",
            {"alert": alert_id, "story": story, "digest": digest},
        )
        return found is not None

    def mark_seen(self, alert_id: int, document_ids: Iterable[int]) -> None:
        rows = ((alert_id, document_id) for document_id in document_ids)
        self._db.execute_many("INSERT OR IGNORE INTO alert_matches VALUES (?, ?)", rows)

    def queue(self, alert_id: int, matches: Sequence[AlertMatch], *, held: bool = False) -> None:
        row = (alert_id, uuid.uuid4().hex, json.dumps([asdict(match) for match in matches]), held)
        self._db.execute("INSERT INTO alert_messages (alert_id, key, matches, held) VALUES (?, ?, ?, ?)", row)

    def take_held(self, alert_id: int) -> list[AlertMatch]:
        """Remove and return the matches that wait for a digest, oldest first."""
        held = self._db.column(
            "SELECT matches FROM alert_messages WHERE alert_id = ? AND held ORDER BY id", (alert_id,)
        )
        self._db.execute("DELETE FROM alert_messages WHERE alert_id = ? AND held", (alert_id,))
        return [match for matches in held for match in _matches(matches)]

    def schedule(self, alert_id: int, every: float, due: float) -> None:
        self._db.execute("UPDATE alerts SET every = ?, due = ? WHERE id = ?", (every, due, alert_id))

    def next_message(self, alert_id: int) -> AlertMessage | None:
        row = self._db.one(
            "SELECT * FROM alert_messages WHERE alert_id = ? AND NOT held ORDER BY id LIMIT 1", (alert_id,)
        )
        return AlertMessage(row["id"], row["key"], _matches(row["matches"])) if row else None

    def delivered(self, alert_id: int, message_id: int) -> None:
        with self._db.transaction():
            self._db.execute("DELETE FROM alert_messages WHERE id = ?", (message_id,))
            self.set_error(alert_id, "")

    def set_error(self, alert_id: int, error: str, retry_at: float = 0.0) -> None:
        self._db.execute("UPDATE alerts SET error = ?, retry_at = ? WHERE id = ?", (error, retry_at, alert_id))


def _matches(stored: str) -> list[AlertMatch]:
    return [AlertMatch(**fields) for fields in json.loads(stored)]
