"""Terms: the stems by which a word is found in any inflection."""

import itertools
import re
import threading
from collections import Counter
from functools import cache, lru_cache

import Stemmer

from search.analysis import compounds
from search.analysis.runs import ByRun
from search.analysis.spelling import plain, spellings
from search.analysis.words import chains, is_unspaced, pairs

# A term is counted in halves, so that part of a German compound can count for less than a word.
WHOLE = 2
PART = 1

Languages = tuple[str, ...]

_JOINS = ("-", "'", ".", "_")
_ENDING = re.compile(r"'(s|ll|re|ve|d|m)$")
# German endings that Snowball leaves on: Autos, Europas, Trumps, Taxis, Ärztinnen.
_GERMAN_ENDING = re.compile(r"(?:(?<=\w\w[acopvwy])s|(?<=\w\w[^aeino]i)s|(?<=\w{3}in)nen)$")
_stemming = threading.Lock()  # A Snowball stemmer keeps its word in a buffer of its own.


def count(text: str, languages: Languages) -> dict[str, int]:
    """The terms of a document's text, and how often each occurs, in halves."""
    return Counter(_halves(languages)(text))


@lru_cache(maxsize=4)
def _halves(languages: Languages) -> ByRun:
    """Gives each term once for each half that it counts."""

    @lru_cache(maxsize=2**15)
    def of_chain(chain: str) -> tuple[str, ...]:
        return tuple(term for term, halves in terms(chain, languages) for _ in range(halves))

    return ByRun(lambda run: itertools.chain.from_iterable(map(of_chain, chains(run))))


def stems(chain: str, languages: Languages) -> set[str]:
    """The terms of a chain as a whole. Hyphens do not count, so e-mail is email."""
    found = _snowball_stems(chain, languages)
    if "de" in languages and chain.endswith(("s", "innen")) and (bare := _GERMAN_ENDING.sub("", chain)) != chain:
        found |= _snowball_stems(bare, ("de",))
    return found


def _snowball_stems(chain: str, languages: Languages) -> set[str]:
    if chain.isascii() and chain.isalpha():
        return {_stem(chain, language) or chain for language in languages}
    whole = _ENDING.sub("", chain).replace("-", "")
    forms = {whole, *spellings(whole)}
    if not whole.replace("'", "").isalpha():
        return spellings(whole)
    return {plain(_stem(form, language)) or form for form in forms for language in languages}


def pieces(chain: str) -> list[str]:
    """A chain and all that it is made of: os.path.join gives os.path, os, path and join too."""
    if chain.isalnum():
        return [chain]
    chain = _ENDING.sub("", chain)
    join = next((join for join in _JOINS if join in chain), None)
    if join is None:
        return [chain]
    parts = [part for part in chain.split(join) if part]
    beginnings = [".".join(parts[:end]) for end in range(2, len(parts))] if join == "." else []
    return [chain, *beginnings, *(piece for part in parts for piece in pieces(part))]


def terms(chain: str, languages: Languages) -> tuple[tuple[str, int], ...]:
    """Every term that a chain in a document is found by, with its weight."""
    if is_unspaced(chain):
        return tuple((term, WHOLE) for term in [*chain, *(pairs(chain) if len(chain) > 1 else ())])
    found: dict[str, int] = {}
    for piece in pieces(chain):
        if "de" in languages:
            for part in compounds.parts(piece):
                found = dict.fromkeys(stems(part, ("de",)), PART) | found
        found |= dict.fromkeys(stems(piece, languages), WHOLE)
    return tuple(found.items())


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
