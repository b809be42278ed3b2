"""Bringing the vectors up to date with the store, by its change numbers.

Vectors are saved into a new file, which `VectorState` then names, so a kill costs only the work since the last save.
"""

import os
import time
import uuid
from contextlib import suppress

from search.semantic import nonsense
from search.semantic.models import Model
from search.semantic.state import VectorState, checksum_of, folder_of
from search.semantic.vectors import VectorIndex, document_of, embeddables
from search.store import catalog
from search.store.database import Database
from search.store.documents import Documents
from search.vertical import Vertical

_DOCUMENTS_AT_ONCE = 8
_PASSAGES_AT_ONCE = 32
_PASSAGES_IN_A_STEP = 256  # So a book is saved, and its progress shown, many times before its end.
_SAVE_EVERY = 5.0  # Seconds at least,
_SAVING_SHARE = 0.05  # and saving takes at most this share of the time.


class Embedder:
    """Only one may work on a vertical at a time: hold `state.lock_of`."""

    def __init__(self, vertical: Vertical, db: Database, *, review: bool = False) -> None:
        """With `review`, every document is compared with the vectors again. Those that agree are not embedded."""
        self._vertical, self._db = vertical, db
        self._model = Model.of(vertical)
        self.embedded = 0  # Passages, by this object.
        self._unsaved: dict[int, set[int]] = {}  # The keys of the documents that changed since the last save.
        self._is_changed = False
        self._save_at = time.monotonic() + _SAVE_EVERY
        self._timed = (time.monotonic(), 0)  # Since when the rate is measured, and the documents done since then.
        self.state, self._index = self._resume()
        if review or not self.state.belongs_to(db):
            self._start_review()

    def step(self) -> bool:
        """Take in a few changes. False if there were none, and then all is saved."""
        changes = catalog.changes(self._db, self.state.checkpoint, _DOCUMENTS_AT_ONCE)
        documents = Documents(self._db).many([change.document_id for change in changes])
        wanted = {
            id_: embeddables(id_, stored.document) if (stored := documents.get(id_)) and stored.searchable else {}
            for _, id_ in changes
        }
        missing = [(key, each.text) for id_ in wanted for key, each in wanted[id_].items() if not self._has(key)]
        self._add(dict(missing[:_PASSAGES_IN_A_STEP]))
        later = dict(missing[_PASSAGES_IN_A_STEP:])
        for id_, passages in wanted.items():
            self._remove(self._keys_of(id_) - passages.keys())
            self._unsaved[id_] = passages.keys() - later.keys()
        if changes:
            self.state.error = ""
        if changes and not later:
            self.state.checkpoint = changes[-1].number
            self._timed = (self._timed[0], self._timed[1] + len(changes))
        if (self._unsaved or self._is_changed) and (not changes or time.monotonic() > self._save_at):
            self.save()
        if not changes:
            self._timed = (time.monotonic(), 0)
        return bool(changes)

    def save(self) -> None:
        if self._index is None and self.state.error and (saved := VectorState.read(self._vertical)) and saved.file:
            return  # A new model that does not work, perhaps by a typo, must not cost the vectors of the old one.
        began, folder = time.monotonic(), folder_of(self._vertical)
        if self._index is not None and self._is_changed:
            path = folder / f"{uuid.uuid4().hex}.usearch"
            self._index.save(path)
            with path.open("rb+") as file:
                os.fsync(file.fileno())
            self.state.file, self.state.checksum, self.state.passages = path.name, checksum_of(path), len(self._index)
            self.state.reached = nonsense.reached(self._index, self.state.decoys)
            if self._timed[1]:
                self.state.rate = self._timed[1] / (began - self._timed[0])
        self.state.write(self._vertical)
        self._unsaved, self._is_changed = {}, False
        for old in folder.glob("*.usearch"):
            if old.name != self.state.file:
                with suppress(OSError):  # Windows keeps a file that a search has mapped. The next save tries again.
                    old.unlink()
        self._save_at = time.monotonic() + max(_SAVE_EVERY, (time.monotonic() - began) / _SAVING_SHARE)

    def _resume(self) -> tuple[VectorState, VectorIndex | None]:
        state = VectorState.read(self._vertical)
        if state and state.model == self._model.identity and state.file and state.is_sound(self._vertical):
            return state, VectorIndex.open(folder_of(self._vertical) / state.file, mapped=False)
        return VectorState(self._model.identity, catalog.identity(self._db)), None

    def _start_review(self) -> None:
        self.state.store, self.state.checkpoint = catalog.identity(self._db), 0
        if self._index is not None:
            searchable = catalog.searchable(self._db)
            self._remove({key for key in self._index.keys.tolist() if document_of(key) not in searchable})

    def _has(self, key: int) -> bool:
        return self._index is not None and self._index.has(key)

    def _keys_of(self, document_id: int) -> set[int]:
        if document_id in self._unsaved:
            return self._unsaved[document_id]
        return set() if self._index is None else set(self._index.keys_of([document_id]).tolist())

    def _add(self, texts: dict[int, str]) -> None:
        keys = sorted(texts, key=lambda key: len(texts[key]))  # A batch is padded to its longest text.
        for start in range(0, len(keys), _PASSAGES_AT_ONCE):
            batch = keys[start : start + _PASSAGES_AT_ONCE]
            vectors = self._model.passages([texts[key] for key in batch])
            if self._index is None:
                self.state.decoys = self._model.queries(nonsense.DECOYS).round(4).tolist()
                self._index = VectorIndex.new(vectors.shape[1])
            self._index.add(batch, vectors)
            self.embedded += len(batch)
            self._is_changed = True

    def _remove(self, keys: set[int]) -> None:
        if self._index is not None and keys:
            self._index.remove(list(keys))
            self._is_changed = True
