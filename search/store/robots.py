"""The last robots.txt of each origin that has a start URL, feed or root sitemap."""

from collections.abc import Iterator

from search.store.database import Database


def text(db: Database, origin: str) -> str:
    return str(db.setting(f"robots {origin}") or "")


def save(db: Database, origin: str, text: str) -> None:
    db.set_setting(f"robots {origin}", text)


def governed(db: Database, origin: str) -> Iterator[tuple[int, str, str]]:
    """The id, URL and state of the origin's pages that new rules could take out of the results or let in."""
    query = (
        "SELECT id, url, state FROM urls WHERE key >= :origin || '/' AND key < :origin || '0'"
        " AND state IN ('indexed', 'duplicate', 'robots') AND due IS NOT NULL"
    )
    return map(tuple, db.execute(query, {"origin": origin}).fetchall())
