"""Taking a chain apart: at its punctuation, at the capitals of camelCase, and between a number and its unit."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from search.analysis.words import words

ENDING = re.compile(r"'(s|ll|re|ve|d|m)$", re.IGNORECASE)

_JOINS = "-',._"  # The loosest first.
_NUMBER_AND_UNIT = re.compile(r"(\d+(?:[.,]\d+)*)([^\W\d_]{1,12})")
_NAME_AND_NUMBER = re.compile(r"([^\W\d_]{2,})(\d+(?:\.\d+)*)")
# In a word's shape, where a capital is A, a small letter a and a digit 0: getUser, XMLHttp, sha256Sum, and not URLs.
_HUMP = re.compile(r"(?<=a)(?=A)|(?<=[A0])(?=Aaa)")
_LOOSELY_JOINED = re.compile(r"[-']|\D\.")


class Piece(NamedTuple):
    text: str
    start: int  # In the chain.
    is_word: bool = True  # If not, nothing but a capital or a digit sets it off.


def pieces(chain: str, start: int = 0) -> list[Piece]:
    """A chain and all that it is made of: os.path.join gives os.path, path.join, os, path and join too."""
    is_plain = chain.isdecimal() or (chain.isalpha() and chain[1:].islower())
    return [Piece(chain, start), *(() if is_plain else _parts(chain, start))]


def _parts(chain: str, start: int) -> Iterator[Piece]:
    for text, offset in _unmarked_parts(chain):
        yield from (piece._replace(is_word=False) for piece in pieces(text, start + offset))
    if "'" in chain and (bare := ENDING.sub("", chain)) != chain:
        yield from pieces(bare, start)
    elif join := next((join for join in _JOINS if join in chain), None):
        parts = list(re.finditer(f"[^{join}]+", chain))
        if join == ".":
            yield from (Piece(chain[: part.end()], start) for part in parts[1:-1])
            tails = (part.start() for part in parts[1:-1] if not part[0].isdigit())  # 11.2 is no part of 3.11.2.
            yield from (Piece(chain[offset:], start + offset) for offset in tails)
        for part in parts:
            yield from pieces(part[0], start + part.start())


def apart(chain: str) -> tuple[str, ...]:
    """The words of a chain that people also write with spaces: COVID-19, getUserName and 500ml, but not 3.11."""
    if _LOOSELY_JOINED.search(chain):
        found = words(chain)
    else:
        found = [word for part, _ in _unmarked_parts(chain, shortest=1) for word in words(part)]
    return tuple(found) if len(found) > 1 else ()


def _unmarked_parts(chain: str, shortest: int = 2) -> list[tuple[str, int]]:
    """Those that no punctuation sets off, each with its offset. A lone letter, as in iPhone, is left out."""
    if measure := _NUMBER_AND_UNIT.fullmatch(chain) or _NAME_AND_NUMBER.fullmatch(chain):
        return [(measure[1], 0), (measure[2], measure.start(2))]
    if not chain.isalnum() or chain.isupper() or chain.islower():
        return []
    shape = "".join("A" if letter.isupper() else "a" if letter.islower() else "0" for letter in chain)
    cuts = [hump.start() for hump in _HUMP.finditer(shape)]
    ranges = zip([0, *cuts], [*cuts, len(chain)], strict=True) if cuts else ()
    return [(chain[start:end], start) for start, end in ranges if end - start >= shortest]
