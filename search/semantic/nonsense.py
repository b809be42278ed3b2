"""How close nonsense comes to a collection's passages. A page must come closer to be found by meaning alone.

Every query has nearest neighbours, and what counts as near differs from model to model and grows with the collection.
So the limit is measured, with queries that mean nothing.
"""

import random
import string

import numpy as np

from search.semantic.models import Vectors
from search.semantic.vectors import VectorIndex

_MARGIN, _SUSPECT_MARGIN = 2, 5  # In standard deviations of the decoys.


def made_up(count: int, seed: int) -> list[str]:
    """Random letters, invented words, runs of neighbouring keys, and letters mixed with digits."""
    chance = random.Random(seed)

    def word(kind: int) -> str:
        length = chance.randint(4, 9)
        if kind == 0:
            return "".join(chance.choices(string.ascii_lowercase, k=length))
        if kind == 1:
            return "".join(chance.choice("aeiou" if place % 2 else "bdfgklmnprstvwz") for place in range(length))
        if kind == 2:
            return chance.choice(["qwertyuiop", "asdfghjkl", "zxcvbnm"])[chance.randint(0, 2) :][:length]
        return "".join(chance.choices(string.ascii_lowercase + string.digits, k=length))

    return [" ".join(word(number % 4) for _ in range(1 + number % 3)) for number in range(count)]


DECOYS = made_up(36, seed=0)


def reached(index: VectorIndex, decoys: list[list[float]]) -> list[float]:
    """The cosine of each decoy's nearest passage. `decoys` are the vectors of DECOYS."""
    return [round(max(index.nearest(each, 1).values(), default=0.0), 4) for each in np.array(decoys, np.float32)]


def floor(query: Vectors, decoys: Vectors, reached: list[float]) -> float:
    """The cosine that a passage must exceed. It is higher for a query that the model itself takes for nonsense."""
    centre = decoys.mean(axis=0)
    likeness = decoys @ centre
    is_suspect = query @ centre > likeness.mean() - _MARGIN * likeness.std()
    return float(np.mean(reached) + (_SUSPECT_MARGIN if is_suspect else _MARGIN) * np.std(reached))
