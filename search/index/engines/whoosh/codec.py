"""A Whoosh codec that keeps each term's postings as one block of arrays.

The stock codec handles postings one by one in Python, which is most of the time that Whoosh takes to index or search.
Segments, the term dictionary, deletions and commits stay Whoosh's own.
"""

import struct
import warnings
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

import numpy as np
import zstandard
from numpy.typing import NDArray

with warnings.catch_warnings(action="ignore"):  # Whoosh has SyntaxWarnings for whoever imports it first.
    from whoosh import columns, fields, formats, index, reading, writing
    from whoosh.codec import whoosh3
    from whoosh.filedb import filetables
    from whoosh.matching import ListMatcher

__all__ = [
    "NUMBER",
    "ArrayCodec",
    "Numbers",
    "Place",
    "Postings",
    "Term",
    "columns",
    "fields",
    "formats",
    "index",
    "reading",
    "writing",
]

NUMBER = np.dtype("<u4")
Numbers = NDArray[np.uint32]
Term = tuple[bytes, int, bytes]  # With its number of documents, and the arrays of its Postings one after another.

_WORTH_COMPRESSING = 256
# The three values that are used of Whoosh's record for a term, whose own class takes ten times as long over it.
_TERM_RECORD = struct.Struct("!5xI14xqi")
_ENTRY_LENGTHS = struct.Struct("!ii")
_FIELD_NUMBER = struct.Struct("!H")


class Place(NamedTuple):
    """Of a term's block in the postings file."""

    documents: int
    offset: int
    length: int


class Postings(NamedTuple):
    documents: Numbers  # Whoosh's numbers within the segment, rising.
    counts: Numbers
    positions: Numbers  # Those of each document in turn. Empty in a counted field.


class ArrayFieldWriter(whoosh3.W3FieldWriter):  # type: ignore[misc]
    def __init__(self, *arguments: Any) -> None:
        super().__init__(*arguments)
        self._compress = zstandard.ZstdCompressor(level=1).compress
        self._offset = 0
        # The dictionary starts again, with CRC-32 for its hashes in place of MD5. Its header tells readers so.
        self._tindex.dbfile.seek(0)
        filetables.HashWriter.__init__(self._tindex, self._tindex.dbfile, hashtype=1)
        self._tindex.extras["fieldmap"] = self._fieldmap

    def add_terms(self, terms: Iterable[Term]) -> None:
        """Those of the current field, in order. The dictionary's own `add` makes five calls to the file for each."""
        dictionary, field = self._tindex, _FIELD_NUMBER.pack(self._fieldid)
        write_block, write_entry = self._postfile.file.write, dictionary.dbfile.file.write
        position = dictionary.tell()
        for term, documents, block in terms:
            block = b"z" + self._compress(block) if len(block) > _WORTH_COMPRESSING else b"-" + block
            key, record = field + term, _TERM_RECORD.pack(documents, self._offset, len(block))
            self._offset += write_block(block)
            key_hash = dictionary.hashfn(key)
            dictionary.buckets[key_hash & 255].append((key_hash, position))
            dictionary.index.append(position)
            position += write_entry(_ENTRY_LENGTHS.pack(len(key), len(record)) + key + record)


class ArrayCodec(whoosh3.W3Codec):  # type: ignore[misc]
    def field_writer(self, storage: Any, segment: Any) -> ArrayFieldWriter:
        return ArrayFieldWriter(self, storage, segment)

    def postings_reader(self, dbfile: Any, terminfo: Any, format_: Any, term: Any = None, scorer: Any = None) -> Any:
        """For Whoosh's own readers."""
        offset, (length,) = terminfo.extent()  # Whoosh reads the length back as a tuple.
        documents, counts, _ = _decoded(dbfile, Place(terminfo.doc_frequency(), offset, length))
        return ListMatcher(documents.tolist(), counts.tolist(), scorer=scorer, term=term, terminfo=terminfo)

    @staticmethod
    def add_document(writer: Any, url: str, record: bytes) -> None:
        """What is kept of a document apart from its terms, which the writer's own method would want to analyse."""
        documents = writer.perdocwriter
        documents.start_doc(writer.docnum)
        documents.add_field("url", writer.schema["url"], url, 0)
        documents.add_column_value("numbers", writer.schema["numbers"].column_type, record)
        documents.finish_doc()
        writer.docnum += 1
        writer._added = True

    @staticmethod
    def records(reader: Any, record: np.dtype[Any]) -> NDArray[Any]:
        column = reader.column_reader("numbers", translate=False)
        return np.frombuffer(column._dbfile.get(column._basepos, len(column) * record.itemsize), record)

    @staticmethod
    def postings(reader: Any, place: Place) -> Postings:
        """Those of a term in one segment, deleted documents included."""
        return _decoded(reader._terms._postfile, place)

    @staticmethod
    def place(reader: Any, field: str, term: bytes) -> Place | None:
        """None for an absent term; the reader's own method takes several times as long to say so."""
        terms = reader._terms
        found = terms._tindex.get(terms._keycoder(field, term)) if field in terms._fieldmap else None
        return Place(*_TERM_RECORD.unpack(found)) if found else None

    @staticmethod
    def places(reader: Any, field: str, prefix: bytes) -> Iterator[tuple[bytes, Place]]:
        """Those of the terms that begin so, in order."""
        terms = reader._terms
        start = terms._keycoder(field, prefix)
        for key, record in terms._tindex.items_from(start) if field in terms._fieldmap else ():
            if not key.startswith(start):
                return
            yield key[_FIELD_NUMBER.size :], Place(*_TERM_RECORD.unpack(record))


def _decoded(file: Any, place: Place) -> Postings:
    size, offset, length = place
    block = file.get(offset, length)
    numbers = np.frombuffer(zstandard.decompress(block[1:]) if block[:1] == b"z" else block[1:], NUMBER)
    return Postings(numbers[:size], numbers[size : 2 * size], numbers[2 * size :])
