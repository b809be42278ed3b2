"""The patterns that the owner has removed."""

from search.store.database import Database


def patterns(db: Database) -> list[str]:
    return db.column("SELECT pattern FROM removals ORDER BY removed")


def add(db: Database, pattern: str, now: float) -> None:
    db.execute("INSERT INTO removals VALUES (?, ?, 0) ON CONFLICT DO UPDATE SET finished = 0", (pattern, now))


def mark_finished(db: Database, pattern: str) -> None:
    db.execute("UPDATE removals SET finished = 1 WHERE pattern = ?", (pattern,))


def lift(db: Database, pattern: str) -> bool:
    return db.execute("DELETE FROM removals WHERE pattern = ?", (pattern,)).rowcount > 0
