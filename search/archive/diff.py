"""The difference between two versions of a text, word by word."""

import re
from collections.abc import Iterator
from itertools import chain, groupby
from typing import Literal

from rapidfuzz.distance import Indel, Levenshtein, Postfix, Prefix

Kind = Literal["same", "removed", "added"]

# Punctuation around a word counts apart from it, and so does each Chinese or Japanese character.
_APART = r".,;:!?\"“”„«»()\[\]\u3001-\u9fff"
# Each pattern gives a unit and the space after it. Only units are aligned, or spaces would match in place of words.
_WORDS = re.compile(rf"([^\s{_APART}]+(?:[.,:][^\s{_APART}]+)*|\S|^)(\s*)")
_SENTENCES = re.compile(r"([^.!?。\n]+[.!?。]*|[.!?。\n]+)(\s*)")
# Aligning takes time in proportion to the product of the two lengths: this much takes about a second.
_MAX_WORK = 80_000**2
_MAX_EXACT_WORK = 20_000**2  # Indel keeps every word that can be kept, but needs a bit of memory for each pair.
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
    numbers = {token: number for number, token in enumerate(dict.fromkeys(token for token, _ in before + after))}
    codes = [numbers[token] for token, _ in before], [numbers[token] for token, _ in after]
    shared = Prefix.similarity(*codes) + Postfix.similarity(*codes)
    work = max(len(before) - shared, 0) * max(len(after) - shared, 0)
    if old == new or work > max_work:
        yield old, new
        return
    pairs: list[tuple[str, str]] = []
    for step in (Indel if work <= _MAX_EXACT_WORK else Levenshtein).opcodes(*codes):
        lefts, rights = (
            chain.from_iterable(side)
            for side in (before[step.src_start : step.src_end], after[step.dest_start : step.dest_end])
        )
        pairs += zip(lefts, rights, strict=True) if step.tag == "equal" else [("".join(lefts), "".join(rights))]
    for _, run in groupby(pairs, key=lambda pair: pair[0] == pair[1]):
        left, right = map("".join, zip(*run, strict=True))
        space = min(len(left) - len(left.rstrip()), Postfix.similarity(left, right))  # Both end with it.
        yield left[: len(left) - space], right[: len(right) - space]
        yield left[len(left) - space :], right[len(right) - space :]
