"""The difference between two versions of a text, word by word."""

import re
from collections.abc import Iterator
from itertools import groupby
from typing import Literal

from rapidfuzz.distance import Levenshtein, Postfix, Prefix

Kind = Literal["same", "removed", "added"]

# Chinese and Japanese put no spaces between words, so each of their characters counts as one.
_WORDS = re.compile(r"\s+|[\u3000-\u9fff]|[^\s\u3000-\u9fff]+")
_SENTENCES = re.compile(r"[^.!?。\n]+[.!?。]*\s*|[.!?。\n]+")
# Aligning takes time in proportion to the product of the two lengths: this much takes about a second.
_MAX_WORK = 80_000**2
_ONE_PASS_CHARACTERS = 100_000


def word_diff(old: str, new: str) -> list[tuple[Kind, str]]:
    """Pieces in reading order: without the added ones they join up to `old`, without the removed ones to `new`.

    Long texts are aligned by sentence first. What would still take more than seconds is given as replaced whole.
    """
    is_long = len(old) + len(new) > _ONE_PASS_CHARACTERS
    pairs = list(_aligned(old, new, _SENTENCES, _MAX_WORK)) if is_long else [(old, new)]
    changed = sum(len(before) + len(after) for before, after in pairs if before != after)
    pieces: list[tuple[Kind, str]] = []
    for before, after in pairs:
        share = (len(before) + len(after)) / max(changed, 1)
        for removed, added in _aligned(before, after, _WORDS, _MAX_WORK * share):
            pieces += [("same", added)] if removed == added else [("removed", removed), ("added", added)]
    runs = groupby((piece for piece in pieces if piece[1]), key=lambda piece: piece[0])
    return [(kind, "".join(text for _, text in run)) for kind, run in runs]


def _aligned(old: str, new: str, unit: re.Pattern[str], max_work: float) -> Iterator[tuple[str, str]]:
    """Each stretch of `old` with the stretch of `new` that stands in its place."""
    before, after = ([], []) if old == new else (unit.findall(old), unit.findall(new))
    # RapidFuzz compares a list's items by their hashes; small numbers are their own, so no two words collide.
    numbers = {token: number for number, token in enumerate(dict.fromkeys(before + after))}
    codes = [numbers[token] for token in before], [numbers[token] for token in after]
    shared = Prefix.similarity(*codes) + Postfix.similarity(*codes)
    if old == new or max(len(before) - shared, 0) * max(len(after) - shared, 0) > max_work:
        yield old, new
        return
    steps = Levenshtein.opcodes(*codes)
    pairs = [("".join(before[s.src_start : s.src_end]), "".join(after[s.dest_start : s.dest_end])) for s in steps]

    def is_kept(position: int) -> bool:
        """The space between two changed words is part of the change."""
        left, right = pairs[position]
        return left == right and (not left.isspace() or position in (0, len(pairs) - 1))

    for _, positions in groupby(range(len(pairs)), key=is_kept):
        lefts, rights = zip(*(pairs[position] for position in positions), strict=True)
        yield "".join(lefts), "".join(rights)
