"""Undoing a crawl that ran while the clock was ahead."""

from search.store.database import Database

TOLERANCE = 3600.0  # Seconds by which a clock may be set back with no harm.
_PLAUSIBLE_FROM = 1_735_689_600  # 2025. A clock that shows less has been reset, and must not rewrite what is stored.

_CORRECTIONS = (
    # When these were really fetched is unknown, so they are due and their history begins anew.
    "UPDATE urls SET fetched = :now, history = NULL, due = min(due, :now), priority = min(priority, 0),"
    " listed_modified = min(listed_modified, :now) WHERE fetched > :now",
    "UPDATE urls SET first_seen = min(first_seen, :now), due = min(due, :now) WHERE first_seen > :now OR ready",
    "UPDATE documents SET first_seen = min(first_seen, :now), fetched = min(fetched, :now),"
    " changed = min(changed, :now), hidden = min(hidden, :now), written = min(written, :now)"
    " WHERE max(fetched, ifnull(hidden, 0), ifnull(written, 0)) > :now",
    "UPDATE versions SET fetched = :now WHERE fetched > :now",
    "UPDATE hosts SET paused_until = NULL WHERE paused_until > :now",
    "UPDATE sources SET last_crawl = :now, last_success = min(last_success, :now), changes = 0, watched = 0"
    " WHERE last_crawl > :now",
    "DELETE FROM runs WHERE started > :now",
    "UPDATE settings SET value = :now WHERE key = 'tidied' AND value > :now",
)


def was_ahead(db: Database, now: float) -> bool:
    return now > _PLAUSIBLE_FROM and bool(db.value("SELECT 1 FROM runs WHERE started > ? LIMIT 1", (now + TOLERANCE,)))


def set_back(db: Database, now: float) -> None:
    """Bring every time that lies in the future back to now."""
    for statement in _CORRECTIONS:
        db.execute(statement, {"now": now})
