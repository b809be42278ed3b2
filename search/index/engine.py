"""What an engine must do: keep entries, and match, score, sort and count them."""

import json
from collections.abc import Hashable, Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass
from typing import Any, NamedTuple, Protocol, Self

import numpy as np
from numpy.typing import NDArray

from search.errors import SearchbotError
from search.index.clauses import Clause, ScorePart
from search.store.documents import StoredDocument

# BM25's k1 and b. Tantivy's cannot be changed, so every engine has these.
SATURATION = 1.2
LENGTH_EFFECT = 0.75
MAX_FACET_VALUES = 10_000


Integers = NDArray[np.int64]
Floats = NDArray[np.float64]
Mask = NDArray[np.bool_]
# The values of some documents, by column: integers for the keys, else floats with NaN for none.
Columns = dict[str, NDArray[Any]]


class UnusableIndexError(SearchbotError):
    """The index is missing, damaged or not the one for this store. The cure is to rebuild it."""


@dataclass(frozen=True, slots=True)
class Entry:
    """What is indexed of one document, by the names of the schema."""

    stored: StoredDocument
    texts: dict[str, str]  # Terms with spaces between, for the counted and ordered fields and the filter field.
    labels: dict[str, list[str]]
    numbers: dict[str, float]


@dataclass
class IndexState:
    """What the indexer keeps with an index."""

    made_for: dict[str, str]  # All that the index depends on, apart from the documents.
    checkpoint: int = 0  # Documents are indexed up to this change,
    links_checkpoint: int = 0  # and anchors and link rank up to this one.
    last_document: tuple[int, int, str] | None = None  # The id, change and digest of the last to be indexed.

    def to_json(self) -> str:
        return json.dumps(asdict(self))

    @classmethod
    def from_json(cls, text: str | bytes) -> Self:
        try:
            values = json.loads(text)
            return cls(**values | {"last_document": values["last_document"] and tuple(values["last_document"])})
        except (ValueError, TypeError, KeyError):
            raise UnusableIndexError("The index was made by another version of Searchbot.") from None


class Candidates(NamedTuple):
    total: int  # Of all matches.
    keys: Floats  # The scores, or the values that were sorted by. Highest first.
    columns: Columns


class DocumentSource(Protocol):
    """Where the documents that a search has found are read."""

    def many(self, ids: Sequence[int]) -> dict[int, StoredDocument]: ...

    def urls_of(self, ids: Sequence[int]) -> dict[int, str]: ...

    def at_key(self, key: str) -> StoredDocument | None: ...


class Snapshot(Protocol):
    """The index at one moment, for any number of threads."""

    @property
    def state(self) -> IndexState:
        """What was last published. The entries are those of that moment or of a later write."""

    @property
    def size(self) -> int: ...

    @property
    def documents(self) -> DocumentSource | None:
        """If the index holds the documents too, so that it can be searched without the store."""

    def top(self, match: Clause, order: Sequence[ScorePart] | str, limit: int, columns: Sequence[str]) -> Candidates:
        """The best matches by the sum of some parts, or by a column. A higher limit only adds to the end."""

    def count(self, match: Clause) -> int: ...

    def scan(self, match: Clause, columns: Sequence[str]) -> Columns:
        """Every match, by rising id."""

    def having(self, ids: Sequence[int], clauses: Sequence[Clause]) -> Mask:
        """For each clause a row that says which of these few documents match it."""

    def facets(self, match: Clause, fields: Sequence[str]) -> dict[str, dict[str, int]]:
        """For each label field, how many matches have each of its commonest values."""

    def terms(self, field: str, *prefixes: str) -> dict[str, int]:
        """The terms that begin in one of these ways, and about how many documents have each. Deleted ones may count.

        The field is an ordered one, a label or the filter field; or one of DOTTED, if each prefix has a dot.
        """

    def frequency(self, field: str, term: str) -> int:
        """About how many documents have a term."""


class Engine(Protocol):
    """One vertical's index. The caller sees to it that there is one writer at a time.

    Any method may raise UnusableIndexError or IndexUnavailableError.
    """

    def stamp(self) -> Hashable:
        """A value that is cheap to get, and differs once the last snapshot is out of date."""

    def snapshot(self) -> Snapshot:
        """Of the published index."""

    def resume(self) -> IndexState:
        """Make the published index the one that is written to."""

    def start_afresh(self) -> None:
        """Write to a new, empty index. Readers keep the old one until the next `publish`."""

    def write(self, entries: Iterable[Entry], changes: Mapping[int, int]) -> None:
        """Bring documents to these change numbers, by id: each is replaced by its entry, or removed if it has none."""

    def publish(self, state: IndexState) -> None:
        """Make what was written last and searchable, and keep the state with it."""

    def verify(self) -> None:
        """Look for damage as thoroughly as the engine can."""
