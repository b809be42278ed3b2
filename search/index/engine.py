"""What an engine must do. It keeps terms and positions; analysis, Boolean logic and scores are the same for all."""

from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass, field
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from search.errors import SearchbotError
from search.vertical import Vertical

# Fields of terms, each with a count.
COUNTED = ("title", "headings", "description", "url", "author", "body", "anchors")
# Fields of tokens in order. No term or token holds white space.
ORDERED = ("text_words", "title_words", "url_words", "author_words")

Integers = NDArray[np.int64]
NO_KEYS: Integers = np.empty(0, np.int64)


class UnusableIndexError(SearchbotError):
    """The index is missing, damaged or not the one for this store. The cure is to rebuild it."""


@dataclass(frozen=True, slots=True)
class Entry:
    key: int
    counted: dict[str, dict[str, int]]
    ordered: dict[str, list[str]] = field(default_factory=dict)


class Snapshot(Protocol):
    """The entries at one moment, for any number of threads. Keys come once each, in any order.

    `among` says that only these keys are of interest; an engine may return other matches as well.
    """

    @property
    def state(self) -> bytes:
        """What was last published. The entries are those of that moment or of a later write."""

    def keys(self) -> Integers: ...

    def postings(self, field: str, term: str) -> tuple[Integers, Integers]:
        """The entries that have a term in a counted field, and its count in each."""

    def phrase(self, field: str, places: Sequence[Sequence[str]], among: Integers | None = None) -> Integers:
        """The entries that have, one after the other, one of the tokens of each place."""

    def near(self, field: str, first: str, second: str, distance: int, among: Integers | None = None) -> Integers:
        """The entries that have two different tokens at most `distance` positions apart, in either order."""

    def tokens(self, field: str, prefix: str) -> dict[str, int]:
        """The tokens that begin so, and about how many entries have each. Deleted entries may still count."""


class Engine(Protocol):
    """One vertical's index. The caller sees to it that there is one writer at a time.

    Any method may raise UnusableIndexError.
    """

    def stamp(self) -> Hashable:
        """A value that is cheap to get, and differs once the last snapshot is out of date."""

    def snapshot(self) -> Snapshot: ...

    def resume(self) -> bytes:
        """Make the published index the one that is written to, and give its state."""

    def start_afresh(self) -> None:
        """Write to a new, empty index. Readers keep the old one until the next `publish`."""

    def write(self, entries: Iterable[Entry], removed: Sequence[int]) -> None:
        """Remove some keys, then add entries whose keys are among those or new: all or nothing."""

    def publish(self, state: bytes) -> None:
        """Keep the caller's state with the index, and have readers take a new snapshot."""

    def verify(self) -> None:
        """Look for damage as thoroughly as the engine can."""


def open_engine(vertical: Vertical) -> Engine:
    if vertical.engine == "whoosh":
        from search.index.engines.whoosh.engine import WhooshEngine

        return WhooshEngine(vertical.data)
    try:
        from search.index.engines.tantivy import TantivyEngine
    except ImportError:
        raise SearchbotError(
            f'{vertical.path}: engine = "tantivy" needs the extra of that name. '
            'In the clone, run: pip install ".[tantivy]" (or anywhere: pip install "tantivy>=0.27,<0.28")'
        ) from None
    return TantivyEngine(vertical.data)
