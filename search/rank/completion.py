"""Finishing a word from the vertical's own words and names."""

import heapq
import re
from collections import Counter
from collections.abc import Callable

from search.analysis import names, spelling
from search.analysis.words import words
from search.index.clauses import Terms
from search.rank.reader import IndexReader

WORDS = "text_words"

_CANDIDATES = 40
_UNFINISHED = re.compile(r"(?<!\w)(?:\w+\.(?=\w))*\w+\.?$")


def completions(typed: str, view: IndexReader, limit: int, finds: Callable[[str], int]) -> list[str]:
    """Whole queries that finish the last word, those that find most first and stop words last.

    `finds` counts a query's matches, so what stands before the word counts, filters included.
    """
    last = _UNFINISHED.search(typed[-200:])
    if last is None or len(words(last[0])) != last[0].rstrip(".").count(".") + 1:
        return []
    head, queries = typed.removesuffix(last[0]), {}
    # A beginning that is typed after other words or filters may go on with any word that their pages have.
    for word in endings(spelling.normal(last[0]), view, max(limit, _CANDIDATES) if head.strip() else limit * 2):
        # Counted exactly, for the engine may still list the words of deleted documents.
        if found := finds(f"{head}{word}" if head.strip() or "." in word else f'"{word}"'):
            queries[head + word] = (not view.stop_word_in(word), found)
    chosen = sorted(queries, key=queries.__getitem__, reverse=True)[:limit]
    return [head + as_written(spelling.token(query.removeprefix(head)), view) for query in chosen]


def endings(beginning: str, view: IndexReader, limit: int) -> list[str]:
    """The commonest normal words that begin so. With a dot, as in os.pa, they are names that pages have whole."""
    known: Counter[str] = Counter()
    if "." in beginning:
        known.update(view.tokens("body", beginning))
        for start in (names.whole(beginning), names.ending(beginning)):
            known.update({term[1:]: documents for term, documents in view.tokens("names", start).items()})
    else:
        known.update({spelling.written(token): found for token, found in view.beginning(WORDS, beginning).items()})
    return heapq.nsmallest(limit, known, lambda word: (-known[word], word))


def as_written(token: str, view: IndexReader) -> str:
    """The word that a token stands for. The index spells ß as ss, so a page with the word is asked."""
    word = spelling.written(token)
    if "ss" not in word or not view.german:
        return word
    pattern = re.compile(rf"\b{re.escape(word).replace('ss', '(?:ss|ß)')}\b", re.IGNORECASE)
    for stored in view.read(view.snapshot.top(Terms(WORDS, (token,)), "newest", 1, ["id"]).columns["id"].tolist()):
        if found := pattern.search(f"{stored.document.title}\n{stored.document.text}"):
            return found[0].lower()
    return word
