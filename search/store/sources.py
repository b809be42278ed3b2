"""Each source's record of crawls."""

import json
from dataclasses import asdict, dataclass, field
from typing import NamedTuple

from search import causes
from search.store.database import Database


@dataclass(slots=True)
class SourceRow:
    name: str
    reading: str | None = None
    elected: int = 0
    last_crawl: float | None = None
    last_success: float | None = None
    changes: float = 0.0
    watched: float = 0.0
    notes: list[str] = field(default_factory=list)
    fetches: int = 0
    errors: int = 0
    heartbeat: float | None = None


class RunRow(NamedTuple):
    source: str
    started: float
    fetched: int
    added: int
    changed: int
    words: int
    missed: int


class SourceTable:
    def __init__(self, db: Database) -> None:
        self._db = db

    def get(self, name: str) -> SourceRow:
        row = self._db.one("SELECT * FROM sources WHERE name = ?", (name,))
        return SourceRow(**{**row, "notes": [*map(causes.load, json.loads(row["notes"]))]}) if row else SourceRow(name)

    def save(self, row: SourceRow) -> None:
        values = asdict(row) | {"notes": json.dumps([*map(causes.dump, row.notes)])}
        self._db.execute(f"REPLACE INTO sources ({', '.join(values)}) VALUES (:{', :'.join(values)})", values)

    def save_run(self, run: RunRow) -> None:
        self._db.execute("REPLACE INTO runs VALUES (?, ?, ?, ?, ?, ?, ?)", run)

    def runs(self, source: str) -> list[RunRow]:
        """Oldest first."""
        rows = self._db.execute("SELECT * FROM runs WHERE source = ? ORDER BY started", (source,))
        return [RunRow(*row) for row in rows]

    def prune_runs(self, before: float) -> None:
        self._db.execute("DELETE FROM runs WHERE started < ?", (before,))
