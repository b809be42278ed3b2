"""IndexNow keys, and the URLs that wait for one to be proven."""

from collections.abc import Iterable
from dataclasses import dataclass
from enum import StrEnum

from search import urls
from search.store.database import Database, Row

_SELECT = "SELECT id, key, hops, proof, reason, since FROM site_keys"


class Proof(StrEnum):
    PENDING = "pending"
    PROVEN = "proven"
    REFUSED = "refused"


@dataclass(frozen=True, slots=True)
class SiteKey:
    id: int
    key: str
    hops: int
    proof: Proof
    reason: str
    since: float


class SiteKeys:
    def __init__(self, db: Database) -> None:
        self._db = db

    def get(self, location: str, key: str) -> SiteKey | None:
        row = self._db.one(f"{_SELECT} WHERE location = ? AND key = ?", (location, key))
        return _site_key(row) if row else None

    def awaiting(self, file: str) -> list[SiteKey]:
        """The keys that the file at this URL settles."""
        return [_site_key(row) for row in self._db.execute(f"{_SELECT} WHERE file = ?", (urls.key(file),)).fetchall()]

    def add(self, location: str, key: str, now: float) -> SiteKey:
        cursor = self._db.execute(
            "INSERT INTO site_keys (location, key, host, file, proof, since) VALUES (?, ?, ?, ?, ?, ?)",
            (location, key, urls.server(location), urls.key(location), Proof.PENDING, now),
        )
        return SiteKey(cursor.lastrowid or 0, key, 0, Proof.PENDING, "", now)

    def expect(self, key: SiteKey, file: str, hops: int = 0) -> None:
        self._db.execute("UPDATE site_keys SET file = ?, hops = ? WHERE id = ?", (urls.key(file), hops, key.id))

    def settle(self, key: SiteKey, proof: Proof, reason: str, now: float) -> list[str]:
        """Record the check, and hand over the URLs that waited for it."""
        self._db.execute(
            "UPDATE site_keys SET proof = ?, reason = ?, since = ? WHERE id = ?", (proof, reason, now, key.id)
        )
        return self._db.column("DELETE FROM announced WHERE key_id = ? RETURNING url", (key.id,))

    def hold(self, key: SiteKey, announced: Iterable[str]) -> None:
        self._db.execute_many("INSERT OR IGNORE INTO announced VALUES (?, ?)", ((key.id, url) for url in announced))

    def awaited_for(self, url: str) -> str | None:
        """The key file that must be checked before this announced URL is queued."""
        query = "SELECT location FROM announced JOIN site_keys ON id = key_id WHERE host = ? AND url = ?"
        return next(iter(self._db.column(query, (urls.server(url), url))), None)

    def count_held(self) -> int:
        return int(self._db.value("SELECT count(*) FROM announced"))

    def count_pending(self, host: str | None = None) -> int:
        sql = "SELECT count(*) FROM site_keys WHERE proof = ? AND host = coalesce(?, host)"
        return int(self._db.value(sql, (Proof.PENDING, host)))

    def forget(self, before: float) -> None:
        self._db.execute("DELETE FROM announced WHERE key_id IN (SELECT id FROM site_keys WHERE since < ?)", (before,))
        self._db.execute("DELETE FROM site_keys WHERE since < ?", (before,))


def _site_key(row: Row) -> SiteKey:
    return SiteKey(**{**row, "proof": Proof(row["proof"])})
