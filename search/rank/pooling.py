"""Making the scores of several verticals comparable: each is scored by how rare a word is in all of them together."""

from collections.abc import Sequence
from dataclasses import replace

from search.index.clauses import Best, Bm25, Clause, ScorePart
from search.index.engine import Candidates
from search.rank.reader import IndexReader
from search.vertical import Vertical


class PooledReader(IndexReader):
    def __init__(self, own: IndexReader, pool: Sequence[IndexReader], vertical: Vertical) -> None:
        super().__init__(own.snapshot, own.documents, vertical)
        self._own, self._pool = own, pool
        self.size = sum(view.size for view in pool)
        self.tokens = own.tokens
        self.frequency = lambda field, term: sum(view.frequency(field, term) for view in pool)

    def documents_matching(self, match: Clause) -> int:
        return sum(view.count(match) for view in self._pool)

    def top(self, match: Clause, parts: Sequence[ScorePart], limit: int, columns: Sequence[str]) -> Candidates:
        return super().top(match, [self._part(each) for each in parts], limit, columns)

    def _part(self, part: ScorePart) -> ScorePart:
        if isinstance(part, Best):
            return Best(tuple(map(self._pooled, part.parts)))
        return self._pooled(part) if isinstance(part, Bm25) else part

    def _pooled(self, part: Bm25) -> Bm25:
        """The engine multiplies by its own rarity, which the weight cancels."""
        own = self._own.rarity(self._own.frequency(part.field, part.term))
        return replace(part, weight=part.weight * self.rarity(self.frequency(part.field, part.term)) / own)
