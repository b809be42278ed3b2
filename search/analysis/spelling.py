"""Which spellings count as one word: case, accents, ü and ue, ß and ss."""

import re
import unicodedata

MARK = "~"

_INVISIBLE = re.compile("[\u00ad\u200b-\u200d\u2060\ufeff]")
_SIGNS = re.compile("[™℠\ud800-\udfff]")  # NFKC would glue "TM" to the word before; half a character has no UTF-8.
_APOSTROPHES = re.compile("[’‘ʼ´`]")
_ACCENTS = re.compile("[\u0300-\u036f\u0591-\u05c7\u064b-\u065f]")
_STROKED = str.maketrans({"ø": "o", "ł": "l", "đ": "d", "ı": "i", "æ": "ae", "œ": "oe"})
_UMLAUTS = str.maketrans({"ä": "ae", "ö": "oe", "ü": "ue"})
_VOWEL_AND_E = re.compile("(?<=[aou])e+")


def composed(text: str) -> str:
    """In Unicode's form NFKC, with one apostrophe and one hyphen. Case and accents stay."""
    if text.isascii():
        return text
    text = _APOSTROPHES.sub("'", _INVISIBLE.sub("", _SIGNS.sub(" ", text)))
    return unicodedata.normalize("NFKC", text).replace("\u2010", "-")


def normal(text: str) -> str:
    """Composed and in lower case."""
    return text.lower() if text.isascii() else composed(text).casefold().replace("i\u0307", "i")


def plain(word: str) -> str:
    """A normal word without its accents."""
    if word.isascii():
        return word
    return unicodedata.normalize("NFC", _ACCENTS.sub("", unicodedata.normalize("NFD", word))).translate(_STROKED)


def spelt_out(word: str) -> str:
    """As `plain`, but with ä, ö and ü as ae, oe and ue."""
    return word if word.isascii() else plain(word.translate(_UMLAUTS))


def spellings(word: str) -> set[str]:
    """How a normal word is typed with no accent keys. Two words are the same if they share a spelling."""
    return {word} if word.isascii() else {plain(word), spelt_out(word)}


def skeleton(word: str) -> str:
    """What all spellings of a word have in common. That of a word's beginning is the beginning of the word's."""
    return _VOWEL_AND_E.sub("", plain(word))


def token(word: str) -> str:
    """A normal word as it is indexed: with accents, it is filed under its skeleton, where any spelling finds it."""
    return word if plain(word) == word else f"{skeleton(word)}{MARK}{word}"


def written(indexed: str) -> str:
    """The word that a token stands for."""
    return indexed.rpartition(MARK)[2]
