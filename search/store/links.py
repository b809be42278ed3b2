"""Writing the link graph, and the counts of inbound links that go with it."""

import json
from collections.abc import Collection

from search.store.database import Database
from search.store.urls import UrlRow

_AMONG = "IN (SELECT value FROM json_each(?))"


class LinkTable:
    def __init__(self, db: Database) -> None:
        self._db = db

    def replace(self, page: UrlRow, anchors: dict[int, str]) -> None:
        """Set a page's links, given as anchor text by target id."""
        before = dict(map(tuple, self._db.execute("SELECT to_id, anchor FROM links WHERE from_id = ?", (page.id,))))
        if before == anchors:
            return
        dropped, added = before.keys() - anchors.keys(), anchors.keys() - before.keys()
        written = {target: text for target, text in anchors.items() if before.get(target) != text}
        self._db.execute_many("DELETE FROM links WHERE from_id = ? AND to_id = ?", [(page.id, to) for to in dropped])
        self._db.execute_many("REPLACE INTO links VALUES (?, ?, ?)", [(page.id, *link) for link in written.items()])
        change = self._db.next_change()
        for targets, step in ((dropped, -1), (added, 1), (written.keys() - added, 0)):
            if targets:
                self._count(page, targets, step, change)

    def redirect(self, old: UrlRow, new: UrlRow) -> None:
        """Point the links to a page that moved at its new URL."""
        if not self._db.value("SELECT 1 FROM links WHERE to_id = ? LIMIT 1", (old.id,)):
            return
        self._db.execute(
            "UPDATE OR IGNORE links SET to_id = ? WHERE to_id = ? AND from_id != ?", (new.id, old.id, new.id)
        )
        self._db.execute("DELETE FROM links WHERE to_id = ?", (old.id,))
        self._db.execute(
            "UPDATE urls SET inlinks = (SELECT count(*) FROM links WHERE to_id = urls.id), relinked = ?"
            " WHERE id IN (?, ?)",
            (self._db.next_change(), old.id, new.id),
        )

    def _count(self, page: UrlRow, targets: Collection[int], step: int, change: int) -> None:
        ids = json.dumps(list(targets))
        self._db.execute(f"UPDATE urls SET inlinks = inlinks + ?, relinked = ? WHERE id {_AMONG}", (step, change, ids))
        self._db.execute(
            "UPDATE hosts SET inlinks = max(0, inlinks + ?)"
            f" WHERE host IN (SELECT host FROM urls WHERE id {_AMONG} AND host != ?)",
            (step, ids, page.host),
        )
