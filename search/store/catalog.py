"""What the indexer reads: changed documents, the anchor text of links, and the link graph."""

import json
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from search.store.database import Database


class Change(NamedTuple):
    number: int
    document_id: int


def identity(db: Database) -> str:
    return str(db.setting("identity"))


def newest_change(db: Database) -> int:
    return int(db.setting("change"))


def changes(db: Database, after: int, limit: int) -> list[Change]:
    """The first documents to be added, edited, hidden or deleted after a change."""
    rows = db.execute(
        "SELECT change, id FROM documents WHERE change > :after "
        "UNION ALL SELECT change, document_id FROM tombstones WHERE change > :after ORDER BY 1 LIMIT :limit",
        {"after": after, "limit": limit},
    )
    return [Change(*row) for row in rows]


def count_changes(db: Database, after: int) -> int:
    sql = "SELECT (SELECT count(*) FROM documents WHERE change > ?) + count(*) FROM tombstones WHERE change > ?"
    return int(db.column(sql, (after, after))[0])


def change_of(db: Database, document_id: int) -> tuple[int, str] | None:
    """A document's change number and digest."""
    row = db.one("SELECT change, digest FROM documents WHERE id = ?", (document_id,))
    return (row[0], row[1]) if row else None


def searchable(db: Database) -> dict[int, int]:
    """The change number of each searchable document."""
    return {row[0]: row[1] for row in db.execute("SELECT id, change FROM documents WHERE searchable")}


def urls_of(db: Database, document_ids: Sequence[int]) -> dict[int, str]:
    """Of those that are searchable."""
    rows = db.execute(
        "SELECT id, url FROM documents WHERE searchable AND id IN (SELECT value FROM json_each(?))",
        (json.dumps(list(document_ids)),),
    )
    return {row[0]: row[1] for row in rows}


def relinked(db: Database, after: int) -> list[int]:
    """The searchable documents that have changed, or whose inbound links have, since a change."""
    return db.column(
        "SELECT d.id FROM documents d JOIN urls u ON u.id = d.url_id "
        "WHERE d.searchable AND max(d.change, u.relinked) > ? ORDER BY d.id",
        (after,),
    )


def anchors(db: Database, document_id: int, limit: int) -> list[tuple[str, int]]:
    """The commonest texts of the links to a document, and how many pages use each."""
    rows = db.execute(
        "SELECT l.anchor, count(*) FROM documents d JOIN links l ON l.to_id = d.url_id "
        "WHERE d.id = ? AND l.from_id != l.to_id AND l.anchor != '' GROUP BY 1 ORDER BY 2 DESC, 1 LIMIT ?",
        (document_id, limit),
    )
    return [(row[0], row[1]) for row in rows]


def outbound_links(db: Database) -> Iterator[tuple[int, str, str]]:
    """Each page that has links: its URL's id, its host, and the ids that it links to, with spaces between."""
    rows = db.execute(
        "SELECT from_id, (SELECT host FROM urls WHERE id = from_id), group_concat(to_id, ' ') "
        "FROM links WHERE from_id != to_id GROUP BY from_id"
    )
    return ((row[0], row[1], row[2]) for row in rows)
