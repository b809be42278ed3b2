"""The patterns that the owner has removed."""

from search.store.database import Database


def patterns(db: Database) -> list[str]:
    return db.column("SELECT pattern FROM removals ORDER BY removed")


def add(db: Database, pattern: str, now: float) -> None:
    db.execute("INSERT OR IGNORE INTO removals VALUES (?, ?)", (pattern, now))


def lift(db: Database, pattern: str) -> bool:
    return db.execute("DELETE FROM removals WHERE pattern = ?", (pattern,)).rowcount > 0
