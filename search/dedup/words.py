"""Words as duplicates and traps see them. Stored fingerprints depend on this, so nothing is stemmed or folded."""

import re
import zlib
from collections.abc import Iterable, Sequence
from urllib.parse import unquote

import numpy as np
from numpy.typing import NDArray

from search.analysis.words import KANA_AND_HAN

Hashes = NDArray[np.uint64]

_WORD = re.compile(r"\w+")
_WORD_OR_CHARACTER = re.compile(rf"[{KANA_AND_HAN}]|[^\W{KANA_AND_HAN}]+")
_HAS_KANA_OR_HAN = re.compile(f"[{KANA_AND_HAN}]")
_ASCII = bytes(range(128))
_ASCII_SIGNS = bytes(byte for byte in _ASCII if not _WORD.match(chr(byte)))
_SIGNS_TO_SPACES = bytes.maketrans(_ASCII_SIGNS, b" " * len(_ASCII_SIGNS))
_FEW_SIGNS = 30  # Different ones beyond ASCII. Each takes a pass over the text.
_FIGURE = re.compile(r"\d+(st|nd|rd|th|am|pm|h|z|t\d+z?)?")
_CALENDAR_NAMES = """
    january february march april may june july august september october november december
    monday tuesday wednesday thursday friday saturday sunday
    januar februar märz mai juni juli oktober dezember montag dienstag mittwoch donnerstag freitag samstag sonntag
    janvier février mars avril juin juillet août septembre octobre novembre décembre
    lundi mardi mercredi jeudi vendredi samedi dimanche
    enero febrero marzo abril mayo junio julio agosto septiembre octubre noviembre diciembre
    lunes martes miércoles jueves viernes sábado domingo
"""
CALENDAR = frozenset(form for name in _CALENDAR_NAMES.split() for form in (name, name[:3]))


def words(text: str) -> list[str]:
    """Lower case. In Chinese and Japanese each character counts as a word. A Thai letter says too little."""
    pattern = _WORD if text.isascii() or not _HAS_KANA_OR_HAN.search(text) else _WORD_OR_CHARACTER
    return pattern.findall(text.lower())


def encoded_words(text: str) -> list[bytes]:
    """`words` in UTF-8, for hashing. Splitting bytes is about twice as quick, and every page of a crawl needs it."""
    encoded = text.lower().encode(errors="replace")
    beyond_ascii = "".join(set(encoded.translate(None, _ASCII).decode()))
    signs = _WORD.sub("", beyond_ascii)
    if len(signs) > _FEW_SIGNS or _HAS_KANA_OR_HAN.search(beyond_ascii):
        return list(map(str.encode, words(text)))
    for sign in signs:
        encoded = encoded.replace(sign.encode(), b" ")
    return encoded.translate(_SIGNS_TO_SPACES).split()


def url_words(url: str) -> set[str]:
    text = unquote(url)
    return {*words(text), *words(text.replace("_", " "))}


def is_figure(word: str) -> bool:
    """A number, or part of a date."""
    return word in CALENDAR or (word[0].isdigit() and _FIGURE.fullmatch(word) is not None)


def figures(among: set[str]) -> set[str]:
    return (among & CALENDAR) | {word for word in among if word[0].isdigit() and _FIGURE.fullmatch(word)}


def hashed(sequence: Sequence[str]) -> Hashes:
    return checksums(map(str.encode, sequence))


def checksums(encoded: Iterable[bytes]) -> Hashes:
    return np.fromiter(map(zlib.crc32, encoded), np.uint64)


def trigrams(hashes: Hashes) -> Hashes:
    """A hash for each run of three words, in order."""
    return mixed(hashes[:-2] * np.uint64(0x9E3779B97F4A7C15) + hashes[1:-1] * np.uint64(0x100000001B3) + hashes[2:])


def mixed(values: Hashes) -> Hashes:
    """The SplitMix64 finaliser: every bit of the result depends on every bit of the value."""
    values = (values ^ (values >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    values = (values ^ (values >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return values ^ (values >> np.uint64(31))
