"""Finding the few places in a long text where a term could stand, so that only those need to be analysed."""

import re
import unicodedata
from collections.abc import Iterable
from functools import lru_cache

import numpy as np

from search.analysis.spelling import normal, plain, skeleton

# A text is folded to one byte a character: no case and no accents. Other scripts share the bytes from 128 up.
_UNSEEN, _ODD, _SPACE, _FILLER = 0, 1, ord(" "), ord("-")
_BETWEEN_LETTERS = rb"[-e]*"  # What a term may have lost: e-mail is email, and haeuser is haus.
_LONGEST_WORD_START = 6
_LONGEST_CHAIN_START = 16


class Skimmer:
    def __init__(self, terms: Iterable[str]) -> None:
        starts = set(map(_start, terms))
        shortest = (
            start for start in starts if not any(start != other and start.startswith(other) for other in starts)
        )
        self._patterns = [_pattern(start) for start in shortest if start]

    def runs(self, text: bytes) -> set[tuple[int, int]]:
        """Where the runs between white space that may hold one of the terms start and end in a folded text."""
        return {
            (text.rfind(_SPACE, 0, found.start()) + 1, found.end())
            for pattern in ([*self._patterns, _pattern(bytes([_ODD]))] if _ODD in text else self._patterns)
            for found in pattern.finditer(text)
        }


@lru_cache(maxsize=4096)
def _pattern(start: bytes) -> re.Pattern[bytes]:
    """One for each term, since `re` is quick only with a fixed first character."""
    return re.compile(_BETWEEN_LETTERS.join(re.escape(bytes([letter])) for letter in start) + rb"[^ ]*")


def _start(term: str) -> bytes:
    """What every word with this stem or spelling has. Stemmers change only the end."""
    letters = skeleton(normal(term))
    if letters.isalpha():
        sure = len(letters) - 2 if len(letters) > 4 else 3 - (letters[2:] in ("e", "i", "y"))
        letters = letters[: min(sure, _LONGEST_WORD_START)]
    return folded(letters).replace(b"-", b"")[:_LONGEST_CHAIN_START]


def _fold(character: str) -> int:
    """_ODD marks what has no single letter for it, such as ß or a ligature. Its run is always analysed."""
    if character.isspace():
        return _SPACE
    letter = plain(normal(character))
    if not any(map(str.isalnum, letter)) and not (letter and unicodedata.combining(letter[0])):
        return _FILLER
    if len(letter) > 1 or unicodedata.combining(letter):
        return _ODD
    return ord(letter) if letter.isascii() else 128 + ord(letter) % 128


_ASCII = bytes(_fold(chr(code % 128)) for code in range(256))
_TABLE = np.zeros(0x110000, np.uint8)  # Filled as characters turn up.


def folded(text: str) -> bytes:
    if text.isascii():
        return text.encode().translate(_ASCII)
    codes = np.frombuffer(text.encode("utf-32-le", "surrogatepass"), np.uint32)
    found = _TABLE.take(codes)
    if not found.all():
        for code in set(codes[found == _UNSEEN].tolist()):
            _TABLE[code] = _fold(chr(code))
        found = _TABLE.take(codes)
    return found.tobytes()
