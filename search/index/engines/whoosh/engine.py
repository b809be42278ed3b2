"""The default engine: Whoosh, in pure Python."""

import itertools
import math
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from search.index.engine import COUNTED, NO_KEYS, ORDERED, Entry, Integers
from search.index.engines.folder import FolderEngine
from search.index.engines.whoosh.codec import ArrayCodec, columns, fields, formats, index, reading
from search.index.engines.whoosh.segments import Inverter, Segment, Terms, merged

_FIELDS = sorted(COUNTED + ORDERED)
_SEGMENTS_PER_MERGE = 10
_LARGE_SEGMENT = 10_000  # Entries. Merging such segments would keep new pages waiting too long.


def _schema() -> Any:
    terms = {name: fields.FieldType(formats.Frequency(), None) for name in _FIELDS}
    return fields.Schema(key=fields.COLUMN(columns.NumericColumn("q")), **terms)


class WhooshEngine(FolderEngine):
    name = "whoosh"
    lasting_files = (".seg",)

    def __init__(self, data: Path) -> None:
        super().__init__(data)
        self._open: dict[str, Segment] = {}

    def snapshot(self) -> "WhooshSnapshot":
        state = self._read(thoroughly=False).state
        with self._guarded():
            whoosh = self._index()
            return WhooshSnapshot(state, self._segments(whoosh.storage, whoosh._segments()), self._guarded)

    def start_afresh(self) -> None:
        with self._guarded():
            index.create_in(str(self._new_folder()), _schema())

    def write(self, entries: Iterable[Entry], removed: Sequence[int]) -> None:
        with self._writer() as writer:
            segments = self._segments(writer.storage, writer.segments)
            for stored, segment in zip(writer.segments, segments, strict=True):
                for number in np.flatnonzero(np.isin(segment.keys, removed)).tolist():
                    stored.delete_document(number)
            inverters = _inverted(entries, writer)
            _add_terms(writer, lambda name: inverters[name].terms(ordered=name in ORDERED))
            writer.commit(mergetype=lambda _, stored: [each for each in stored if each.doc_count()])
        if crowd := _to_merge(writer.segments):
            self._merge({each.segment_id() for each in crowd})

    def _merge(self, names: set[str]) -> None:
        with self._writer() as writer:
            self._segments(writer.storage, writer.segments)
            segments = [segment for name, segment in self._open.items() if name in names]
            for segment in segments:
                for key in segment.keys[segment.live].tolist():
                    writer.add_document(key=key)
            _add_terms(writer, lambda name: merged(segments, name))
            writer.commit(mergetype=lambda _, stored: [each for each in stored if each.segment_id() not in names])

    @contextmanager
    def _writer(self) -> Iterator[Any]:
        with self._guarded():
            writer = self._index().writer(codec=ArrayCodec())
            try:
                yield writer
            except BaseException:
                with suppress(Exception):
                    writer.cancel()
                raise

    def _index(self) -> Any:
        return index.open_dir(str(self._current.path), schema=_schema())

    def _segments(self, storage: Any, stored: list[Any]) -> list[Segment]:
        """A segment's file never changes, so it is opened once. Its deletions do, and are read each time."""
        segments = {}
        for each in stored:
            if (known := self._open.get(each.segment_id())) and storage.file_exists(each.make_filename(".seg")):
                reader, keys = known.reader, known.keys
            else:
                reader = reading.SegmentReader(storage, _schema(), each)
                keys = np.array(reader.column_reader("key", translate=False).load(), np.int64)
            segments[each.segment_id()] = Segment(reader, keys, each.deleted_docs())
        self._open = segments
        return list(segments.values())


def _inverted(entries: Iterable[Entry], writer: Any) -> dict[str, Inverter]:
    inverters = {name: Inverter() for name in _FIELDS}
    for number, entry in enumerate(entries):
        writer.add_document(key=entry.key)
        for name, counts in entry.counted.items():
            inverters[name].add_counts(number, counts)
        for name, tokens in entry.ordered.items():
            inverters[name].add_tokens(number, tokens)
    return inverters


