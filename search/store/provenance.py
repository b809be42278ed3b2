"""How documents were found, and the links between pages."""

from collections.abc import Iterator
from typing import NamedTuple

from search.store.database import Database
from search.store.urls import Origin


class Provenance(NamedTuple):
    depth: int | None
    referrer: str | None


class Edge(NamedTuple):
    origin: str
    target: str
    anchor: str


def provenance(db: Database, url_id: int) -> Provenance:
    """A URL's depth and referrer. An imported document has neither."""
    row = db.one(
        "SELECT u.depth, r.url FROM urls u LEFT JOIN urls r ON r.id = u.referrer_id WHERE u.id = ? AND u.origin != ?",
        (url_id, Origin.IMPORTED),
    )
    return Provenance(*row) if row else Provenance(None, None)


def linking_pages(db: Database) -> Iterator[int]:
    """The id of every URL that has links, read in steps so that no transaction stays open."""
    last = 0
    while ids := db.column("SELECT DISTINCT from_id FROM links WHERE from_id > ? ORDER BY from_id LIMIT 500", (last,)):
        yield from ids
        last = ids[-1]


def links_from(db: Database, url_id: int) -> list[Edge]:
    rows = db.execute(
        "SELECT f.url, t.url, l.anchor FROM links l JOIN urls f ON f.id = l.from_id JOIN urls t ON t.id = l.to_id "
        "WHERE l.from_id = ?",
        (url_id,),
    )
    return [Edge(*row) for row in rows]
