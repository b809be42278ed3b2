"""One vertical's index in a cluster. Its name is an alias, and the indexer's state is in the mappings' `_meta`."""

import itertools
import os
import re
from collections.abc import Hashable, Iterable, Mapping
from contextlib import suppress
from typing import Any, NamedTuple

from search.errors import IndexRefusedError, IndexUnavailableError
from search.index.confirmed import note_checkpoint
from search.index.engine import Entry, IndexState, UnusableIndexError
from search.index.engines.opensearch import bulk
from search.index.engines.opensearch.cluster import WRITE_SECONDS, Cluster
from search.index.engines.opensearch.mapping import index_definition, source_of
from search.index.engines.opensearch.snapshot import OpenSearchSnapshot
from search.index.schema import Schema
from search.vertical import Vertical


class _Index(NamedTuple):
    name: str
    state: str  # As JSON. Empty until it is first published.
    shards: int


class OpenSearchEngine:
    def __init__(self, vertical: Vertical, schema: Schema, store: str | None) -> None:
        """`store` is the identity of the store that the index must belong to. With none, it may only be read."""
        self._vertical, self._schema, self._store = vertical, schema, store
        self._cluster = Cluster(vertical)
        self._alias = vertical.opensearch.index or _index_name(vertical.name)
        self._building = f"{self._alias}@building"  # No name in a vertical file has an "@".
        self._written = self._alias

    def stamp(self) -> Hashable:
        return self._published()

    def snapshot(self) -> OpenSearchSnapshot:
        index = self._published()
        return OpenSearchSnapshot(
            self._cluster, self._alias, IndexState.from_json(index.state), self._schema, index.shards
        )

    def resume(self) -> IndexState:
        self._written = self._alias
        return IndexState.from_json(self._published().state)

    def verify(self) -> None:
        """The cluster checks its own files."""

    def start_afresh(self) -> None:
        self._behind(self._alias)
        if abandoned := self._behind(self._building):
            self._change("DELETE", f"/{abandoned.name}")
        definition = index_definition(self._schema, self._vertical.opensearch)
        definition["aliases"] = {self._building: {}}
        definition["mappings"]["_meta"] = self._meta("")
        self._change("PUT", f"/{self._alias}@{os.urandom(4).hex()}", definition)
        self._written = self._building

    def write(self, entries: Iterable[Entry], changes: Mapping[int, int]) -> None:
        left = dict(changes)
        replacing = (
            bulk.action(each.stored.id, left.pop(each.stored.id), source_of(each, self._schema)) for each in entries
        )
        deleting = (bulk.action(each, left[each], None) for each in changes if each in left)
        bulk.write(self._cluster, self._written, itertools.chain(replacing, deleting))

    def publish(self, state: IndexState) -> None:
        shards = self._change("POST", f"/{self._written}/_refresh")["_shards"]
        if shards["failed"]:
            raise IndexUnavailableError(f"A part of the index {self._alias} at {self._cluster.url} does not answer.")
        self._change("PUT", f"/{self._written}/_mapping", {"_meta": self._meta(state.to_json())})
        if self._written == self._building:
            self._swap()
        note_checkpoint(self._vertical, state.checkpoint)

    def _swap(self) -> None:
        """In one step, the alias moves to the new index and the old one is deleted."""
        old, new = self._behind(self._alias), self._behind(self._building)
        if new is None:
            raise UnusableIndexError("The index is missing.")
        actions = [
            {"add": {"index": new.name, "alias": self._alias}},
            {"remove": {"index": new.name, "alias": self._building}},
            *([{"remove_index": {"index": old.name}}] if old else []),
        ]
        self._change("POST", "/_aliases", {"actions": actions})
        self._written = self._alias

    def _meta(self, state: str) -> dict[str, Any]:
        return {"searchbot": {"store": self._store, "state": state}}

    def _change(self, method: str, path: str, body: object = None) -> Any:
        return self._cluster.ask(method, path, body, seconds=WRITE_SECONDS)

    def _published(self) -> _Index:
        if (index := self._behind(self._alias)) is None:
            raise UnusableIndexError("The index is missing.")
        return index

    def _behind(self, alias: str) -> _Index | None:
        """The index that has an alias. One that is not this store's own is refused, so it is never changed."""
        wanted = "*.mappings._meta,*.settings.index.number_of_shards"
        try:
            found = self._cluster.ask("GET", f"/{alias}", local="true", filter_path=wanted)
        except UnusableIndexError:
            with suppress(UnusableIndexError):  # A cluster that is starting knows no index yet. Only a search says so.
                self._cluster.search(alias, {"size": 0})
                raise IndexUnavailableError(f"The index {alias} is being built. Try again in a moment.") from None
            return None
        name, index = next(iter(found.items()), (alias, found))
        ours = index.get("mappings", {}).get("_meta", {}).get("searchbot")
        if ours and len(found) == 1 and name != alias and self._store in (None, ours["store"]):
            return _Index(name, ours["state"], int(index["settings"]["index"]["number_of_shards"]))
        raise IndexRefusedError(
            f"The index {self._alias} at {self._cluster.url} belongs to another {'store' if ours else 'program'}. "
            f"Set another opensearch.index in {self._vertical.path.name}, or delete {name} in the cluster."
        )


def _index_name(vertical: str) -> str:
    return re.sub(r"[^a-z0-9_.-]", "-", vertical.lower()).lstrip("_.-") or "searchbot"
