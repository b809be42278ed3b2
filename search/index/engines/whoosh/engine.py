"""Writing and opening a Whoosh index."""

import itertools
import math
import struct
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import numpy as np

from search.index.engine import Entry
from search.index.engines.folder import FolderEngine
from search.index.engines.whoosh.codec import ArrayCodec, columns, fields, formats, index, reading
from search.index.engines.whoosh.segments import Inverter, Segment, Terms, merged
from search.index.engines.whoosh.snapshot import WhooshSnapshot, length_column
from search.index.schema import FILTER, KEYS, Schema

_SEGMENTS_PER_MERGE = 10
_LARGE_SEGMENT = 10_000  # Documents. Merging such segments would keep new pages waiting too long.


class WhooshEngine(FolderEngine):
    """All the numbers of a document are one record in the column `numbers`, which NumPy reads in one piece."""

    name = "whoosh"
    lasting_files = (".seg",)

    def __init__(self, data: Path, schema: Schema) -> None:
        super().__init__(data)
        self._schema = schema
        self._fields = sorted([*schema.counted, *schema.ordered, *schema.labels, FILTER])
        numbers = [*schema.columns, *map(length_column, schema.counted)]
        self._record = np.dtype([(name, "<i8") for name in KEYS] + [(name, "<f8") for name in numbers])
        self._packed = struct.Struct(f"<{len(KEYS)}q{len(numbers)}d").pack
        self._open: dict[str, Segment] = {}

    def snapshot(self) -> WhooshSnapshot:
        state = self._read(thoroughly=False)
        with self._guarded():
            whoosh = self._index()
            if whoosh.schema.names() != self._whoosh_schema().names():  # Its state says that it is for other fields.
                return WhooshSnapshot(state, [], self._record, self._guarded)
            segments = self._segments(whoosh.storage, whoosh._segments())
            return WhooshSnapshot(state, segments, self._record, self._guarded)

    def start_afresh(self) -> None:
        with self._guarded():
            index.create_in(str(self._new_folder()), self._whoosh_schema())

    def write(self, entries: Iterable[Entry], changes: Mapping[int, int]) -> None:
        with self._writer() as writer:
            segments = self._segments(writer.storage, writer.segments)
            for stored, segment in zip(writer.segments, segments, strict=True):
                for number in np.flatnonzero(np.isin(segment.records["id"], list(changes)) & segment.live).tolist():
                    stored.delete_document(number)
            inverters = self._inverted(entries, writer)
            self._add_terms(writer, lambda name: inverters[name].terms(ordered=name in self._schema.ordered))
            writer.commit(mergetype=lambda _, stored: [each for each in stored if each.doc_count()])
        if crowd := _to_merge(writer.segments):
            self._merge({each.segment_id() for each in crowd})

    def _whoosh_schema(self) -> Any:
        terms = {name: fields.FieldType(formats.Frequency(), None) for name in self._fields}
        terms["url"].stored = True
        return fields.Schema(numbers=fields.COLUMN(columns.FixedBytesColumn(self._record.itemsize)), **terms)

    def _inverted(self, entries: Iterable[Entry], writer: Any) -> dict[str, Inverter]:
        inverters = {name: Inverter() for name in self._fields}
        for number, entry in enumerate(entries):
            terms = {name: text.split() for name, text in entry.texts.items()} | entry.labels
            for name, found in terms.items():
                inverters[name].add(number, found)
            values = [entry.numbers.get(name, math.nan) for name in self._schema.columns]
            lengths = [len(terms.get(name, ())) for name in self._schema.counted]
            record = self._packed(entry.stored.id, entry.stored.story, *values, *lengths)
            ArrayCodec.add_document(writer, entry.stored.document.url, record)
        return inverters

    def _merge(self, names: set[str]) -> None:
        with self._writer() as writer:
            self._segments(writer.storage, writer.segments)
            segments = [segment for name, segment in self._open.items() if name in names]
            for segment in segments:
                for number in np.flatnonzero(segment.live).tolist():
                    url = segment.reader.stored_fields(number)["url"]
                    ArrayCodec.add_document(writer, url, segment.records[number].tobytes())
            self._add_terms(writer, lambda name: merged(segments, name))
            writer.commit(mergetype=lambda _, stored: [each for each in stored if each.segment_id() not in names])

    def _add_terms(self, writer: Any, terms_of: Callable[[str], Terms]) -> None:
        for name in self._fields:
            terms = terms_of(name)
            if first := next(terms, None):
                writer.fieldwriter.start_field(name, writer.schema[name])
                writer.fieldwriter.add_terms(itertools.chain([first], terms))
                writer.fieldwriter.finish_field()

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
        return index.open_dir(str(self._current.path))

    def _segments(self, storage: Any, stored: list[Any]) -> list[Segment]:
        """A segment's file never changes, so it is opened once. Its deletions do, and are read each time."""
        segments = {}
        for each in stored:
            if (known := self._open.get(each.segment_id())) and storage.file_exists(each.make_filename(".seg")):
                reader, records = known.reader, known.records
            else:
                reader = reading.SegmentReader(storage, self._whoosh_schema(), each)
                records = ArrayCodec.records(reader, self._record)
            segments[each.segment_id()] = Segment(reader, records, each.deleted_docs())
        self._open = segments
        return list(segments.values())


def _to_merge(stored: list[Any]) -> list[Any]:
    """Ten segments of one order of size, so that an entry is rewritten only a few times; else those mostly deleted."""
    by_size = defaultdict(list)
    for each in stored:
        if 0 < each.doc_count() < _LARGE_SEGMENT:
            by_size[int(math.log10(each.doc_count()))].append(each)
    crowds = [crowd for _, crowd in sorted(by_size.items()) if len(crowd) >= _SEGMENTS_PER_MERGE]
    return crowds[0] if crowds else [each for each in stored if 0 < each.doc_count() * 2 < each.deleted_count()]
