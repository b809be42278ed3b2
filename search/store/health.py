"""Counts that tell whether a source is broken."""

from typing import NamedTuple

from search import causes
from search.store.database import Database


class Share(NamedTuple):
    """So many of a source's pages, with the commonest reason among them."""

    pages: int
    total: int
    reason: str


_FETCHED_PAGES = "FROM urls WHERE source = :source AND role = 'page' AND fetched >= :since AND due IS NOT NULL"


def failing(db: Database, source: str, since: float = 0.0, *, indexed_only: bool = False) -> Share:
    """Of the pages last fetched after a time, those whose fetch failed. Dead links and redirects do not count."""
    states = "state = 'indexed'" if indexed_only else "state NOT IN ('gone', 'moved', 'robots')"
    query = f"SELECT trouble, count(*) {_FETCHED_PAGES} AND {states} GROUP BY 1 ORDER BY 2 DESC"
    counts = {row[0]: row[1] for row in db.execute(query, {"source": source, "since": since})}
    sound = counts.pop("", 0)
    return _share(counts, sound)


def lost(db: Database, source: str, since: float, searchable: int) -> Share:
    """Of the documents, those that the site has taken out of the results after a time, or turned into duplicates.

    One that has moved is lost only if its new address gives nothing, as a sign-in page on another host does.
    """
    rows = db.execute(
        "SELECT u.reason, count(*) FROM documents d JOIN urls u ON u.id = d.url_id"
        " LEFT JOIN urls target ON target.id = u.target_id AND u.state = 'moved'"
        " WHERE d.source = :source AND NOT d.searchable AND ("
        "  (ifnull(target.state, u.state) IN ('gone', 'rejected', 'noindex', 'robots', 'hub')"
        "   OR target.state IN ('out_of_scope', 'failing')) AND d.hidden >= :since AND d.expires IS NULL"
        "  OR u.state = 'duplicate' AND d.version > 1 AND d.changed >= :since"
        ") GROUP BY 1 ORDER BY 2 DESC",
        {"source": source, "since": since},
    )
    return _share({row[0]: row[1] for row in rows}, searchable)


def unindexed(db: Database, checkpoint: int) -> dict[str, int]:
    """How many searchable documents of each source have changed since the index's checkpoint."""
    query = "SELECT ifnull(source, ''), count(*) FROM documents WHERE change > ? AND searchable GROUP BY 1"
    return {row[0]: row[1] for row in db.execute(query, (checkpoint,))}


def oldest_write(db: Database, after: int) -> float | None:
    """When the first document to be changed after a change number was written."""
    query = "SELECT ifnull(written, fetched) FROM documents WHERE change > ? ORDER BY change LIMIT 1"
    written: float | None = db.value(query, (after,))
    return written


def _share(counts: dict[str, int], others: int) -> Share:
    return Share(sum(counts.values()), sum(counts.values()) + others, causes.load(next(iter(counts), "")))
