"""How well each match answers the query: BM25F, bonuses for wording, then link rank and recency."""

import itertools
import math
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from search.analysis.spelling import token
from search.analysis.terms import pieces
from search.analysis.words import is_unspaced, pairs, words
from search.index.engine import Integers
from search.query.tree import Node, Phrase, Prefix, Text, Word, wanted
from search.rank.matching import Matcher, loose_parts, ordered_field
from search.rank.ordering import best
from search.rank.reader import Floats, IndexReader


class Field(NamedTuple):
    weight: float
    length_effect: float  # BM25's b.


FIELDS = {
    "title": Field(3.0, 0.75),
    "headings": Field(1.0, 0.75),
    "description": Field(1.0, 0.75),
    "url": Field(1.5, 0.5),
    "author": Field(1.0, 0.5),
    "body": Field(1.0, 0.75),
    "anchors": Field(1.5, 0.5),
}
SATURATION = 1.5  # BM25's k1.
STOP_WORD = 0.05
COMPOUND_PART = 0.4
WHOLE_TITLE = 0.5
EXACT_FORM = 0.1
NEARNESS = {1: 0.2, 6: 0.2}  # By the greatest distance between two words.
LINKS = 0.15
RECENCY = 0.4
RECENCY_HALVES_AFTER = 7 * 86400

_SHORTLIST = 200  # So many of the best matches get the bonuses for exact forms and nearness,
_SHORTLIST_WORDS = 32  # for so many of the query's words.


class Weights(NamedTuple):
    recency: float
    links: float
    news_sources: frozenset[str]
    pasted: int | None = None  # The id of a document that was asked for by its URL.


def score(matcher: Matcher, tree: Node, rows: Integers, weights: Weights, now: float) -> dict[str, Floats]:
    """The parts of each row's score, which add up to it."""
    view = matcher.view
    texts = list(wanted(tree))
    query = [word for text in texts for word in _words(text, view)]
    text, title, rarity = _by_words(matcher, Counter(query))
    for each in texts:
        if not isinstance(each, Word):
            text += _by_presence(matcher, each)
    parts = {"text": text[rows] if texts else np.ones(len(rows)), "title": title[rows]}
    shares = {
        "links": weights.links * _links(view, rows),
        "recency": weights.recency * _recency(view, rows, weights, now),
    }
    shortlist = best((parts["text"] + parts["title"]) * (1 + shares["links"] + shares["recency"]), _SHORTLIST)
    telling = [word for word in query if rarity.get(word)][:_SHORTLIST_WORDS]
    for name, bonus in (("exact", _exact_forms), ("proximity", _nearness)):
        parts[name] = np.zeros(len(rows))
        parts[name][shortlist] = bonus(view, telling, rarity, rows[shortlist])
    relevance = sum(parts.values())
    parts |= {name: relevance * share for name, share in shares.items()}
    if weights.pasted is not None:
        parts["url"] = np.max(sum(parts.values())) * (view.table["id"][rows] == weights.pasted)
    return parts


def _words(text: Text, view: IndexReader) -> Iterator[Word]:
    if isinstance(text, Word):
        yield from [text, *loose_parts(text)]
    elif isinstance(text, Phrase):
        for unspaced, run in itertools.groupby(text.words, is_unspaced):
            together = list(run)
            units = pairs("".join(together)) if unspaced else together
            yield from (Word(unit, text.field) for unit in units if not view.stop_word_in(unit).all())


def _rarity(documents: int, view: IndexReader) -> float:
    return math.log(1 + (view.size - documents + 0.5) / (documents + 0.5))


