"""Correcting typos from the vertical's own words."""

import math
import re
import string
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from search.analysis import spelling
from search.analysis.words import is_unspaced, words
from search.index.clauses import Near, Terms, any_of
from search.query.lexer import is_text_field, lexemes
from search.query.tree import And, Node, Or, Phrase, Word, concepts
from search.rank.completion import WORDS, as_written
from search.rank.matching import Matcher
from search.rank.reader import IndexReader

_MOST_CORRECTIONS = 5
_MOST_CANDIDATES = 4
_SURE_OF_ONE, _SURE_OF_TWO = 4, 9  # The fewest letters of a word that is corrected unasked, by one edit and by two.
_SHORT = 7  # Up to this length, one edit often leads from one real word to another.
_RARE = 2  # A word in so few documents may be a misspelling that someone has published,
_MUCH_COMMONER = 20  # if a neighbour is in this many times as many.
_SURELY_COMMON = 200
_EDIT = math.log(30)  # A word that is one more edit away must be this much commoner to be chosen.
_CUT_OFF = 1.2  # In edits: a word that only lacks its last two letters.
_CORRECTABLE = re.compile(r"[^\W\d_]{3,40}|(?=.*[^\W\d_]{3})\w{0,40}_\w{0,40}")


class Typo(NamedTuple):
    meant: str | None  # None if no word is like it.
    is_unknown: bool = False  # No page has the typed word,
    is_sure: bool = False  # and the other is so close that it can be put in unasked.


class _Candidate(NamedTuple):
    cost: float
    edits: float
    token: str


def typos(tree: Node, matcher: Matcher) -> dict[str, Typo]:
    """For the words of a query that few pages have, or none."""
    counted = list(_counted_words(tree, matcher))
    doubtful = [place for place, (_, found) in enumerate(counted) if found <= _RARE]
    found = {}
    for place in doubtful[:_MOST_CORRECTIONS]:
        word, documents = counted[place]
        beside = [other for other, known in counted[max(0, place - 1) : place + 2] if known and other != word]
        found[word] = _typo(word, documents, beside, matcher.view)
    meant = {word: word for word, _ in counted}
    meant |= {word: typo.meant for word, typo in found.items() if typo.meant and typo.is_sure}
    for word, typo in found.items():
        if typo.is_sure and len(word) <= _SHORT and not _fits(word, meant, matcher):
            found[word] = typo._replace(is_sure=False)
    return found


def _fits(word: str, meant: Mapping[str, str], matcher: Matcher) -> bool:
    """A small collection lacks many real words, so "sore tooth" is "store tooth" only if some page has both."""
    others = tuple(Word(other) for typed, other in meant.items() if typed != word)
    if matcher.view.stop_word_in(meant[word]):
        return False
    return not others or matcher.count(And((Word(meant[word]), Or(others)))) > 0


def rewritten(query: str, found: Mapping[str, Typo], fields: Mapping[str, str]) -> str:
    """The query with its typos replaced, and all else as typed."""

    def replaced(typed: re.Match[str]) -> str:
        if not (word := found.get(spelling.normal(typed[0]), Typo(None)).meant):
            return typed[0]
        return word.upper() if typed[0].isupper() else word.capitalize() if typed[0].istitle() else word

    parts = lexemes(query, fields)
    for before, part in reversed(list(zip([None, *parts], parts, strict=False))):
        is_filter = before is not None and before.kind == "name" and not is_text_field(before.text.lower(), fields)
        if part.kind in ("bare", "quoted") and not is_filter:
            query = query[: part.start] + re.sub(r"\w+", replaced, part.text) + query[part.start + len(part.text) :]
    return query


def _counted_words(tree: Node, matcher: Matcher) -> Iterator[tuple[str, int]]:
    """The words that could be corrected, with how many documents have them. One with synonyms is no typo."""
    for text, *synonyms in concepts(tree):
        if synonyms or text.field == "url":
            continue
        if isinstance(text, Word):
            is_known_chain = (text.cased or not text.text.isalpha()) and _documents_with(text, matcher)
            typed = [] if is_known_chain else words(text.text)
        else:
            typed = list(text.words) if isinstance(text, Phrase) and not text.cased else []
        for word in typed:
            if _CORRECTABLE.fullmatch(word) and not is_unspaced(word) and not matcher.view.stop_word_in(word):
                yield word, _documents_with(Word(word), matcher)


def _documents_with(word: Word, matcher: Matcher) -> int:
    """Counted exactly only where the word may be rare."""
    about = matcher.view.documents_with("body", word.text)
    return about if about > _SURELY_COMMON else matcher.count(Word(word.text, None, word.cased))


def _typo(word: str, documents: int, beside: list[str], view: IndexReader) -> Typo:
    """`beside` are the words before and after it in the query."""
    plain = spelling.plain(word)
    if documents:
        known = view.tokens(WORDS, plain[:3]) if len(plain) > 4 else {}
        known = {token: found for token, found in known.items() if found >= documents * _MUCH_COMMONER}
    else:
        known = _neighbourhood(plain, view)
    near = _likeliest(plain, known, 2 if len(plain) > 5 and not documents else 1)
    # The engine may still list the words of deleted documents.
    near = [each for each in near[:_MOST_CANDIDATES] if view.count(Terms(WORDS, (each.token,)))]
    if not near:
        return Typo(None, not documents)
    close = [each for each in near if each.cost < near[0].cost + _EDIT]
    best = next((each for each in close if _stands_near(each.token, beside, view)), near[0]) if close[1:] else near[0]
    is_sure = not documents and len(plain) >= (_SURE_OF_ONE if best.edits < 2 else _SURE_OF_TWO)
    return Typo(as_written(best.token, view), not documents, is_sure)


def _stands_near(token: str, others: list[str], view: IndexReader) -> bool:
    """Before "layout", keybord is keyboard although keyword is commoner."""
    pairs = (Near(WORDS, token, other, 2) for other in map(spelling.token, others) if other != token)
    return view.count(any_of(*pairs)) > 0


def _neighbourhood(word: str, view: IndexReader) -> dict[str, int]:
    """The words with the same first letter, and those that differ in it and then go on alike."""
    starts: set[str] = set()
    if len(word) > 3:
        starts |= {word[1:4], word[1] + word[0] + word[2:4]}
        starts |= {letter + rest for letter in string.ascii_lowercase for rest in (word[:3], word[1:4])}
    return view.tokens(WORDS, word[0]) | view.snapshot.terms(WORDS, *sorted(starts))


def _likeliest(word: str, known: dict[str, int], most_edits: int) -> list[_Candidate]:
    """The near tokens, the likeliest first. An edit adds, drops or changes a letter, or swaps two."""
    if not known:
        return []
    from rapidfuzz import process  # Most searches do not get here, and are quicker without the import.
    from rapidfuzz.distance import OSA

    forms = {token: token for token in known if spelling.MARK not in token}
    accented = (token for token in known if spelling.MARK in token)
    forms = {form: token for token in accented for form in spelling.spellings(spelling.written(token))} | forms
    near = []
    for form, distance, _ in process.extract(
        word, list(forms), scorer=OSA.distance, score_cutoff=most_edits, limit=None
    ):
        if re.findall(r"\d+", form) != re.findall(r"\d+", word):  # ERROR_17 is no typo for ERROR_18.
            continue
        edits = min(distance, _CUT_OFF) if form.startswith(word) else distance
        # People seldom get the first letter wrong.
        cost = _EDIT * (edits + (form[0] != word[0]) / 2) - math.log(known[forms[form]] or 1)
        near.append(_Candidate(cost, edits, forms[form]))
    return sorted(near)