def _add_terms(writer: Any, terms_of: Callable[[str], Terms]) -> None:
    for name in _FIELDS:
        terms = terms_of(name)
        if first := next(terms, None):
            writer.fieldwriter.start_field(name, writer.schema[name])
            for term, postings in itertools.chain([first], terms):
                writer.fieldwriter.add_term(term, postings)
            writer.fieldwriter.finish_field()


def _to_merge(stored: list[Any]) -> list[Any]:
    """Ten segments of one order of size, so that an entry is rewritten only a few times; else those mostly deleted."""
    by_size = defaultdict(list)
    for each in stored:
        if 0 < each.doc_count() < _LARGE_SEGMENT:
            by_size[int(math.log10(each.doc_count()))].append(each)
    crowds = [crowd for _, crowd in sorted(by_size.items()) if len(crowd) >= _SEGMENTS_PER_MERGE]
    return crowds[0] if crowds else [each for each in stored if 0 < each.doc_count() * 2 < each.deleted_count()]


@dataclass(frozen=True)
class WhooshSnapshot:
    state: bytes
    _segments: list[Segment]
    _guarded: Callable[[], AbstractContextManager[None]]

    def keys(self) -> Integers:
        return np.concatenate([NO_KEYS, *(segment.keys[segment.live] for segment in self._segments)])

    def postings(self, field: str, term: str) -> tuple[Integers, Integers]:
        keys, counts = [NO_KEYS], [NO_KEYS]
        with self._guarded():
            for segment in self._segments:
                if found := segment.postings(field, term):
                    live = segment.live[found.documents]
                    keys.append(segment.keys[found.documents[live]])
                    counts.append(found.counts[live].astype(np.int64))
        return np.concatenate(keys), np.concatenate(counts)

    def phrase(self, field: str, places: Sequence[Sequence[str]], among: Integers | None = None) -> Integers:
        def starts(segment: Segment) -> Integers:
            found = _occurrences(segment, field, places[0])
            for offset, tokens in enumerate(places[1:], 1):
                if len(found):
                    found = _followed(found, _occurrences(segment, field, tokens), offset, offset)
            return found

        return self._having(starts)

    def near(self, field: str, first: str, second: str, distance: int, among: Integers | None = None) -> Integers:
        def meetings(segment: Segment) -> Integers:
            found = _occurrences(segment, field, [first])
            return (
                _followed(found, _occurrences(segment, field, [second]), -distance, distance) if len(found) else found
            )

        return self._having(meetings)

    def tokens(self, field: str, prefix: str) -> dict[str, int]:
        found: Counter[str] = Counter()
        with self._guarded():
            for segment in self._segments:
                for term, place in segment.terms(field, prefix.encode()):
                    found[term.decode()] += place.documents
        return found

    def _having(self, occurrences: Callable[[Segment], Integers]) -> Integers:
        keys = [NO_KEYS]
        with self._guarded():
            for segment in self._segments:
                having = np.zeros(len(segment.keys), bool)
                having[occurrences(segment) >> 32] = True
                keys.append(segment.keys[having & segment.live])
        return np.concatenate(keys)


def _occurrences(segment: Segment, field: str, tokens: Sequence[str]) -> Integers:
    """Rising numbers with the document in their upper half and the position in the lower."""
    found: list[Integers] = [
        np.repeat(postings.documents.astype(np.int64) << 32, postings.counts) + postings.positions.astype(np.int64)
        for postings in (segment.postings(field, token) for token in tokens)
        if postings
    ]
    return found[0] if len(found) == 1 else np.sort(np.concatenate([NO_KEYS, *found]))


def _followed(these: Integers, others: Integers, least: int, most: int) -> Integers:
    """Those of `these` that have one of the others between `least` and `most` positions further on."""
    if not len(others):
        return NO_KEYS
    nearest = others[np.minimum(np.searchsorted(others, these + least), len(others) - 1)] - these
    return these[(nearest >= least) & (nearest <= most)]
