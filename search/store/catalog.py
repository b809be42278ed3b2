"""What the indexer reads: changed documents, the anchor text of links, and the link graph."""

import itertools
import json
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from search.store.database import Database

_AMONG = "IN (SELECT value FROM json_each(?))"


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
        f"SELECT id, url FROM documents WHERE searchable AND id {_AMONG}",
        (json.dumps(list(document_ids)),),
    )
    return {row[0]: row[1] for row in rows}


def last_changes(db: Database, document_ids: Sequence[int]) -> list[Change]:
    rows = db.execute(f"SELECT change, id FROM documents WHERE id {_AMONG}", (json.dumps(list(document_ids)),))
    return [Change(*row) for row in rows]


def url_ids(db: Database) -> Iterator[tuple[int, int]]:
    """The id of each searchable document, and that of its URL."""
    return ((row[0], row[1]) for row in db.execute("SELECT id, url_id FROM documents WHERE searchable"))


def relinked(db: Database, document_ids: Sequence[int], after: int) -> list[int]:
    """Those of the documents whose inbound links have changed since a change."""
    return db.column(
        f"SELECT d.id FROM documents d JOIN urls u ON u.id = d.url_id WHERE d.id {_AMONG} AND u.relinked > ?",
        (json.dumps(list(document_ids)), after),
    )


def anchors(db: Database, document_ids: Sequence[int], limit: int) -> dict[int, list[tuple[str, int]]]:
    """For each document that has any, the commonest texts of the links to it, and how many pages use each."""
    rows = db.execute(
        "SELECT d.id, l.anchor, count(*) FROM documents d JOIN links l ON l.to_id = d.url_id "
        f"WHERE d.id {_AMONG} AND l.from_id != l.to_id AND l.anchor != '' GROUP BY 1, 2 ORDER BY 1, 3 DESC, 2",
        (json.dumps(list(document_ids)),),
    )
    groups = itertools.groupby(rows, lambda row: int(row[0]))
    return {each: [(row[1], row[2]) for row in itertools.islice(group, limit)] for each, group in groups}


def outbound_links(db: Database) -> Iterator[tuple[int, str, str]]:
    """Each page that has links: its URL's id, its host, and the ids that it links to, with spaces between."""
    rows = db.execute(
        "SELECT from_id, (SELECT host FROM urls WHERE id = from_id), group_concat(to_id, ' ') "
        "FROM links WHERE from_id != to_id GROUP BY from_id"
    )
    return ((row[0], row[1], row[2]) for row in rows)
