"""Finding the documents that may be like a given one, at a cost that does not grow with the collection."""

import json
from collections import defaultdict
from collections.abc import Iterable

from search.store.database import Database
from search.store.documents import StoredDocument

_PER_BAND = 12
_CANDIDATES = 6


class Likeness:
    def __init__(self, db: Database) -> None:
        self._db = db

    def candidates(self, stored: StoredDocument, bands: Iterable[int]) -> list[int]:
        """Searchable documents with its digest, tied to it by rel=canonical, or sharing bands with it."""
        exact = self._db.column(
            "SELECT id FROM (SELECT id, source FROM documents WHERE digest = ? AND searchable = 1 AND id != ? LIMIT 50)"
            " ORDER BY source IS ? DESC LIMIT ?",
            (stored.digest, stored.id, stored.source, _CANDIDATES),
        )
        tied = self._db.column(
            "SELECT d.id FROM urls u JOIN documents d ON d.url_id = u.id WHERE u.key = ? AND d.searchable UNION ALL"
            " SELECT * FROM (SELECT id FROM documents WHERE canonical = ? AND canonical != url AND searchable LIMIT 3)",
            (stored.document.canonical, stored.document.url),
        )
        return [other for other in dict.fromkeys(exact + tied + self._near(stored.id, bands)) if other != stored.id]

    def urls_with_digest(self, digest: str) -> list[str]:
        return self._db.column("SELECT url FROM documents WHERE digest = ? LIMIT 20", (digest,))

    def story_date(self, story: int) -> float | None:
        published: float | None = self._db.value("SELECT published FROM documents WHERE id = ?", (story,))
        return published

    def _near(self, document_id: int, bands: Iterable[int]) -> list[int]:
        shared: dict[int, list[float]] = defaultdict(list)
        newest = "SELECT document_id FROM bands WHERE band = value ORDER BY document_id DESC LIMIT ?"
        each = f"SELECT json_group_array(document_id) FROM ({newest})"
        query = f"SELECT json_group_array(json(({each}))) FROM json_each(?)"
        for members in json.loads(self._db.value(query, (_PER_BAND, json.dumps(list(bands))))):
            for member in members:
                # A crowded band comes from a site's template, and says little.
                shared[member].append(1 / len(members))
        shared.pop(document_id, None)
        likely = [member for member, weights in shared.items() if len(weights) > 1 or weights[0] > 1 / _PER_BAND]
        return sorted(likely, key=lambda member: -sum(shared[member]))[:_CANDIDATES]
