"""Finding the passages nearest to a query or a document. It only reads, and sees each save of the embedder."""

import logging
import threading
import time
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from search.document import Document
from search.passages import Cut
from search.semantic import nonsense
from search.semantic.models import Model, UnavailableError, Vectors, missing_extra
from search.semantic.state import VectorState, folder_of, stamp_of
from search.semantic.vectors import VectorIndex, document_of, embeddables
from search.store.database import Database
from search.vertical import Vertical

NEAREST_DOCUMENTS = 50
_NEAREST_PASSAGES = 200
_RETRY_SECONDS = 30  # A server that is down must not delay every search.

logger = logging.getLogger(__name__)


class _Saved(NamedTuple):
    vectors: VectorIndex
    decoys: Vectors
    reached: list[float]


@dataclass(frozen=True, slots=True)
class Nearness:
    """How near the documents are to one query."""

    index: VectorIndex
    vector: Vectors
    floor: float  # A document that is no nearer than this is not found by its meaning.
    cosines: dict[int, float] = field(default_factory=dict)  # Of the nearest documents' best passages, by id.

    @property
    def found(self) -> list[int]:
        return [id_ for id_, cosine in self.cosines.items() if cosine > self.floor]

    @property
    def best(self) -> float:
        return max(self.cosines.values(), default=-1.0)

    def scaled(self, cosines: Iterable[float]) -> list[float]:
        """1 for the nearest document's cosine, down to 0 for the last one's."""
        best, last = self.best, min(self.cosines.values())
        last = last if len(self.cosines) == NEAREST_DOCUMENTS and last < best else min(last, self.floor)
        return [max(0.0, (cosine - last) / (best - last)) for cosine in cosines]

    def passages(self, document_id: int, document: Document) -> dict[Cut, float]:
        """The cosine of each of a document's passages that is embedded."""
        cuts = {key: each.cut for key, each in embeddables(document_id, document).items() if self.index.has(key)}
        if not cuts:
            return {}
        cosines = self.index.vectors(np.array(list(cuts), np.uint64)) @ self.vector
        return dict(zip(cuts.values(), cosines.tolist(), strict=True))


class Meaning:
    """Safe to share between threads. Where vectors cannot be had, it answers None and logs why, once."""

    def __init__(self, vertical: Vertical, db: Database | None) -> None:
        self._vertical, self._db, self._model = vertical, db, Model.of(vertical)
        self._lock = threading.Lock()
        self._stamp: object = None
        self._saved: _Saved | None = None
        self._told = ""
        self._retry_at = 0.0
        self._embedded = lru_cache(256)(lambda text: self._model.queries([text])[0])  # For the next page of hits.

    def near_text(self, text: str, allowed: Callable[[], Sequence[int] | None]) -> Nearness | None:
        """`allowed` gives the ids of the documents that the query's filters leave, or None for all."""
        if time.monotonic() < self._retry_at:
            return None
        try:
            saved = self._current()
            try:
                vector = self._embedded(text)
            except UnavailableError:
                self._retry_at = time.monotonic() + _RETRY_SECONDS
                raise
            nearness = _nearest(saved, vector, allowed())
        except UnavailableError as error:
            self._tell(error)
            return None
        self._told = ""
        return nearness

    def near_document(self, document_id: int) -> Nearness | None:
        """By the mean of its passages. It needs no model."""
        with suppress(UnavailableError):
            saved = self._current()
            if len(keys := saved.vectors.keys_of([document_id])):
                mean = saved.vectors.vectors(keys).mean(axis=0)
                nearness = _nearest(saved, mean / np.linalg.norm(mean), None, extra=len(keys))
                nearness.cosines.pop(document_id, None)
                return nearness if nearness.found else None
        return None

    def _current(self) -> _Saved:
        with self._lock:
            # A save may replace the file between reading its name and opening it, which changes the stamp again.
            for _ in range(3):
                if (stamp := stamp_of(self._vertical)) != self._stamp:
                    self._saved, self._stamp = self._open(), stamp
            saved = self._saved
        if saved is None:
            name = self._vertical.name
            advice = f"There are no vectors to use. `searchbot crawl {name}` or `searchbot reindex {name}` makes them."
            raise UnavailableError(missing_extra(self._model) or advice)
        return saved

    def _open(self) -> _Saved | None:
        state = VectorState.read(self._vertical)
        if self._db and state and state.file and state.model == self._model.identity and state.belongs_to(self._db):
            with suppress(ValueError, ImportError):
                index = VectorIndex.open(folder_of(self._vertical) / state.file, mapped=True)
                return _Saved(index, np.array(state.decoys, np.float32), state.reached)
        return None

    def _tell(self, error: UnavailableError) -> None:
        if self._told != str(error):
            self._told = str(error)
            logger.warning("%s is searched by words only. %s", self._vertical.name, error)


def _nearest(saved: _Saved, vector: Vectors, allowed: Sequence[int] | None, extra: int = 0) -> Nearness:
    among = None if allowed is None else saved.vectors.keys_of(allowed)
    cosines: dict[int, float] = {}
    for key, cosine in saved.vectors.nearest(vector, _NEAREST_PASSAGES + extra, among).items():
        if len(cosines) < NEAREST_DOCUMENTS:
            cosines.setdefault(document_of(key), cosine)
    return Nearness(saved.vectors, vector, nonsense.floor(vector, saved.decoys, saved.reached), cosines)
