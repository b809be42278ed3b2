"""Correcting and completing a query from the vertical's own words."""

import re
import string
from collections.abc import Callable

from search.analysis import spelling
from search.analysis.words import is_unspaced, words
from search.index.clauses import Terms
from search.query.lexer import FIELDS, lexemes
from search.query.tree import Node, Phrase, Word, wanted
from search.rank.matching import Matcher
from search.rank.reader import IndexReader

_FIELD = "text_words"
_MOST_CORRECTIONS = 5
_RARE = 2  # A word in so few documents may be a misspelling that someone has published,
_MUCH_COMMONER = 20  # if a neighbour is in this many times as many.
_SURELY_COMMON = 200
_CANDIDATES = 60


def corrected(query: str, tree: Node, matcher: Matcher) -> str | None:
    """The query with its unknown words replaced and all else as typed, if there is anything to replace."""
    doubtful = {word: found for word, found in _documents_by_word(tree, matcher).items() if found <= _RARE}
    chosen = {
        word: _correction(word, found, matcher.view) for word, found in list(doubtful.items())[:_MOST_CORRECTIONS]
    }

    def replaced(typed: re.Match[str]) -> str:
        word = chosen.get(spelling.normal(typed[0])) or typed[0]
        return word.capitalize() if typed[0].istitle() else word

    result, parts = query, list(lexemes(query))
    for before, part in reversed(list(zip([None, *parts], parts, strict=False))):
        is_filter = before is not None and before.kind == "name" and before.text.casefold() not in FIELDS
        if part.kind in ("bare", "quoted") and not is_filter:
            result = result[: part.start] + re.sub(r"\w+", replaced, part.text) + result[part.start + len(part.text) :]
    return result if result != query else None


def completions(typed: str, view: IndexReader, limit: int, finds: Callable[[str], int]) -> list[str]:
    """Whole queries that finish the last word, those that find most first and stop words last.

    `finds` counts a query's matches.
    """
    last = re.search(r"(?<!\w)\w+$", typed)
    if last is None or len(beginning := words(last[0])) != 1:
        return []
    known = view.beginning(_FIELD, beginning[0])
    commonest = sorted(known, key=lambda token: (-known[token], token))
    head = typed[: last.start()]
    queries = {}
    for token in commonest[: max(limit, _CANDIDATES) if head.strip() else limit * 2]:
        query = head + (word := spelling.written(token))
        # Counted exactly, for the engine may still list the words of deleted documents.
        alone = view.count(Terms(_FIELD, (token,)))
        if found := finds(query) if alone and head.strip() else alone:
            queries[query] = (not view.stop_word_in(word), found, alone)
    return sorted(queries, key=queries.__getitem__, reverse=True)[:limit]


def _documents_by_word(tree: Node, matcher: Matcher) -> dict[str, int]:
    """For the query's words that could be corrected."""
    found = {}
    for text in wanted(tree):
        typed = [text.text] if isinstance(text, Word) else text.words if isinstance(text, Phrase) else ()
        for word in typed if text.field != "url" else ():
            if word.isalpha() and len(word) > 2 and not is_unspaced(word) and not matcher.view.stop_word_in(word):
                found[word] = _documents_with(word, matcher)
    return found


def _documents_with(word: str, matcher: Matcher) -> int:
    """Counted exactly only where the word may be rare."""
    about = matcher.view.documents_with("body", word)
    return about if about > _SURELY_COMMON else matcher.count(Word(word))


def _correction(word: str, documents: int, view: IndexReader) -> str | None:
    """The commonest of the nearest words. People seldom get the first letter wrong, so that is tried last."""
    plain = spelling.plain(word)
    if documents:
        known = view.tokens(_FIELD, plain[:3]) if len(plain) > 4 else {}
        return _nearest(plain, {token: n for token, n in known.items() if n >= documents * _MUCH_COMMONER}, 1, view)
    if close := _nearest(plain, view.tokens(_FIELD, plain[0]), 1, view):
        return close
    starts = {plain[1:4], plain[1] + plain[0] + plain[2:4]}
    starts |= {letter + rest for letter in string.ascii_lowercase for rest in (plain[:3], plain[1:4])}
    others = {token: n for start in sorted(starts) for token, n in view.tokens(_FIELD, start).items()}
    close = _nearest(plain, others, 1, view) if len(plain) > 3 else None
    return close or (_nearest(plain, view.tokens(_FIELD, plain[0]), 2, view) if len(plain) > 5 else None)


def _nearest(word: str, known: dict[str, int], edits: int, view: IndexReader) -> str | None:
    """An edit adds, drops or changes a letter, or swaps two."""
    if not known:
        return None
    from rapidfuzz.distance import OSA  # Most searches do not get here, and are quicker without the import.

    forms = ((token, form) for token in known for form in spelling.spellings(spelling.written(token)))
    close = {token for token, form in forms if OSA.distance(word, form, score_cutoff=edits) <= edits}
    for token in sorted(close, key=lambda token: (-known[token], token)):
        if view.count(Terms(_FIELD, (token,))):
            return spelling.written(token)
    return None
