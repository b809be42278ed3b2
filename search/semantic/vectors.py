"""The vector index: a usearch graph over vectors of one byte a dimension, which searches map into memory.

A passage's key is its document's id and a checksum of its text, so the keys alone tell what is embedded already.
"""

import zlib
from collections.abc import Iterable
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from numpy.typing import NDArray

from search.document import Document, Section
from search.passages import Cut, cuts
from search.semantic.models import UnavailableError, Vectors

if TYPE_CHECKING:
    from usearch.index import Index

Keys = NDArray[np.uint64]

_MAX_COMPARED = 20_000  # Up to so many vectors are compared one by one, which is exact and as quick as the graph.
_CANDIDATES = 400  # The least that a walk through the graph keeps in sight.
_BITS = np.uint64(32)


class Embeddable(NamedTuple):
    cut: Cut
    text: str  # What the model reads: the passage under its title and headings.


def embeddables(document_id: int, document: Document) -> dict[int, Embeddable]:
    """A document's passages by their keys. One with no text, such as an image, has its title as its only passage."""
    text, found = document.own_text, {}
    for cut in cuts(document) or [Cut(0, 0, Section(0, 0))]:
        above = " > ".join(dict.fromkeys(filter(None, (document.title, *cut.section.headings))))
        if read := f"{above}\n{' '.join(text[cut.start : cut.end].split())}".strip():
            found[document_id << 32 | zlib.crc32(read.encode(errors="replace"))] = Embeddable(cut, read)
    return found


def document_of(key: int) -> int:
    return key >> 32


class VectorIndex:
    def __init__(self, graph: "Index") -> None:
        self._graph = graph

    @classmethod
    def new(cls, dimensions: int) -> "VectorIndex":
        from usearch.index import Index

        return cls(Index(ndim=dimensions, metric="cos", dtype="i8", expansion_search=_CANDIDATES))

    @classmethod
    def open(cls, path: Path, *, mapped: bool) -> "VectorIndex":
        """Raises ValueError if the file is missing or damaged."""
        from usearch.index import Index

        try:
            graph = Index.restore(path, view=mapped)
        except RuntimeError as error:
            raise ValueError(error) from None
        if graph is None:
            raise ValueError(f"{path} is missing.")
        graph.expansion_search = _CANDIDATES  # type: ignore[misc]  # Its setter is missing from the stubs.
        return cls(graph)

    def __len__(self) -> int:
        return len(self._graph)

    @property
    def dimensions(self) -> int:
        return self._graph.ndim

    @cached_property
    def keys(self) -> Keys:
        """In order, as they were when they were first asked for after the last `save`."""
        return np.sort(np.asarray(self._graph.keys, np.uint64)) if len(self) else np.empty(0, np.uint64)

    def keys_of(self, document_ids: Iterable[int]) -> Keys:
        lowest = np.fromiter(document_ids, np.uint64) << _BITS
        starts, ends = (np.searchsorted(self.keys, bound) for bound in (lowest, lowest + (np.uint64(1) << _BITS)))
        counts = ends - starts
        return self.keys[np.repeat(ends - np.cumsum(counts), counts) + np.arange(counts.sum())]

    def has(self, key: int) -> bool:
        return bool(self._graph.contains(key))

    def add(self, keys: list[int], vectors: Vectors) -> None:
        self._check(vectors)
        self._graph.add(np.array(keys, np.uint64), _quantised(vectors))

    def remove(self, keys: list[int]) -> None:
        self._graph.remove(np.array(keys, np.uint64))

    def save(self, path: Path) -> None:
        self._graph.save(path)
        self.__dict__.pop("keys", None)

    def vectors(self, keys: Keys) -> Vectors:
        rows = np.array(self._graph.get(keys), np.float32).reshape(len(keys), self.dimensions)
        return np.asarray(rows / np.maximum(np.linalg.norm(rows, axis=1, keepdims=True), 1), np.float32)

    def nearest(self, vector: Vectors, count: int, among: Keys | None = None) -> dict[int, float]:
        """The keys of the closest passages with their cosines, closest first."""
        from usearch.index import MetricKind, search  # type: ignore[attr-defined]

        self._check(vector)
        query = _quantised(vector[None])[0]
        if not len(self) or (among is not None and not len(among)):
            return {}
        if among is None:
            found = self._graph.search(query, count, exact=len(self) <= _MAX_COMPARED, threads=1)
            keys, distances = found.keys, found.distances
        elif len(among) <= _MAX_COMPARED:
            rows = np.array(self._graph.get(among))
            found = search(rows, query, min(count, len(among)), MetricKind.Cos, exact=True, threads=1)
            keys, distances = among[found.keys], found.distances
        else:
            # usearch cannot filter from Python, so ask for as many more as the filter takes away.
            found = self._graph.search(query, count * len(self) // len(among), threads=1)
            allowed = np.isin(found.keys, among)
            keys, distances = found.keys[allowed][:count], found.distances[allowed][:count]
        return dict(zip(keys.tolist(), (1 - distances).tolist(), strict=True))

    def _check(self, vectors: Vectors) -> None:
        if vectors.shape[-1] != self.dimensions:
            raise UnavailableError(
                f"The model gives {vectors.shape[-1]} dimensions, and the stored vectors have {self.dimensions}. "
                "Set `model` to its name, and the next crawl embeds everything with it."
            )


def _quantised(vectors: Vectors) -> NDArray[np.int8]:
    """A cosine ignores length, so each vector is stretched to use the whole byte."""
    return np.asarray(np.rint(vectors * 127 / np.maximum(np.abs(vectors).max(axis=1, keepdims=True), 1e-9)), np.int8)
