"""Whoosh segments: reading one, and making the postings of a new one from entries or from older segments."""

import heapq
import itertools
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from operator import itemgetter
from typing import Any

import numpy as np
from numpy.typing import NDArray

from search.index.engines.whoosh.codec import NUMBER, ArrayCodec, Numbers, Place, Postings, Term

Terms = Iterator[Term]

_NO_POSITIONS: Numbers = np.empty(0, NUMBER)


class Segment:
    """An open segment at one commit."""

    def __init__(self, reader: Any, records: NDArray[Any], deleted: Iterable[int]) -> None:
        self.reader = reader
        self.records = records  # The numbers of each document.
        self.live = np.ones(len(records), bool)
        self.live[list(deleted)] = False

    def postings(self, field: str, term: str) -> Postings | None:
        place = ArrayCodec.place(self.reader, field, term.encode())
        return ArrayCodec.postings(self.reader, place) if place else None

    def terms(self, field: str, prefix: bytes = b"") -> Iterator[tuple[bytes, Place]]:
        return ArrayCodec.places(self.reader, field, prefix)


class Inverter:
    """Collects one field of a batch of entries, and gives it back by term."""

    def __init__(self) -> None:
        self._numbers: dict[str, int] = defaultdict(itertools.count().__next__)
        self._documents: list[int] = []
        self._terms: list[Numbers] = []

    def add(self, document: int, terms: list[str]) -> None:
        if terms:
            self._documents.append(document)
            self._terms.append(np.fromiter(map(self._numbers.__getitem__, terms), NUMBER, len(terms)))

    def terms(self, *, ordered: bool) -> Terms:
        if not self._documents:
            return
        terms = np.concatenate(self._terms)
        # NumPy sorts 16-bit numbers by radix, which is several times as quick.
        order = np.argsort(terms.astype(np.min_scalar_type(len(self._numbers))), kind="stable")
        lengths = [len(each) for each in self._terms]
        terms, documents = terms[order], np.repeat(np.array(self._documents, NUMBER), lengths)[order]
        places = (
            np.concatenate([np.arange(each, dtype=NUMBER) for each in lengths])[order] if ordered else _NO_POSITIONS
        ).tobytes()
        firsts = np.flatnonzero(np.r_[True, (terms[1:] != terms[:-1]) | (documents[1:] != documents[:-1])])
        counts = np.diff(firsts, append=len(terms)).astype(NUMBER).tobytes()
        every = np.arange(len(self._numbers) + 1)
        # Bytes are cut and joined several times as quickly as small arrays.
        size, holders = NUMBER.itemsize, documents[firsts].tobytes()
        bounds, spans = ((size * np.searchsorted(each, every)).tolist() for each in (terms[firsts], terms))
        for term in sorted(self._numbers):
            number = self._numbers[term]
            start, end = bounds[number], bounds[number + 1]
            positions = places[spans[number] : spans[number + 1]]
            yield term.encode(), (end - start) // size, holders[start:end] + counts[start:end] + positions


def merged(segments: Sequence[Segment], field: str) -> Terms:
    """The terms of several segments as one, whose documents are their live ones in turn."""
    starts = itertools.accumulate((int(segment.live.sum()) for segment in segments), initial=0)
    streams = [_renumbered(segment, field, start) for segment, start in zip(segments, starts, strict=False)]
    for term, group in itertools.groupby(heapq.merge(*streams, key=itemgetter(0)), itemgetter(0)):
        parts = [postings for _, postings in group]
        arrays = (array for same_kind in zip(*parts, strict=True) for array in same_kind)
        yield term, sum(len(part.documents) for part in parts), b"".join(array.tobytes() for array in arrays)


def _renumbered(segment: Segment, field: str, start: int) -> Iterator[tuple[bytes, Postings]]:
    numbers = (np.cumsum(segment.live) - 1 + start).astype(NUMBER)
    has_deletions = not segment.live.all()
    for term, place in segment.terms(field):
        documents, counts, positions = ArrayCodec.postings(segment.reader, place)
        if has_deletions:
            live = segment.live[documents]
            positions = positions[np.repeat(live, counts)] if len(positions) else positions
            documents, counts = documents[live], counts[live]
        if len(documents):
            yield term, Postings(numbers[documents], counts, positions)
