"""Phrases and nearness. An occurrence is a number with its row above its position."""

from collections.abc import Callable, Sequence

import numpy as np

from search.index.clauses import InOrder, Near
from search.index.engine import Integers
from search.index.engines.whoosh.segments import Segment

_NOWHERE: Integers = np.empty(0, np.int64)


def matching(clause: InOrder | Near, of_token: Callable[[str, str], Integers]) -> Integers:
    """The rows that match, once for each match. `of_token` gives the occurrences of a token in a field."""

    def of_any(tokens: Sequence[str]) -> Integers:
        found = [of_token(clause.field, token) for token in tokens]
        return found[0] if len(found) == 1 else np.sort(np.concatenate(found))

    if isinstance(clause, Near):
        first, steps = [clause.first], [([clause.second], -clause.distance, clause.distance)]
    else:
        first = list(clause.places[0])
        steps = [(list(tokens), offset, offset) for offset, tokens in enumerate(clause.places[1:], 1)]
    found = of_any(first)
    for tokens, least, most in steps:
        if len(found):
            found = _followed(found, of_any(tokens), least, most)
    return found >> 32


def occurrences(segments: Sequence[tuple[Segment, int]], field: str, token: str) -> Integers:
    """Rising, with those in deleted documents. Each segment comes with its first row."""
    found = [
        np.repeat((postings.documents.astype(np.int64) + first) << 32, postings.counts) + postings.positions
        for segment, first in segments
        if (postings := segment.postings(field, token))
    ]
    return np.concatenate([_NOWHERE, *found])


def _followed(these: Integers, others: Integers, least: int, most: int) -> Integers:
    """Those of `these` that have one of the others between `least` and `most` positions further on."""
    if not len(others):
        return _NOWHERE
    nearest = others[np.minimum(np.searchsorted(others, these + least), len(others) - 1)] - these
    return these[(nearest >= least) & (nearest <= most)]
