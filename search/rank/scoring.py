"""What the engine scores a match by: BM25 for the query's words, and a bonus for each phrase, prefix and name."""

import itertools
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace

from search.analysis import names
from search.analysis.words import is_unspaced, pairs
from search.index import clauses
from search.index.clauses import ALL, NONE, Best, Bm25, Bonus, ScorePart
from search.index.schema import counted_field
from search.query.tree import Node, Phrase, Prefix, Text, Word, concepts, loose_parts
from search.rank.matching import Matcher, in_capitals
from search.rank.reader import IndexReader

# `body` holds the whole document (search.index.texts). The others keep a long text from drowning its title and links.
FIELDS = {"body": 1.0, "title": 0.1, "anchors": 0.2}
STOP_WORD = 0.05
COMPOUND_PART = 0.4
OTHER_WORDING = 0.8  # A synonym, or an ending for a word that is being typed.
CAPITALS = 0.5
DEFINITION = 2.0  # Of the name that is asked for, and half as much of one that ends so.

Wordings = tuple[Word, ...]  # A word as it was typed, then the words that may stand for it.


def scored_words(tree: Node, view: IndexReader) -> list[Wordings]:
    """In the query's order, with repeats."""
    found: list[Wordings] = []
    for typed, *others in concepts(tree):
        single = tuple(other for other in others if isinstance(other, Word))
        found += [(word, *single) if word is typed else (word,) for word in _words(typed, view)]
    return found


def documents_with(wordings: Wordings, view: IndexReader) -> int:
    """About how many have the commonest of them."""
    return max(view.documents_with(counted_field(word.field), word.text) for word in wordings)


def score_parts(matcher: Matcher, tree: Node, asked: Sequence[names.Name]) -> list[ScorePart]:
    """Call it after `matcher.clause(tree)`, which finds the parts of compounds."""
    view, query = matcher.view, Counter(scored_words(tree, matcher.view))
    parts: list[ScorePart] = []
    for wordings, repeats in query.items():
        parts += _bm25(view, wordings, repeats, frozenset(view.analysers))
    for word in dict.fromkeys(matcher.compound_parts):
        parts += _bm25(view, (word,), COMPOUND_PART, view.german) if (word,) not in query else ()
    parts += _capitals(view, [wordings[0] for wordings in query])
    for typed, *others in concepts(tree):
        parts += _by_presence(matcher, typed) if not isinstance(typed, Word) else _other_phrases(matcher, typed, others)
    parts += _definitions(view, asked)
    return parts if any(concepts(tree)) else [Bonus(ALL, 1.0)]


def _words(text: Text, view: IndexReader) -> Iterator[Word]:
    if isinstance(text, Word):
        yield from [text, *loose_parts(text)]
    elif isinstance(text, Phrase):
        for unspaced, run in itertools.groupby(text.words, is_unspaced):
            together = list(run)
            units = pairs("".join(together)) if unspaced else together
            yield from (Word(unit, text.field) for unit in units if not view.is_stop_word_everywhere(unit))


def _bm25(view: IndexReader, wordings: Wordings, weight: float, languages: frozenset[str]) -> Iterator[ScorePart]:
    """For the documents with these language labels. A rare wording gains no more than the commonest one."""
    typed = wordings[0]
    weights: dict[tuple[str, frozenset[str]], float] = {}
    for word in wordings:
        rarity, own = (view.rarity(documents_with(each, view)) for each in (wordings, (word,)))
        word_weight, stop = (
            weight * rarity / own * (1 if word is typed else OTHER_WORDING),
            view.stop_word_in(word.text),
        )
        weights |= {(word.text, languages - stop): word_weight, (word.text, languages & stop): word_weight * STOP_WORD}
    for field, share in ({counted_field(typed.field): 1.0} if typed.field else FIELDS).items():
        stems = {
            Bm25(field, term, word_weight * share, view.in_languages(labels & among)): None
            for (text, among), word_weight in weights.items()
            for term, labels in (view.stems(field, text).items() if among else ())
            if labels & among
        }
        yield from [Best(tuple(stems))] if len(stems) > 1 else stems


def _capitals(view: IndexReader, query: list[Word]) -> Iterator[ScorePart]:
    """In capitals, a stop word is none. The more words are typed so, the less it says of each."""
    typed_so = [word for word in query if in_capitals(word)]
    for word in typed_so:
        field, weight = counted_field(word.field), (1 if view.stop_word_in(word.text) else CAPITALS) / len(typed_so)
        forms = [Bm25(field, term, weight) for term in in_capitals(word) if view.frequency(field, term)]
        yield from [Best(tuple(forms))] if len(forms) > 1 else forms


def _by_presence(matcher: Matcher, text: Phrase | Prefix) -> Iterator[Bonus]:
    """A phrase or prefix counts as one word that occurs once, and as much again in the title."""
    if documents := matcher.view.documents_matching(found := matcher.clause(text)):
        yield Bonus(found, rarity := matcher.view.rarity(documents))
        if text.field is None and (in_title := matcher.clause(replace(text, field="title"))) != NONE:
            yield Bonus(in_title, rarity)


def _other_phrases(matcher: Matcher, typed: Word, others: list[Text]) -> Iterator[Bonus]:
    """A wording that is no single word counts where none of the single words does."""
    single = [typed, *(each for each in others if isinstance(each, Word))]
    if phrases := [each for each in others if not isinstance(each, Word)]:
        found, scored = (clauses.any_of(*map(matcher.clause, texts)) for texts in (phrases, single))
        documents = max(matcher.view.documents_matching(found), documents_with(tuple(single), matcher.view))
        yield Bonus(clauses.without(found, scored), OTHER_WORDING * matcher.view.rarity(documents))


def _definitions(view: IndexReader, asked: Sequence[names.Name]) -> Iterator[Bonus]:
    for name in asked:
        for term, share in ((names.whole(name.typed), 1), (names.ending(name.typed), 0.5)):
            if documents := view.frequency("names", term):
                yield Bonus(clauses.terms("names", [term]), DEFINITION * share * name.sureness * view.rarity(documents))
