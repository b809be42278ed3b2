"""URLs from the public form that wait for the owner's review."""

from dataclasses import dataclass
from datetime import datetime

from search import urls
from search.reports import moment
from search.store.database import Database


@dataclass(frozen=True, slots=True)
class Submission:
    id: int
    url: str
    title: str
    submitted: datetime


class Submissions:
    def __init__(self, db: Database) -> None:
        self._db = db

    def add(self, url: str, title: str, now: float) -> None:
        sql = "INSERT OR IGNORE INTO submissions (key, url, title, submitted) VALUES (?, ?, ?, ?)"
        self._db.execute(sql, (urls.key(url), url, title, now))

    def holds(self, url: str) -> bool:
        return self._db.one("SELECT 1 FROM submissions WHERE key = ?", (urls.key(url),)) is not None

    def count(self) -> int:
        return int(self._db.value("SELECT count(*) FROM submissions"))

    def all(self) -> list[Submission]:
        """Oldest first."""
        rows = self._db.execute("SELECT id, url, title, submitted FROM submissions ORDER BY id")
        return [Submission(**{**row, "submitted": moment(row["submitted"])}) for row in rows]

    def delete(self, submission: Submission) -> None:
        self._db.execute("DELETE FROM submissions WHERE id = ?", (submission.id,))