def _by_words(matcher: Matcher, query: Counter[Word]) -> tuple[Floats, Floats, dict[Word, float]]:
    """BM25F; a bonus where the query is the whole title; and the rarity of each word that is no stop word."""
    view = matcher.view
    text, in_title, title_words = np.zeros(view.size), np.zeros(view.size), np.zeros(view.size)
    stops = {word: view.stop_word_in(word.text) for word in query}
    only_stop_words = all(stop.all() for stop in stops.values())
    rarities = {}
    for word, repeats in query.items():
        rows, rarity, gains = _bm25f(matcher, word)
        text[rows] += gains * (repeats * np.where(stops[word], STOP_WORD, 1))[view.table["language"][rows]]
        if len(rows) and (only_stop_words or not stops[word].all()):
            rarities[word] = rarity
        if "title" in (counts := matcher.counts(word)):
            in_title[counts["title"].rows] += rarities.get(word, 0)
            title_words[counts["title"].rows] += np.minimum(counts["title"].times, 1) * _length(word)
    for word in set(matcher.compound_parts) - query.keys():
        rows, _, gains = _bm25f(matcher, word)
        text[rows] += gains * COMPOUND_PART * view.german[view.table["language"][rows]]
    rows = np.flatnonzero(in_title > 0)
    of_title = np.minimum(1, title_words[rows] / np.maximum(1, view.table["title_length"][rows]))
    in_title[rows] *= WHOLE_TITLE * of_title * in_title[rows] / (sum(rarities.values()) or 1)
    return text, in_title, rarities


def _bm25f(matcher: Matcher, word: Word) -> tuple[Integers, float, Floats]:
    """The rows that have a word, its rarity, and what it adds to the score of each."""
    view = matcher.view
    frequency = np.zeros(view.size, np.float32)
    for name, counts in matcher.counts(word).items():
        weight, effect = FIELDS[name]
        length = view.table[f"{name}_length"][counts.rows] / view.average_length(name)
        frequency[counts.rows] += weight * counts.times / (1 - effect + effect * length)
    rows = np.flatnonzero(frequency > 0)
    rarity, found = _rarity(len(rows), view), frequency[rows].astype(float)
    return rows, rarity, rarity * found * (SATURATION + 1) / (found + SATURATION)


def _length(word: Word) -> int:
    """How much of a field's length the word makes up: pg_dump is three terms."""
    return 1 if loose_parts(word) else len(pieces(word.text))


def _by_presence(matcher: Matcher, text: Phrase | Prefix) -> Floats:
    """A phrase or prefix counts as one word that occurs once, and as much again in the title."""
    found = matcher.mask(text)
    times: Floats = found.astype(float)
    if text.field is None and found.any():
        times += matcher.mask(replace(text, field="title"))
    return _rarity(int(found.sum()), matcher.view) * times


def _exact_forms(view: IndexReader, query: list[Word], rarity: dict[Word, float], rows: Integers) -> Floats:
    bonus = np.zeros(len(rows))
    for word in dict.fromkeys(query):
        places = [[token(each)] for each in words(word.text)]
        bonus += EXACT_FORM * rarity[word] * view.phrase(ordered_field(word.field), places, rows)[rows]
    return bonus


def _nearness(view: IndexReader, query: list[Word], rarity: dict[Word, float], rows: Integers) -> Floats:
    bonus = np.zeros(len(rows))
    for first, second in dict.fromkeys(itertools.pairwise(word for word in query if not loose_parts(word))):
        left, right = token(words(first.text)[-1]), token(words(second.text)[0])
        if left == right:
            continue
        for distance, weight in NEARNESS.items():
            near = view.near(ordered_field(first.field), left, right, distance, rows)[rows]
            bonus += weight * min(rarity[first], rarity[second]) * near
    return bonus


def _links(view: IndexReader, rows: Integers) -> Floats:
    rank: Floats = view.table["link_rank"][rows].astype(float)
    return LINKS * rank / (rank + 1)


def _recency(view: IndexReader, rows: Integers, weights: Weights, now: float) -> Floats:
    is_news = np.array([label in weights.news_sources for label in view.table.labels["source"]], bool)
    if not is_news.any():
        return np.zeros(len(rows))
    # Counting from the end of the hour keeps scores, and so the order, the same from one page of results to the next.
    age = math.ceil(now / 3600) * 3600 - view.table["published"][rows]
    share = RECENCY / (1 + np.abs(age) / RECENCY_HALVES_AFTER)
    return np.where(is_news[view.table["source"][rows]], np.nan_to_num(share), 0)
