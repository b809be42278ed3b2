"""What a list of hits tells about their stored copies. No text is unpacked for it."""

import json
from collections.abc import Sequence
from typing import NamedTuple

from search import urls
from search.store.database import Database


class StoredCopy(NamedTuple):
    source: str | None
    may_be_shown: bool
    is_edited: bool


def stored_copies(db: Database, addresses: Sequence[str]) -> dict[str, StoredCopy]:
    """By the URL of each document that has one."""
    rows = db.execute(
        "SELECT d.url, d.source, d.noarchive, d.version FROM urls u JOIN documents d ON d.url_id = u.id"
        " WHERE u.key IN (SELECT value FROM json_each(?))",
        (json.dumps([urls.key(url) for url in addresses]),),
    )
    return {url: StoredCopy(source, not noarchive, version > 1) for url, source, noarchive, version in rows}
