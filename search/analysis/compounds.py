"""Splitting German compounds by a list of the words that they are made of, so that it works on a single document.

scripts/german_parts.py derives german_parts.txt.gz from the word list at https://github.com/enz/german-wordlist (CC0).
"""

import gzip
import re
from functools import cache
from pathlib import Path
from typing import NamedTuple

from search.analysis.spelling import spelt_out

PARTS_FILE = Path(__file__).with_name("german_parts.txt.gz")

_JOINING_S = re.compile("(?<=ung|ion|eit|aft|aet)s$")
_LENGTHS = range(6, 64)
_SHORTEST_PART = 3
_SURE_HEAD = 5  # A head of this length is seldom there by chance,
_NAME = 5  # so what stands before it can be a name or a new word, if it has this length.
# First parts that the word list cannot show, for they are no words by themselves or stems of irregular verbs.
_BOUND = re.compile(
    "back|bio|brenn|cyber|denk|elektro|ess|fahr|fernseh|fliess|giess|leih|lese|mikro|mini|nano|reit|schiess|schliess"
    "|schmelz|schneid|schreib|schwimm|sprech|trag|treib|trink|wasch"
)
# English words that German has taken in and the word list lacks. They can stand first or last.
_LOANWORDS = """
    account admin adapter app audit backend backup banking blog board booking browser budget business button cache camp
    casting center chart chat check client cloud coach coaching code community compliance container content controller
    controlling cookie crash dashboard deal design desktop device display domain download drive editor engine event
    export feature feed feedback firewall fitness flyer framework frontend game gaming gateway guide hacker handy
    headset helpdesk highlight home host hosting hotline hotspot image influencer input intranet label laptop launch
    layout leasing live lockdown login logout mail management marketing meeting monitoring network news newsletter
    notebook office offline onboarding online outdoor output party patch performance pipeline player plugin podcast pool
    portal power proxy ranking rating recycling release remote report reporting repository review roaming rollout router
    scan scanner screen screenshot security session setup sharing shop shopping show skript smart smartphone snapshot
    sound sprint stack startup stick storage store story stream streaming support switch tablet task template ticket
    timeout token tool touch tracker tracking training tutorial update upgrade upload user voucher wallet webinar
    website wellness wiki workflow workshop
"""
# What can be a head that the list lacks: long, begun as a word is and no suffix, after no Latin vowel (Kombi-nation).
_NEW_HEAD = re.compile(
    "(?<![aeiou])(?!lich|schaft|heit|keit|los|bar|haft|sam|chen|lein|ling|tum|tuem|nis|ste|.ier|.is[ci])"
    "(?:[bdfghjklmnprstvwz]|[bfgkp][lr]|[dt]r|pf|qu|s[pt]r?|sch[lmnrw]?|zw)[aeiouy][a-z]{4,}"
)


class Lexicon(NamedTuple):
    """All with ä, ö and ü spelt out."""

    modifiers: frozenset[str]  # What can stand first, with any joining letters: miet, arbeits.
    heads: frozenset[str]  # What can stand last, in each inflection.
    whole: frozenset[str]  # Words that only look like compounds.

    def split(self, word: str, *, guess: bool = True) -> list[str]:
        """The fewest parts that make up a word, with the longest head; nothing if it is no compound."""
        if len(word) not in _LENGTHS or word in self.whole:
            return []
        cuts = [cut for cut in range(_SHORTEST_PART, len(word) - _SHORTEST_PART + 1) if word[cut:] in self.heads]
        beginnings = self._beginnings(word[: max(cuts)]) if cuts else {}
        if known := [[*beginnings[cut], word[cut:]] for cut in cuts if cut in beginnings]:
            return min(known, key=lambda parts: (len(parts), -min(4, *map(len, parts))))
        for cut in range(_NAME, len(word) - _SURE_HEAD + 1) if guess and cuts else ():
            rest = [word[cut:]] if cut in cuts else self.split(word[cut:], guess=False)
            if rest and len(rest[0]) > _SHORTEST_PART:
                return [word[:cut], *rest]
        return []

    def _beginnings(self, text: str) -> dict[int, list[str]]:
        """For each length at which the text is a row of modifiers, the shortest such row."""
        rows: dict[int, list[str]] = {0: []}
        for end in range(_SHORTEST_PART, len(text) + 1):
            found = [[*row, text[start:end]] for start, row in rows.items() if text[start:end] in self.modifiers]
            if found:
                rows[end] = min(found, key=len)
        return rows


def split(word: str) -> list[str]:
    """Mietpreisbremse is miet, preis, bremse."""
    if len(word) not in _LENGTHS or not word.isalpha():
        return []
    lexicon = _lexicon()
    word = spelt_out(word)
    found = lexicon.split(word) or _with_new_part(word, lexicon)
    return [each for part in found for each in lexicon.split(part, guess=False) or [part]]


def _with_new_part(word: str, lexicon: Lexicon) -> list[str]:
    """Fahrplan has a first part that the list lacks, and Musikfestival a last one."""
    if bound := _BOUND.match(word):
        rest = word[bound.end() :]
        if (rest in lexicon.heads and len(rest) + bound.end() > 6) or lexicon.split(rest, guess=False):
            return [bound[0], rest]
    for cut in range(len(word) - 6, _NAME - 1, -1):
        if word[:cut] in lexicon.modifiers and _NEW_HEAD.fullmatch(word, cut):
            return [word[:cut], word[cut:]]
    return []


def parts(word: str) -> set[str]:
    """What a compound is found by: its parts, and runs of them such as mietpreis and preisbremse."""
    found = split(word)
    runs = ((start, end) for start in range(len(found)) for end in range(start + 1, len(found) + 1))
    return {_JOINING_S.sub("", "".join(found[start:end])) for start, end in runs if end - start < len(found)}


@cache
def _lexicon() -> Lexicon:
    lines = gzip.decompress(PARTS_FILE.read_bytes()).decode().splitlines()
    modifiers, heads, whole = (frozenset(line.split()) for line in lines)
    loanwords = _LOANWORDS.split()
    return Lexicon(modifiers.union(loanwords), heads.union(loanwords, (f"{word}s" for word in loanwords)), whole)
