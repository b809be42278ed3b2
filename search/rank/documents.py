"""Reading the documents that a search has found."""

from collections.abc import Sequence
from typing import Protocol

from search.store import catalog
from search.store.documents import Documents, StoredDocument


class DocumentSource(Protocol):
    """The store or, on a machine without one, an index that holds the documents too."""

    def many(self, ids: Sequence[int]) -> dict[int, StoredDocument]: ...

    def urls_of(self, ids: Sequence[int]) -> dict[int, str]: ...

    def at_key(self, key: str) -> StoredDocument | None: ...


class StoreSource(Documents):
    def urls_of(self, ids: Sequence[int]) -> dict[int, str]:
        return catalog.urls_of(self._db, ids)
