"""The query log's file. It holds no address or cookie, and is no part of a backup."""

from collections.abc import Iterable
from dataclasses import astuple, dataclass
from pathlib import Path

from search.store.sidefile import side_file

_SCHEMA = """
PRAGMA secure_delete = ON;
CREATE TABLE IF NOT EXISTS events (
    time REAL NOT NULL,
    expires REAL NOT NULL,
    query TEXT NOT NULL,
    hits INTEGER,  -- Of a search.
    url TEXT  -- Of a hit that was opened.
);
CREATE INDEX IF NOT EXISTS events_time ON events (time);
CREATE INDEX IF NOT EXISTS events_expiry ON events (expires);
"""
# With max(), SQLite takes `hits` from the newest row.
_QUERIES = """
SELECT query, count(hits) AS searches, hits, count(url), max(iif(hits IS NULL, 0, rowid)) FROM events GROUP BY query
HAVING searches AND (NOT :only_empty OR hits = 0) ORDER BY searches DESC, query LIMIT :limit
"""
_OPENED = "SELECT url, count(*) FROM events WHERE url IS NOT NULL GROUP BY url ORDER BY 2 DESC, url LIMIT ?"
_DAYS = """
SELECT date(time, 'unixepoch'), count(*), sum(hits = 0) FROM events WHERE hits IS NOT NULL GROUP BY 1 ORDER BY 1
"""


@dataclass(frozen=True, slots=True)
class Event:
    time: float
    expires: float
    query: str
    hits: int | None = None
    url: str | None = None


class SearchEvents:
    def __init__(self, folder: Path) -> None:
        self._path = folder / "searches.sqlite"

    def exists(self) -> bool:
        return self._path.exists()

    def add(self, events: Iterable[Event]) -> None:
        self._path.parent.mkdir(parents=True, exist_ok=True)
        with side_file(self._path, _SCHEMA) as db:
            db.executemany("INSERT INTO events VALUES (?, ?, ?, ?, ?)", map(astuple, events))

    def erase(self, now: float, older_than: float) -> None:
        with side_file(self._path, _SCHEMA) as db:
            db.execute("DELETE FROM events WHERE expires <= ? OR time <= ?", (now, older_than))

    def queries(self, limit: int, *, only_empty: bool = False) -> list[tuple[str, int, int, int]]:
        """The commonest, each with its searches, its hits the last time, and how often a hit was opened."""
        with side_file(self._path, _SCHEMA) as db:
            return [row[:4] for row in db.execute(_QUERIES, {"limit": limit, "only_empty": only_empty})]

    def opened(self, limit: int) -> list[tuple[str, int]]:
        with side_file(self._path, _SCHEMA) as db:
            return db.execute(_OPENED, (limit,)).fetchall()

    def days(self) -> list[tuple[str, int, int]]:
        """Each day in UTC with its searches, and those of them that found nothing."""
        with side_file(self._path, _SCHEMA) as db:
            return db.execute(_DAYS).fetchall()
