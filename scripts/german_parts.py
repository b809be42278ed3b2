"""Derive the list by which German compounds are split: python scripts/german_parts.py WORDS

WORDS is the file `words` of https://github.com/enz/german-wordlist (CC0): German words in every inflection, nouns with
a capital. It is made for word games and is full of rarities, so a word counts as a part only if the list's own
compounds bear that out. Raise search.analysis.VERSION when the result changes.
"""

import gzip
import sys
from collections import Counter
from pathlib import Path

import Stemmer

from search.analysis.compounds import PARTS_FILE, Lexicon
from search.analysis.spelling import normal, spelt_out

# Prefixes and suffixes that are also words, or are spelt like one.
AFFIXES = """
    aber anti auf aus bar bare baren bei chen dar den der des durch ein end ende enden ent ern ers erst est fort gegen
    gen haft hafte haften haftes hafter heit her hin hinter ien innen inter ion ionen ist isten keit ken kon lein len
    ler lich ling linge lingen los lose losen loser loses mal men mit nach nen ner nis ohne per pro reich reiche reichen
    reichs ren sam same samen schaft schaften sein sen stag ste ster sten ten ter tran tum ueber und ung unter ver viel
    voll von vor wider wieder zer zurueck zusammen
"""
# Everyday words that are so short that chance endings, as in "Apparat", outnumber their compounds.
COMMON = "amt bad bau bus gas hof not ort rad rat see tag tal tee uhr weg zug"
USES_NEEDED = {3: 8, 4: 3}  # By the length of the part. A longer one needs one.
HEAD_SHARE = 0.4
MODIFIER_SHARE = 0.25

stem = Stemmer.Stemmer("de").stemWord


def read(path: Path) -> tuple[set[str], set[str]]:
    """The nouns, and all other words."""
    words = [word for word in path.read_text(encoding="utf-8").split() if word.isalpha() and not word.isupper()]
    nouns, others = ({spelt_out(normal(word)) for word in words if word.istitle() == noun} for noun in (True, False))
    return nouns, others


def proven(compounds: set[str], words: set[str], modifiers: set[str], heads: set[str]) -> tuple[set[str], set[str]]:
    """The modifiers and heads that make up a compound in a good share of the words that begin or end with them."""
    begins, ends, first, last = (Counter[str]() for _ in range(4))
    for word in words:
        for cut in range(3, len(word) - 2):
            modifier, head = word[:cut], word[cut:]
            is_compound = word in compounds and modifier in modifiers and head in heads
            if modifier in modifiers and word in compounds and len(head) > 4:
                begins[modifier] += 1
                first[modifier] += is_compound
            if head in heads:
                ends[head] += 1
                last[head] += is_compound
    return (
        {word for word in first if first[word] >= max(USES_NEEDED.get(len(word), 1), MODIFIER_SHARE * begins[word])},
        {word for word in last if last[word] >= max(USES_NEEDED.get(len(word), 1), HEAD_SHARE * ends[word])},
    )


def derive(nouns: set[str], others: set[str]) -> Lexicon:
    affixes = set(AFFIXES.split())
    adjectives = {word for word in others if word + "em" in others and word + "es" in others} - affixes
    verbs = {word[:-2] for word in others if word.endswith("en") and {word[:-2] + "te", word[:-2] + "ete"} & others}
    things = (
        nouns | {word + "s" for word in nouns if word.endswith(("ung", "ion", "eit", "aft", "aet", "t"))}
    ) - affixes
    firsts = (things | verbs | adjectives | {word[:-1] for word in nouns if word.endswith("e")}) - affixes
    modifiers, heads = proven(nouns, nouns | others, firsts, nouns - affixes)
    # A verb is also a noun, so that most words that end in "fahren" are no nouns. "Gefahren" is a head all the same.
    heads |= proven(nouns, nouns, firsts, nouns - affixes)[1] & same_stem(heads, nouns - affixes)
    heads |= {word for word in same_stem(heads, nouns - affixes) - others if len(word) > 4}
    modifiers, heads = modifiers | set(COMMON.split()), heads | set(COMMON.split())
    qualities = {word for word in proven(adjectives, adjectives, things, adjectives)[1] if len(word) > 3}
    qualities = {word + ending for word in qualities for ending in ("", "e", "em", "en", "er", "es")}

    every = Lexicon(frozenset(modifiers), frozenset(heads | qualities), frozenset())
    # A compound is left out of the parts, so that it is split further.
    simple = Lexicon(*(frozenset(word for word in group if not is_compound(word, every)) for group in every))
    misread = (word for word in nouns | others if is_misread(word, simple, nouns, things, qualities))
    return simple._replace(whole=frozenset(misread))


def same_stem(these: set[str], among: set[str]) -> set[str]:
    stems = set(map(stem, these))
    return {word for word in among if stem(word) in stems}


def is_compound(word: str, lexicon: Lexicon) -> bool:
    return len(word) > 7 and min(map(len, lexicon.split(word, guess=False)), default=0) > 3


def is_misread(word: str, lexicon: Lexicon, nouns: set[str], things: set[str], qualities: set[str]) -> bool:
    """A known word is split only into known parts, and a noun is the head of nouns alone."""
    if not (parts := lexicon.split(word)):
        return False
    is_known = parts[0] in lexicon.modifiers or parts[0] in things
    return not is_known or (word not in nouns and parts[-1] not in qualities)


if __name__ == "__main__":
    lines = [" ".join(sorted(words)) for words in derive(*read(Path(sys.argv[1])))]
    PARTS_FILE.write_bytes(gzip.compress("\n".join(lines).encode(), mtime=0))
