"""Cutting text into words.

A *word* is a run of letters, digits and underscores, or one character of a script that is written without spaces.
Phrases count in words. A *chain* is words joined by hyphens, dots or apostrophes, such as COVID-19 or node.js,
or by a comma between digits, as in 7,40.
"""

import re
from functools import cache
from typing import NamedTuple

from search.analysis.runs import ByRun
from search.analysis.spelling import composed, normal, token

# Scripts with no spaces between words, for a regex character class: Thai, Lao, Myanmar, Khmer, kana, Han and Hangul.
KANA_AND_HAN = "\u3005\u3041-\u309a\u30a1-\u30fa\u30fc\u3400-\u9fff\uff66-\uff9f\U00020000-\U0003134f"
UNSPACED = f"\u0e01-\u0edf\u1000-\u1049\u1780-\u17d3{KANA_AND_HAN}\uac00-\ud7a3"
# Python's \w lacks combining marks, and with them the vowels of Indian scripts. U+00AD is the soft hyphen.
_MARKS = "\u00ad\u0300-\u036f\u0591-\u05bd\u064b-\u065f\u0900-\u0963\u0966-\u0dff"
_FAR_CHARACTER = re.compile("[^\x00-\u0dff\u1e00-\u2fff]")


class Patterns(NamedTuple):
    word: re.Pattern[str]
    chain: re.Pattern[str]


def patterns(text: str) -> Patterns:
    """Most text has no unspaced script, and simpler patterns cut it in half the time."""
    return _patterns(not text.isascii() and _FAR_CHARACTER.search(text) is not None)


@cache
def _patterns(with_unspaced: bool) -> Patterns:
    letter = rf"(?:[^\W{UNSPACED}]|[{_MARKS}])" if with_unspaced else rf"[\w{_MARKS}]"
    word = rf"(?:[a-zA-Z](?:\+\+|#(?!\w))|{letter}{{1,100}})"
    chain = rf"{word}(?:(?:[-.'’\u2010\u2011]|(?<=\d),(?=\d)){word}){{0,9}}"
    if with_unspaced:
        return Patterns(re.compile(f"{word}|[{UNSPACED}]"), re.compile(f"{chain}|[{UNSPACED}]+"))
    return Patterns(re.compile(word), re.compile(chain))


def words(text: str) -> list[str]:
    text = normal(text)
    return patterns(text).word.findall(text)


# The words of a text as they are indexed, one to a position, with spaces between.
tokens = ByRun(lambda run: map(token, words(run)))


def chains(text: str) -> list[str]:
    """The chains and lone words of a text. A run in an unspaced script is one chain."""
    text = normal(text)
    return patterns(text).chain.findall(text)


def written_chains(text: str) -> list[str]:
    """As `chains`, in the case in which they are written."""
    text = composed(text)
    return patterns(text).chain.findall(text)


def is_unspaced(chain: str) -> bool:
    return chain[:1] >= "\u0e01" and re.match(f"[{UNSPACED}]", chain) is not None


def pairs(run: str) -> list[str]:
    """Neighbouring characters stand in for the words of an unspaced script."""
    return [run[start : start + 2] for start in range(len(run) - 1)] or [run]
