"""What the server's worker processes must agree on: the owner's sessions, and what each client has done lately."""

from pathlib import Path

from search.store.sidefile import side_file

_SESSIONS = "CREATE TABLE IF NOT EXISTS sessions (digest TEXT PRIMARY KEY, expires REAL NOT NULL)"
_USES = """
PRAGMA synchronous = OFF;
CREATE TABLE IF NOT EXISTS uses (key TEXT NOT NULL, expires REAL NOT NULL);
CREATE INDEX IF NOT EXISTS uses_key ON uses (key);
CREATE INDEX IF NOT EXISTS uses_expiry ON uses (expires);
"""
_COUNT = "SELECT count(*) FROM uses WHERE key = :key AND expires > :now"


class SessionTable:
    def __init__(self, folder: Path) -> None:
        self._path = folder / "sessions.sqlite"

    def add(self, digest: str, expires: float, now: float) -> None:
        with side_file(self._path, _SESSIONS) as db:
            db.execute("DELETE FROM sessions WHERE expires <= ?", (now,))
            db.execute("INSERT INTO sessions VALUES (?, ?)", (digest, expires))

    def holds(self, digest: str, now: float) -> bool:
        if not self._path.exists():
            return False
        with side_file(self._path, _SESSIONS) as db:
            return bool(db.execute("SELECT 1 FROM sessions WHERE digest = ? AND expires > ?", (digest, now)).fetchall())

    def delete(self, digest: str) -> None:
        with side_file(self._path, _SESSIONS) as db:
            db.execute("DELETE FROM sessions WHERE digest = ?", (digest,))


class Uses:
    """Counts in a moving window."""

    def __init__(self, folder: Path) -> None:
        self._path = folder / "uses.sqlite"

    def add(self, key: str, limit: int, seconds: float, now: float) -> bool:
        """Return False, and count nothing, if the limit is reached."""
        with side_file(self._path, _USES) as db:
            db.execute("DELETE FROM uses WHERE expires <= ?", (now,))
            values = {"key": key, "limit": limit, "now": now, "expires": now + seconds}
            return bool(
                db.execute(f"INSERT INTO uses SELECT :key, :expires WHERE ({_COUNT}) < :limit", values).rowcount
            )

    def count(self, key: str, now: float) -> int:
        if not self._path.exists():
            return 0
        with side_file(self._path, _USES) as db:
            return int(db.execute(_COUNT, {"key": key, "now": now}).fetchone()[0])
