"""Terms: what a word is indexed under and looked up by, so that it is found in any inflection and spelling."""

import re
import threading
from functools import cache

import Stemmer

from search.analysis import compounds
from search.analysis.pieces import ENDING, Piece, pieces
from search.analysis.spelling import normal, plain, spellings
from search.analysis.stopwords import is_stop_word
from search.analysis.words import is_unspaced, pairs

Languages = tuple[str, ...]

# German endings that Snowball leaves on: Autos, Europas, Trumps, Taxis, Ärztinnen.
_GERMAN_ENDING = re.compile(r"(?:(?<=\w\w[acopvwy])s|(?<=\w\w[^aeino]i)s|(?<=\w{3}in)nen)$")
_INNER_JOIN = re.compile(r"(?<=[^\W_])[._'](?=[^\W\d_])")
_CONTRACTION = re.compile(r"(you|they)'\w+|\w+'(ve|m)")  # Not we'll or I'd, which would become other words.
_VERSION = re.compile(r"v(\d+(?:\.\d+)+)")
_GROUPED_NUMBER = re.compile(r"[1-9]\d{0,2}([.,'])\d{3}(?:\1\d{3})*(?:(?!\1)[.,]\d+)?")
_WITH_DECIMAL_POINT = {"en", "ga", "he", "hi", "ja", "ko", "ne", "ta", "th", "zh"}
_stemming = threading.Lock()  # A Snowball stemmer keeps its word in a buffer of its own.


def terms(chain: str, languages: Languages) -> tuple[str, ...]:
    """Every term that a chain in a document is found by. The chain is in its written case."""
    if chain.isascii() and chain.isalpha() and chain[1:].islower() and "de" not in languages:  # Most are so.
        return tuple(sorted(_snowball_stems(chain.lower(), languages)))
    if is_unspaced(chain):
        return (*chain, *(pairs(chain) if len(chain) > 1 else ()))
    return tuple(sorted({term for piece in pieces(chain) for term in terms_of_piece(piece, languages)}))


def terms_of_piece(piece: Piece, languages: Languages) -> set[str]:
    word = normal(piece.text)
    found = _stems(word, languages)
    if piece.is_word and is_in_capitals(piece.text):
        found.add(capitals(piece.text))
    if not word.isalpha():
        found.update(*(_stems(other, languages) for other in _other_forms(word, languages)))
    elif "de" in languages:
        found.update(*(_stems(part, ("de",)) for part in compounds.parts(word)))
    return found


def stems(chain: str, languages: Languages) -> set[str]:
    """The terms by which a normal chain in a query is looked up. U.S. finds US, and leaves the pronoun alone."""
    found = _stems(chain, languages)
    for other in () if chain.isalpha() else _other_forms(chain, ("en", "de")):
        is_acronym = "." in chain and is_stop_word(other, languages)
        found |= {capitals(other.upper())} if is_acronym else _stems(other, languages)
    return found


def is_in_capitals(word: str) -> bool:
    return len(word) > 1 and word.isupper() and word.isalnum()


def capitals(word: str) -> str:
    """The term that only a word in capitals has."""
    return f"={word}"


def _other_forms(chain: str, languages: Languages) -> list[str]:
    """How else a chain is typed: vuejs, isnt, 1.8.3 for v1.8.3, and 1000 for 1,000 or, in German, 1.000."""
    if version := _VERSION.fullmatch(chain):
        return [version[1]]
    if number := _GROUPED_NUMBER.fullmatch(chain):
        decimal_marks = {"." if language in _WITH_DECIMAL_POINT else "," for language in languages}
        return [] if decimal_marks == {number[1]} else [chain.replace(number[1], "")]
    whole = chain if _CONTRACTION.fullmatch(chain) else ENDING.sub("", chain)
    joined = _INNER_JOIN.sub("", whole)
    return [joined] if joined != whole and len(joined) <= 24 else []


def _stems(chain: str, languages: Languages) -> set[str]:
    """Hyphens do not count, so e-mail is email."""
    found = _snowball_stems(chain, languages)
    if "de" in languages and chain.endswith(("s", "innen")) and (bare := _GERMAN_ENDING.sub("", chain)) != chain:
        found |= _snowball_stems(bare, ("de",))
    return found


def _snowball_stems(chain: str, languages: Languages) -> set[str]:
    if chain.isascii() and chain.isalpha():
        return {_stem(chain, language) or chain for language in languages}
    whole = ENDING.sub("", chain).replace("-", "")
    forms = {whole, *spellings(whole)}
    if not whole.replace("'", "").isalpha():
        return spellings(whole)
    return {plain(_stem(form, language)) or form for form in forms for language in languages}


def _stem(word: str, language: str) -> str:
    stemmer = _stemmer(language)
    with _stemming:
        return str(stemmer.stemWord(word)) if stemmer else word


@cache
def _stemmer(language: str) -> "Stemmer.Stemmer | None":
    try:
        return Stemmer.Stemmer({"nb": "no", "nn": "no"}.get(language, language), 0)
    except (KeyError, UnicodeError):
        return None
