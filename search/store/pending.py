"""What has to leave the results whether or not a crawl runs."""

from search.store.database import Database
from search.store.documents import NOT_MEDIA

# Media follow the pages that show them.
_EXPIRED = f"FROM documents WHERE searchable AND expires IS NOT NULL AND expires <= ? AND {NOT_MEDIA}"


def exists(db: Database, now: float) -> bool:
    """Cheap enough to ask whenever the store is opened."""
    return bool(
        db.value(f"SELECT EXISTS (SELECT 1 FROM removals WHERE NOT finished) OR EXISTS (SELECT 1 {_EXPIRED})", (now,))
    )


def removals(db: Database) -> list[str]:
    """The patterns of `remove` commands that have not reached their end."""
    return db.column("SELECT pattern FROM removals WHERE NOT finished")


def expired(db: Database, now: float) -> dict[int, float]:
    """When each searchable document that is past its `unavailable_after` expired, by its URL's id."""
    return {row[0]: row[1] for row in db.execute(f"SELECT url_id, expires {_EXPIRED}", (now,))}
