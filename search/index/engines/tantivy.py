"""The engine for large verticals: Tantivy, in Rust."""

import itertools
import math
import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass
from operator import itemgetter
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import tantivy
from tantivy import Occur, Query

from search.index.engine import COUNTED, NO_KEYS, ORDERED, Entry, Integers
from search.index.engines.folder import FolderEngine

_WRITER_BYTES = 32_000_000
_MAX_PLAIN_PHRASES = 16
_PATTERN_BYTES = 900  # Tantivy refuses a regular expression of more than 1,000 states.
_KEY_COSTS_HITS = 15  # Asking for one key takes about as long as handing so many hits to Python.
# Python cannot ask Tantivy how often a term occurs, so the count is indexed as part of the term: "summit=3".
_TIMES = "="


def _schema() -> tantivy.Schema:
    builder = tantivy.SchemaBuilder()
    builder.add_integer_field("key", indexed=True, fast=True)
    for name in COUNTED + ORDERED:
        builder.add_text_field(
            name, tokenizer_name="whitespace", index_option="basic" if name in COUNTED else "position"
        )
    return builder.build()


_SCHEMA = _schema()


class TantivyEngine(FolderEngine):
    name = "tantivy"
    lasting_files = (".idx", ".pos", ".term", ".store", ".fast", ".fieldnorm", ".del")

    def snapshot(self) -> "TantivySnapshot":
        state = self._read(thoroughly=False).state
        with self._guarded(), _lockable(self._current.path) as path:
            return TantivySnapshot(state, _opened(path).searcher(), self._guarded)

    def start_afresh(self) -> None:
        with self._guarded():
            tantivy.Index(_SCHEMA, str(self._new_folder()))

    def write(self, entries: Iterable[Entry], removed: Sequence[int]) -> None:
        with self._guarded():
            writer = _opened(self._current.path).writer(_WRITER_BYTES, num_threads=1)
            try:
                if len(removed):
                    writer.delete_documents_by_query(Query.term_set_query(_SCHEMA, "key", removed))
                for entry in entries:
                    writer.add_document(_document(entry))
                writer.commit()
            finally:
                writer.wait_merging_threads()  # This also gives up Tantivy's own lock.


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


def _document(entry: Entry) -> tantivy.Document:
    document = tantivy.Document()
    document.add_integer("key", entry.key)
    for name, counts in entry.counted.items():
        document.add_text(name, " ".join([f"{term}{_TIMES}{count}" for term, count in counts.items()]))
    for name, tokens in entry.ordered.items():
        document.add_text(name, " ".join(tokens))
    return document


@dataclass(frozen=True)
class TantivySnapshot:
    state: bytes
    _searcher: tantivy.Searcher
    _guarded: Callable[[], AbstractContextManager[None]]

    def keys(self) -> Integers:
        with self._guarded():
            return self._keys(Query.all_query(), self._searcher.num_docs)

    def postings(self, field: str, term: str) -> tuple[Integers, Integers]:
        keys, counts = [NO_KEYS], [NO_KEYS]
        with self._guarded():
            for counted, entries in self._searcher.terms_with_prefix(field, term + _TIMES):
                keys.append(self._keys(Query.term_query(_SCHEMA, field, counted, "basic"), entries))
                counts.append(np.full(len(keys[-1]), int(counted.rpartition(_TIMES)[2])))
        return np.concatenate(keys), np.concatenate(counts)

    def phrase(self, field: str, places: Sequence[Sequence[str]], among: Integers | None = None) -> Integers:
        if not all(places):
            return NO_KEYS
        with self._guarded():
            most = min(sum(self._searcher.doc_freq(field, token) for token in tokens) for tokens in places)
            return self._keys(_phrase(field, places), most, among)

    def near(self, field: str, first: str, second: str, distance: int, among: Integers | None = None) -> Integers:
        with self._guarded():
            # Slop is how far a word may be from its place. With both in one place, that is their distance.
            query = Query.phrase_query(_SCHEMA, field, [(0, first), (0, second)], slop=distance)
            return self._keys(query, min(self._searcher.doc_freq(field, token) for token in (first, second)), among)

    def tokens(self, field: str, prefix: str) -> dict[str, int]:
        with self._guarded():
            return dict(self._searcher.terms_with_prefix(field, prefix))

    def _keys(self, query: Query, most: int, among: Integers | None = None) -> Integers:
        if among is not None and len(among) * _KEY_COSTS_HITS < most:
            query, most = query.and_must_match(Query.term_set_query(_SCHEMA, "key", among.tolist())), len(among)
        if not (most := min(most, self._searcher.num_docs)):  # A limit of 0 panics.
            return NO_KEYS
        hits = self._searcher.search(query, most, count=False, order_by_field="key", order=tantivy.Order.Asc).hits
        return np.fromiter(map(itemgetter(0), hits), np.int64, len(hits))


def _phrase(field: str, places: Sequence[Sequence[str]]) -> Query:
    if len(places) == 1:  # A phrase of one word panics.
        return Query.boolean_query(
            [(Occur.Should, Query.term_query(_SCHEMA, field, each, "basic")) for each in places[0]]
        )
    if math.prod(map(len, places)) <= _MAX_PLAIN_PHRASES:
        phrases = (Query.phrase_query(_SCHEMA, field, list(each)) for each in itertools.product(*places))
    else:
        choices = itertools.product(*map(_patterns, places))
        phrases = (Query.regex_phrase_query(_SCHEMA, field, list(each)) for each in choices)
    return Query.boolean_query([(Occur.Should, phrase) for phrase in phrases])


def _patterns(tokens: Sequence[str]) -> list[str]:
    """Regular expressions that between them match these tokens. Only a prefix's many endings need more than one."""
    patterns: list[str] = []
    for token in (each.replace("+", r"\+") for each in tokens):
        if patterns and len(longer := f"{patterns[-1]}|{token}".encode()) <= _PATTERN_BYTES:
            patterns[-1] = longer.decode()
        else:
            patterns.append(token)
    return patterns
