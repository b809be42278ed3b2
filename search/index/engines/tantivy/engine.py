"""Writing and opening a Tantivy index."""

import os
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from itertools import islice
from pathlib import Path
from tempfile import TemporaryDirectory

import tantivy

from search.index.engine import Entry, IndexState
from search.index.engines.folder import FolderEngine
from search.index.engines.tantivy.snapshot import TantivySnapshot
from search.index.schema import FILTER, KEYS, Schema

_WRITER_BYTES = 128_000_000
_BURST = 50  # Documents. Handed over one by one, each would have to wake Tantivy's thread.


class TantivyEngine(FolderEngine):
    name = "tantivy"
    lasting_files = (".idx", ".pos", ".term", ".store", ".fast", ".fieldnorm", ".del")

    def __init__(self, data: Path, schema: Schema) -> None:
        super().__init__(data)
        self._schema = _schema(schema)
        self._writer: tantivy.IndexWriter | None = None  # From the first write until the next `publish`.

    def snapshot(self) -> TantivySnapshot:
        state = self._read(thoroughly=False)
        with self._guarded(), _lockable(self._current.path) as path:
            index = _opened(path)
            return TantivySnapshot(state, index.searcher(), index.schema, self._guarded)

    def resume(self) -> IndexState:
        self._writer = None
        return super().resume()

    def start_afresh(self) -> None:
        self._writer = None
        with self._guarded():
            tantivy.Index(self._schema, str(self._new_folder()))

    def write(self, entries: Iterable[Entry], changes: Mapping[int, int]) -> None:
        with self._guarded():
            writer, self._writer = self._writer or _opened(self._current.path).writer(_WRITER_BYTES, 1), None
            try:
                writer.delete_documents_by_query(tantivy.Query.term_set_query(self._schema, "id", list(changes)))
                documents = map(_document, entries)
                while burst := list(islice(documents, _BURST)):
                    for document in burst:
                        writer.add_document(document)
            except BaseException:
                writer.wait_merging_threads()  # This also gives up Tantivy's own lock.
                raise
            self._writer = writer

    def publish(self, state: IndexState) -> None:
        writer, self._writer = self._writer, None
        if writer:
            with self._guarded():
                try:
                    writer.commit()
                finally:
                    writer.wait_merging_threads()
        super().publish(state)


def _schema(schema: Schema) -> tantivy.Schema:
    builder = tantivy.SchemaBuilder()
    for name in KEYS:
        builder.add_integer_field(name, indexed=True, fast=True)
    for name in schema.columns:
        builder.add_float_field(name, fast=True)
    for name in schema.labels:
        builder.add_text_field(name, fast=True, tokenizer_name="raw", index_option="basic")
    for names, option in ((schema.counted, "freq"), (schema.ordered, "position"), ([FILTER], "basic")):
        for name in names:
            builder.add_text_field(name, tokenizer_name="whitespace", index_option=option)
    return builder.build()


def _document(entry: Entry) -> tantivy.Document:
    document = tantivy.Document()
    document.add_integer("id", entry.stored.id)
    document.add_integer("story", entry.stored.story)
    for name, number in entry.numbers.items():
        document.add_float(name, number)
    for name, text in entry.texts.items():
        document.add_text(name, text)
    for name, labels in entry.labels.items():
        for label in labels:
            document.add_text(name, label)
    return document


def _opened(path: Path) -> tantivy.Index:
    index = tantivy.Index.open(str(path))
    index.config_reader("manual")
    return index


@contextmanager
def _lockable(path: Path) -> Iterator[Path]:
    """Even to read, Tantivy writes a lock file. A read-only folder is opened through links from a temporary one."""
    if os.access(path, os.W_OK):
        yield path
        return
    with TemporaryDirectory(prefix="searchbot-") as links:
        for file in path.absolute().iterdir():
            if file.suffix != ".lock":
                Path(links, file.name).symlink_to(file)
        yield Path(links)
