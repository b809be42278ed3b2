"""The document table: one row of numbers for each indexed document, and how far the index has got.

Filters, sorting, counts, folding and scores all work on its columns. The engine keeps it as its published state.
"""

import json
import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from search.analysis.terms import WHOLE
from search.index.engine import COUNTED, Entry, Integers
from search.store.documents import StoredDocument

LABELS = ("source", "site", "language", "type")  # Columns of positions in `Table.labels`.

_COLUMNS = {
    **dict.fromkeys(("id", "change", "story", "url_id"), "<i8"),
    "published": "<f8",  # NaN if it has no date.
    "link_rank": "<f4",  # 1 is the average.
    "anchors_digest": "<u4",
    **dict.fromkeys(LABELS, "<i4"),
    **{f"{name}_length": "<f4" for name in COUNTED},
}

Row = dict[str, float]


def _no_rows() -> dict[str, NDArray[Any]]:
    return {name: np.empty(0, kind) for name, kind in _COLUMNS.items()}


@dataclass
class DocumentTable:
    made_for: dict[str, str]  # All that the index depends on, apart from the documents.
    checkpoint: int = 0  # Documents are indexed up to this change,
    links_checkpoint: int = 0  # and anchors and link rank up to this one.
    last_document: tuple[int, int, str] | None = None  # The id, change and digest of the last to be indexed.
    labels: dict[str, list[str]] = field(default_factory=lambda: {name: [] for name in LABELS})
    columns: dict[str, NDArray[Any]] = field(default_factory=_no_rows)  # Sorted by id.

    def __post_init__(self) -> None:
        self._positions = {name: {label: at for at, label in enumerate(self.labels[name])} for name in LABELS}

    def __len__(self) -> int:
        return len(self.columns["id"])

    def __getitem__(self, name: str) -> NDArray[Any]:
        return self.columns[name]

    def row_for(self, stored: StoredDocument, entry: Entry) -> Row:
        document = stored.document
        row: Row = {"id": stored.id, "change": stored.change, "story": stored.story, "url_id": stored.url_id}
        row["published"] = math.nan if document.published is None else document.published
        for name, label in zip(LABELS, (stored.source, stored.host, document.language, document.type), strict=True):
            row[name] = self._position(name, label or "")
        return row | lengths(entry)

    def replace(self, document_ids: Sequence[int], rows: Sequence[Row]) -> None:
        """Take out these documents and put in those rows. A document that stays keeps what its links gave it."""
        added = {name: np.array([row.get(name, 0) for row in rows], kind) for name, kind in _COLUMNS.items()}
        known = np.isin(added["id"], self["id"])
        for name in ("link_rank", "anchors_digest", "anchors_length"):
            added[name][known] = self[name][self.rows_of(added["id"][known])]
        kept = ~np.isin(self["id"], document_ids)
        order = np.argsort(np.concatenate([self["id"][kept], added["id"]]), kind="stable")
        for name in _COLUMNS:
            self.columns[name] = np.concatenate([self[name][kept], added[name]])[order]

    def rows_of(self, document_ids: Integers) -> Integers:
        """For ids that are in the table."""
        return np.searchsorted(self["id"], document_ids)

    def to_bytes(self) -> bytes:
        head = [self.made_for, self.checkpoint, self.links_checkpoint, self.last_document, self.labels, len(self)]
        return b"".join([json.dumps(head).encode(), b"\n", *(self[name].data for name in _COLUMNS)])

    @staticmethod
    def purpose_of(state: bytes) -> dict[str, str]:
        """`made_for` alone, which every version can read."""
        return dict(json.loads(state[: state.index(b"\n")])[0])

    @classmethod
    def from_bytes(cls, state: bytes) -> Self:
        offset = state.index(b"\n") + 1
        made_for, checkpoint, links_checkpoint, last, labels, size = json.loads(state[:offset])
        columns = {}
        for name, kind in _COLUMNS.items():
            columns[name] = np.frombuffer(state, kind, size, offset).copy()
            offset += columns[name].nbytes
        return cls(made_for, checkpoint, links_checkpoint, last and tuple(last), labels, columns)

    def _position(self, name: str, label: str) -> int:
        if label not in self._positions[name]:
            self._positions[name][label] = len(self.labels[name])
            self.labels[name].append(label)
        return self._positions[name][label]


def lengths(entry: Entry) -> Row:
    return {f"{name}_length": sum(counts.values()) / WHOLE for name, counts in entry.counted.items()}
