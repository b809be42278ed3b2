"""Phrases and nearness in one segment. An occurrence is a number with its document above its position."""

from collections.abc import Sequence

import numpy as np

from search.index.clauses import InOrder, Near
from search.index.engine import Integers
from search.index.engines.whoosh.segments import Segment

_NOWHERE: Integers = np.empty(0, np.int64)


def matching(segment: Segment, clause: InOrder | Near) -> Integers:
    """The live documents that match."""
    if isinstance(clause, Near):
        first, steps = [clause.first], [([clause.second], -clause.distance, clause.distance)]
    else:
        first = list(clause.places[0])
        steps = [(list(tokens), offset, offset) for offset, tokens in enumerate(clause.places[1:], 1)]
    found = _occurrences(segment, clause.field, first)
    for tokens, least, most in steps:
        if len(found):
            found = _followed(found, _occurrences(segment, clause.field, tokens), least, most)
    having = np.zeros(len(segment.live), bool)
    having[found >> 32] = True
    return np.flatnonzero(having & segment.live)


def _occurrences(segment: Segment, field: str, tokens: Sequence[str]) -> Integers:
    """Rising."""
    found: list[Integers] = [
        np.repeat(postings.documents.astype(np.int64) << 32, postings.counts) + postings.positions.astype(np.int64)
        for postings in (segment.postings(field, token) for token in tokens)
        if postings
    ]
    return found[0] if len(found) == 1 else np.sort(np.concatenate([_NOWHERE, *found]))


def _followed(these: Integers, others: Integers, least: int, most: int) -> Integers:
    """Those of `these` that have one of the others between `least` and `most` positions further on."""
    if not len(others):
        return _NOWHERE
    nearest = others[np.minimum(np.searchsorted(others, these + least), len(others) - 1)] - these
    return these[(nearest >= least) & (nearest <= most)]
