"""The index at one moment, in rows of the document table: what matching and scoring look things up in."""

from collections import defaultdict
from collections.abc import Sequence
from functools import cached_property, lru_cache, partial
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from search.analysis import spelling, terms
from search.analysis.stopwords import is_stop_word
from search.analysis.terms import Languages
from search.index import entries
from search.index.engine import Integers, Snapshot
from search.index.table import DocumentTable

Mask = NDArray[np.bool_]
Floats = NDArray[np.float64]

_CACHED_POSTINGS = 256


class Counts(NamedTuple):
    rows: NDArray[np.int32]
    times: NDArray[np.float32]


class IndexReader:
    def __init__(self, snapshot: Snapshot, table: DocumentTable, usual_languages: Languages) -> None:
        self.table = table
        self.size = len(table)
        self._snapshot = snapshot
        # One for each of the table's language labels.
        self.analysers = [entries.analysed_as(label, usual_languages) for label in table.labels["language"]]
        self.german = np.array(["de" in languages for languages in self.analysers], bool)
        # The last place stands for every document that the engine has and the table does not have yet.
        self._row_of = np.full(int(table["id"].max(initial=0)) + 2, -1, np.int32)
        self._row_of[table["id"]] = np.arange(self.size)
        self._average_lengths: dict[str, float] = {}
        self.postings = lru_cache(_CACHED_POSTINGS)(partial(_postings, snapshot, self._row_of))
        self.tokens = lru_cache(_CACHED_POSTINGS)(snapshot.tokens)

    def nothing(self) -> Mask:
        return np.zeros(self.size, bool)

    def average_length(self, field: str) -> float:
        """Over the documents that have the field; 0 if none has."""
        if field not in self._average_lengths:
            lengths = self.table[f"{field}_length"]
            self._average_lengths[field] = float(lengths.sum(dtype=float)) / max(1, int(np.count_nonzero(lengths)))
        return self._average_lengths[field]

    @cached_property
    def stories(self) -> Integers:
        """For each row, a number under `size` that the documents of its story share."""
        return np.unique(self.table["story"], return_inverse=True)[1]

    def stop_word_in(self, word: str) -> Mask:
        """For each language label, whether this is a stop word there."""
        return np.array([is_stop_word(word, languages) for languages in self.analysers], bool)

    def counts(self, field: str, chain: str) -> Counts:
        """Where a field has a chain in any inflection, by the rules of each document's own language."""
        found = []
        for term, labels in self._stems(chain).items() if self.average_length(field) else ():
            rows, times = self.postings(field, term)
            if len(labels) < len(self.analysers) and len(rows):
                own = np.isin(self.table["language"][rows], labels)
                rows, times = rows[own], times[own]
            if len(rows):
                found.append(Counts(rows, times))
        if len(found) < 2:
            return found[0] if found else Counts(np.empty(0, np.int32), np.empty(0, np.float32))
        most = np.zeros(self.size, np.float32)
        for rows, times in found:
            most[rows] = np.maximum(most[rows], times)
        return Counts(np.flatnonzero(most).astype(np.int32), most[most > 0])

    def spelt(self, field: str, word: str) -> list[str]:
        """The tokens that are this word, whatever its accents."""
        own = spelling.spellings(word)
        accented = self.tokens(field, spelling.skeleton(word) + spelling.MARK)
        return [*sorted(own), *(token for token in accented if own & spelling.spellings(spelling.written(token)))]

    def beginning(self, field: str, prefix: str) -> dict[str, int]:
        """The tokens of the words that begin so, and about how many documents have each."""
        own = tuple(spelling.spellings(prefix))
        return {
            token: documents
            for start in {*own, spelling.skeleton(prefix)}
            for token, documents in self.tokens(field, start).items()
            if any(form.startswith(own) for form in spelling.spellings(spelling.written(token)))
        }

    def phrase(self, field: str, places: Sequence[Sequence[str]], among: Integers | None = None) -> Mask:
        return self._mask(self._snapshot.phrase(field, places, self._keys(among)))

    def near(self, field: str, first: str, second: str, distance: int, among: Integers | None = None) -> Mask:
        return self._mask(self._snapshot.near(field, first, second, distance, self._keys(among)))

    def _stems(self, chain: str) -> dict[str, list[int]]:
        """Each stem of a chain, with the language labels in which it is one."""
        labels = defaultdict(list)
        for label, languages in enumerate(self.analysers):
            for term in _stems(chain, languages):
                labels[term].append(label)
        return labels

    def _keys(self, rows: Integers | None) -> Integers | None:
        return None if rows is None else entries.text_keys(self.table["id"][rows])

    def _mask(self, keys: Integers) -> Mask:
        rows = self._row_of.take(entries.document_ids(keys), mode="clip")
        mask = self.nothing()
        mask[rows[rows >= 0]] = True
        return mask


_stems = lru_cache(4096)(terms.stems)


def _postings(snapshot: Snapshot, row_of: NDArray[np.int32], field: str, term: str) -> Counts:
    keys, halves = snapshot.postings(field, term)
    rows = row_of.take(entries.document_ids(keys), mode="clip")
    return Counts(rows[rows >= 0], (halves[rows >= 0] / terms.WHOLE).astype(np.float32))
