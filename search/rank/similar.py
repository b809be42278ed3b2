"""More like this: a query made of the words that set a document apart."""

import math
from collections import Counter

from search.analysis.words import chains, is_unspaced, pairs
from search.document import Document
from search.query.tree import AnyOf, Node, Word
from search.rank.reader import IndexReader

_CANDIDATES = 60
_WORDS = 20
_TITLE_TIMES = 3


def query_like(document: Document, own: int, view: IndexReader) -> Node:
    """Of words that more documents have than the `own` ones of its story."""
    found = chains(document.title) * _TITLE_TIMES + chains(document.main or document.text)
    times = Counter(unit for chain in found for unit in (pairs(chain) if is_unspaced(chain) else [chain]))
    telling = (word for word, _ in times.most_common() if len(word) > 1 and not view.stop_word_in(word))
    worth = {}
    for word, _ in zip(telling, range(_CANDIDATES), strict=False):
        if (documents := view.documents_with("body", word) - own) > 0:
            worth[word] = (1 + math.log(times[word])) * math.log((view.size + 1) / documents)
    return AnyOf(tuple(Word(word) for word in sorted(worth, key=worth.__getitem__, reverse=True)[:_WORDS]))
