"""What the engine scores a match by: BM25 for the query's words, and a bonus for each phrase and prefix."""

import itertools
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace

from search.analysis.words import is_unspaced, pairs
from search.index.clauses import ALL, NONE, Best, Bm25, Bonus, ScorePart
from search.index.schema import counted_field
from search.query.tree import Node, Phrase, Prefix, Text, Word, wanted
from search.rank.matching import Matcher, loose_parts
from search.rank.reader import IndexReader

# `body` holds the whole document (search.index.texts). The others keep a long text from drowning its title and links.
FIELDS = {"body": 1.0, "title": 0.2, "anchors": 0.2}
STOP_WORD = 0.05
COMPOUND_PART = 0.4


def scored_words(tree: Node, view: IndexReader) -> list[Word]:
    """In the query's order, with repeats."""
    return [word for text in wanted(tree) for word in _words(text, view)]


def score_parts(matcher: Matcher, tree: Node) -> list[ScorePart]:
    """Call it after `matcher.clause(tree)`, which finds the parts of compounds."""
    view, texts = matcher.view, list(wanted(tree))
    query = Counter(scored_words(tree, view))
    parts: list[ScorePart] = []
    for word, repeats in query.items():
        stop = view.stop_word_in(word.text)
        parts += _bm25(view, word, repeats, frozenset(view.analysers) - stop)
        parts += _bm25(view, word, repeats * STOP_WORD, stop)
    for word in dict.fromkeys(matcher.compound_parts):
        parts += _bm25(view, word, COMPOUND_PART, view.german) if word not in query else ()
    for text in texts:
        parts += _by_presence(matcher, text) if not isinstance(text, Word) else ()
    return parts if texts else [Bonus(ALL, 1.0)]


def _words(text: Text, view: IndexReader) -> Iterator[Word]:
    if isinstance(text, Word):
        yield from [text, *loose_parts(text)]
    elif isinstance(text, Phrase):
        for unspaced, run in itertools.groupby(text.words, is_unspaced):
            together = list(run)
            units = pairs("".join(together)) if unspaced else together
            yield from (Word(unit, text.field) for unit in units if not view.is_stop_word_everywhere(unit))


def _bm25(view: IndexReader, word: Word, weight: float, languages: frozenset[str]) -> Iterator[ScorePart]:
    """For the documents with these language labels."""
    fields = {counted_field(word.field): 1.0} if word.field else FIELDS
    for field, share in fields.items() if languages else ():
        stems = [
            Bm25(field, term, weight * share, view.in_languages(labels & languages))
            for term, labels in view.stems(field, word.text).items()
            if labels & languages
        ]
        yield from [Best(tuple(stems))] if len(stems) > 1 else stems


def _by_presence(matcher: Matcher, text: Phrase | Prefix) -> Iterator[Bonus]:
    """A phrase or prefix counts as one word that occurs once, and as much again in the title."""
    if documents := matcher.view.count(found := matcher.clause(text)):
        yield Bonus(found, rarity := matcher.view.rarity(documents))
        if text.field is None and (in_title := matcher.clause(replace(text, field="title"))) != NONE:
            yield Bonus(in_title, rarity)
