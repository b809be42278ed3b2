"""Reading documents from the cluster, on a machine that has no store."""

import time
from collections.abc import Iterator, Sequence
from typing import Any

from search.index.engines.opensearch.cluster import Cluster
from search.index.engines.opensearch.mapping import STORED, URL_KEY, stored_from, url_key
from search.store.documents import StoredDocument

_AT_ONCE = 1000


class ClusterDocuments:
    def __init__(self, cluster: Cluster, index: str) -> None:
        self._cluster, self._index = cluster, index

    def many(self, ids: Sequence[int]) -> dict[int, StoredDocument]:
        found = (stored_from(hit["_source"]) for hit in self._hits("id", ids, "json"))
        return {stored.id: stored for stored in found if not _has_expired(stored)}

    def urls_of(self, ids: Sequence[int]) -> dict[int, str]:
        return {int(hit["_id"]): hit["_source"][STORED]["url"] for hit in self._hits("id", ids, "url")}

    def at_key(self, key: str) -> StoredDocument | None:
        found = (stored_from(hit["_source"]) for hit in self._hits(URL_KEY, [url_key(key)], "json"))
        return next((stored for stored in found if not _has_expired(stored)), None)

    def _hits(self, field: str, values: Sequence[int | str], part: str) -> Iterator[dict[str, Any]]:
        for start in range(0, len(values), _AT_ONCE):
            some = list(values[start : start + _AT_ONCE])
            body = {"query": {"terms": {field: some}}, "size": len(some), "_source": f"{STORED}.{part}"}
            yield from self._cluster.search(self._index, body)["hits"]["hits"]


def _has_expired(stored: StoredDocument) -> bool:
    return stored.document.expires is not None and stored.document.expires <= time.time()
