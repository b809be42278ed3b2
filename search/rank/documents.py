"""Reading the documents that a search has found from the store."""

from collections.abc import Sequence

from search.store import catalog
from search.store.documents import Documents


class StoreSource(Documents):
    def urls_of(self, ids: Sequence[int]) -> dict[int, str]:
        return catalog.urls_of(self._db, ids)
