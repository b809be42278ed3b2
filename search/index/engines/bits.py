"""Asking in one search which of many clauses each document matches: each clause scores one bit."""

from collections.abc import Iterable, Iterator, Sequence

import numpy as np

from search.index.clauses import Bonus, Clause
from search.index.engine import Mask

_BITS = 24  # Scores are 32-bit floats, which hold whole numbers of so many bits exactly.


def in_groups(clauses: Sequence[Clause]) -> Iterator[list[Bonus]]:
    """The score parts of each search that is needed."""
    for start in range(0, len(clauses), _BITS):
        yield [Bonus(clause, float(1 << bit)) for bit, clause in enumerate(clauses[start : start + _BITS])]


def unpacked(ids: Sequence[int], clauses: int, scores: Iterable[dict[int, float]]) -> Mask:
    """A row for each clause, from the scores of each search by id."""
    if not clauses:
        return np.zeros((0, len(ids)), bool)
    numbers = np.array([[found.get(each, 0) for each in ids] for found in scores], np.int64)
    places = np.arange(clauses)
    return np.asarray(numbers[places // _BITS] >> (places % _BITS)[:, None] & 1, bool)
