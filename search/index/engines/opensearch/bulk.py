"""Bulk writes. A document's version is its change number, so a write that is repeated or late does no harm."""

import time
from collections.abc import Iterable
from typing import Any

from search.errors import IndexUnavailableError
from search.index.engine import UnusableIndexError
from search.index.engines.opensearch.cluster import (
    WRITE_SECONDS,
    Cluster,
    OverloadedError,
    TooLargeError,
    as_json,
    reason_of,
)

_REQUEST_BYTES = 4_000_000
_PAUSES = (0.2, 0.5, 1.0, 2.0, 4.0)  # Seconds before each further try. After the last, the caller's turn comes.


def action(document_id: int, change: int, source: dict[str, Any] | None) -> bytes:
    """Replace a document, or with no source delete it. Its links change without its number, hence "gte"."""
    target = {"_id": str(document_id), "version": change, "version_type": "external_gte"}
    lines = [{"delete": target}] if source is None else [{"index": target}, source]
    return b"".join(as_json(line) + b"\n" for line in lines)


def write(cluster: Cluster, alias: str, actions: Iterable[bytes]) -> None:
    """Returns only when the cluster has confirmed every one."""
    batch: list[bytes] = []
    size = 0
    for each in actions:
        if batch and size + len(each) > _REQUEST_BYTES:
            _send_all(cluster, alias, batch)
            batch, size = [], 0
        batch.append(each)
        size += len(each)
    if batch:
        _send_all(cluster, alias, batch)


def _send_all(cluster: Cluster, alias: str, actions: list[bytes]) -> None:
    for pause in (*_PAUSES, None):
        try:
            actions, reason = _send(cluster, alias, actions)
        except TooLargeError:
            if len(actions) == 1:
                raise
            _send_all(cluster, alias, actions[: len(actions) // 2])
            return _send_all(cluster, alias, actions[len(actions) // 2 :])
        except OverloadedError as error:
            reason = str(error)
        if not actions:
            return None
        if pause is None:
            raise IndexUnavailableError(reason)
        time.sleep(pause)
    return None


def _send(cluster: Cluster, alias: str, actions: list[bytes]) -> tuple[list[bytes], str]:
    """The actions that failed, and why the last did."""
    # With require_alias, writing does not make a deleted index again, empty and without its mappings.
    options = {"require_alias": "true", "timeout": "10s", "filter_path": "items.*.status,items.*.error"}
    items = cluster.ask("POST", f"/{alias}/_bulk", b"".join(actions), seconds=WRITE_SECONDS, **options).get("items", ())
    if len(items) != len(actions):
        return actions, f"OpenSearch at {cluster.url} did not confirm a write."
    failed, reason = [], ""
    for each, item in zip(actions, items, strict=True):
        (outcome,) = item.values()
        if not (error := outcome.get("error")) or error["type"] == "version_conflict_engine_exception":
            continue
        if error["type"] == "index_not_found_exception":
            raise UnusableIndexError("The index is missing.")
        failed.append(each)
        reason = f"OpenSearch at {cluster.url} did not take a document (HTTP {outcome['status']}). {reason_of(error)}"
    return failed, reason
