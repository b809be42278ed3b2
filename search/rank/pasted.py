"""Telling pasted text from a query with operators: NOT NULL and git commit -m exclude nothing."""

import re

from search.analysis.terms import capitals
from search.analysis.words import words
from search.document import Document
from search.index.clauses import ALL, Bonus, Clause, all_of, any_of, terms
from search.query.parser import Exclusion, ParsedQuery
from search.query.tree import Phrase, Word, wanted
from search.rank.matching import Matcher

OPERATORS = ("AND", "OR", "NOT")

_READ = 15  # Pages that are searched for the text.
_MOST_WORDS = 12
_MOST_EXCLUSIONS = 8


def found_as_typed(reading: ParsedQuery, query: str, matcher: Matcher) -> list[Exclusion]:
    """The exclusions that stand, operator and all, in a page that has some of the query's other words."""
    view, exclusions = matcher.view, reading.exclusions[:_MOST_EXCLUSIONS]
    others = [text for text in wanted(reading.tree) if not (isinstance(text, Word) and view.stop_word_in(text.text))]
    context = [matcher.clause(text) for text in others[:_MOST_WORDS]]
    places = [like(each.typed, matcher) for each in exclusions]
    after_word = [like(_with_word_before(each, query), matcher) for each in exclusions]
    likelier = [Bonus(clause, 1.0) for clause in context + places] + [Bonus(clause, 20.0) for clause in after_word]
    match = all_of(any_of(*places), any_of(*context) if context else ALL)
    if not view.count(match):
        return []
    pages = [
        each.document for each in view.read(view.snapshot.top(match, likelier, _READ, ["id"]).columns["id"].tolist())
    ]
    return [each for each in exclusions if any(has(page, each.typed) for page in pages)]


def _with_word_before(exclusion: Exclusion, query: str) -> str:
    """Any page may have -m, and few have "commit -m"."""
    return " ".join([*query[: exclusion.start].split()[-1:], exclusion.typed])


def like(text: str, matcher: Matcher) -> Clause:
    """The pages that may have a text as typed, as far as the index can tell."""
    operators = (terms("body", [capitals(run)]) for run in text.split() if run in OPERATORS)
    return all_of(matcher.clause(Phrase(tuple(words(text)[:_MOST_WORDS]))), *operators)


def has(document: Document, text: str) -> bool:
    """Whether a page has a text with its punctuation. White space does not count, nor case but an operator's."""
    first, *rest = (f"(?-i:{run})" if run in OPERATORS else re.escape(run) for run in text.split())
    pattern = re.compile(r"\s+".join([first, *rest]) + r"(?!\w)", re.IGNORECASE)
    whole = f"\n{document.title}\n{document.own_text}"
    return any(not re.match(r"[\w-]", whole[found.start() - 1]) for found in pattern.finditer(whole))
