"""The hosts whose pages are known to need JavaScript."""

from search.store.database import Database


def add(db: Database, host: str) -> None:
    db.execute("INSERT OR IGNORE INTO shell_hosts VALUES (?)", (host,))


def has(db: Database, host: str) -> bool:
    return db.one("SELECT 1 FROM shell_hosts WHERE host = ?", (host,)) is not None
