"""What meaning adds to one search: further matches, a part of each score, and the passage to show."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from search.index.clauses import NONE, Clause
from search.index.engine import Floats, Integers, Mask
from search.query.tree import EVERYTHING, Among, And, Node
from search.rank.sections import SectionMatch
from search.store.documents import StoredDocument

if TYPE_CHECKING:
    from search.passages import Cut
    from search.semantic.meaning import Nearness

_COMPARED = 50  # The scores of so many best matches by words set the scale, as the nearest documents do for meaning.
_MOST_WEIGHT = 0.99
_WORDS_SHOW_IT = 0.6  # A section with this share of the query's words is shown, whatever passage is nearest.


@dataclass(frozen=True, slots=True)
class Nearby:
    nearness: Nearness
    weight: float
    binding: Node = EVERYTHING  # What holds also for a document that is found by its meaning.
    verbatim: Clause = NONE  # The documents that have the query word for word.

    @property
    def tree(self) -> Node:
        return And((Among(tuple(self.nearness.found)), self.binding))

    def bonus(self, ids: Integers, scores: Floats, is_verbatim: Mask, whole: float) -> Floats:
        """Added to the scores by words, it gives their weighted sum with the cosines, each scaled to its own range.

        `whole` is about what a page with all the words would score. Where none comes near that, words count for less.
        """
        best = np.sort(scores)[::-1]
        spread = max(best[0] - (best[_COMPARED - 1] if len(best) >= _COMPARED else 0), whole)
        weight = min(self.weight, _MOST_WEIGHT)
        scaled = self.nearness.scaled(self.nearness.cosines.get(each, -1.0) for each in ids.tolist())
        bonus: Floats = weight / (1 - weight) * (spread or 1) * np.where(is_verbatim, 1.0, scaled)
        return bonus

    def cosines(self, stored: StoredDocument) -> dict[Cut, float]:
        """Of a document's passages, if it is one of the nearest."""
        return self.nearness.passages(stored.id, stored.document) if stored.id in self.nearness.cosines else {}

    def to_show(self, stored: StoredDocument, by_words: list[SectionMatch]) -> list[SectionMatch]:
        """The nearest passage, unless the words tell better why the document was found."""
        if (by_words and by_words[0].coverage >= _WORDS_SHOW_IT) or not (cosines := self.cosines(stored)):
            return by_words
        cut = max(cosines, key=cosines.__getitem__)
        window = next((each.window for each in by_words if each.section == cut.section), [])
        inside = [match for match in window if cut.start <= match.start < cut.end]
        return [SectionMatch(cut.as_section, 0, 0, 0, inside)]
