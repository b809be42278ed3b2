"""Where in a text the query's words stand."""

import re
from collections import defaultdict
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

from search.analysis import compounds, spelling, terms
from search.analysis.pieces import Piece, apart, pieces
from search.analysis.skimming import Skimmer, folded
from search.analysis.stopwords import is_stop_word
from search.analysis.terms import Languages
from search.analysis.words import is_unspaced, patterns
from search.query.tree import Node, Phrase, Prefix, Text, Word, concepts, loose_parts

_LETTER = re.compile(r"\w")
_SHORTEST_PART = 4
_SHORTEST_GUESS = 3
_LONGEST_CACHED = 60


class Highlight(NamedTuple):
    start: int
    end: int
    what: int  # An index into the highlighter's `parts`.


class _Sequence(NamedTuple):
    """Words that must follow each other to make a match, by the highlighter's numbers for them."""

    what: int
    numbers: list[int]
    cased: str = ""


class _InRun(NamedTuple):
    """What a run of text without white space has."""

    matches: list[tuple[int, int, int]]  # The start, end and part of those that are one word long.
    words: list[tuple[int, int, int]]  # The start, end and number of the words, for longer matches.


_NOTHING = _InRun([], [])


class Highlighter:
    """For one query and language. Only runs of text that could be a match are analysed, and each of those once."""

    def __init__(self, tree: Node, languages: Languages) -> None:
        self._languages = languages
        self._stems: dict[int, set[str]] = {}
        self._forms: dict[int, set[str]] = {}
        self._beginnings: dict[int, tuple[str, ...]] = {}
        self._sequences: list[_Sequence] = []
        self._numbers: dict[tuple[str, str], int] = {}
        self._seen: dict[str, _InRun] = {}
        asked = [each for each in dict.fromkeys(concepts(tree)) if each[0].field not in ("url", "author")]
        telling = [kept for each in asked if (kept := tuple(filter(self._is_telling, each)))] or asked
        self.stop_words = [
            each[0] for each in asked if each not in telling and len(each) == 1 and isinstance(each[0], Word)
        ]
        asked = telling
        self.size = len(asked)  # So many of the parts are the query's own. The others are pieces of those.
        self.parts: list[Text] = [wordings[0] for wordings in asked]
        for what, wordings in enumerate(asked):
            for text in wordings:
                self._add(what, text)
        self._longer = [each for each in self._sequences if each.numbers[1:]]
        groups = (self._stems, self._forms, self._beginnings)
        self._skimmer = Skimmer(each for group in groups for found in group.values() for each in found)

    def matches(self, text: str, skimmed: bytes | None = None) -> list[Highlight]:
        """In order of their start. They may overlap. `skimmed` is the folded text, if that is at hand."""
        if not self._numbers or not (runs := self._skimmer.runs(folded(text) if skimmed is None else skimmed)):
            return []
        found: set[tuple[int, int, int]] = set()
        ends: dict[int, dict[int, int]] = defaultdict(dict)  # For each word, by where its matches start.
        for offset, stop in runs:
            matches, words = self._seen.get(run := text[offset:stop]) or self._analysed(run)
            for start, end, what in matches:
                found.add((offset + start, offset + end, what))
            for start, end, number in words:
                ends[number][offset + start] = offset + end
        for what, (first, *rest), cased in self._longer:
            following = [ends[number] for number in rest]
            for start, end in ends[first].items() if all(following) else ():
                if (stop := _end_of_sequence(text, end, following)) and _is_written_as(text[start:stop], cased):
                    found.add((start, stop, what))
        return [tuple.__new__(Highlight, each) for each in sorted(found)]  # `_make` takes twice as long.

    def _analysed(self, run: str) -> _InRun:
        if not (ends := {(start, number): end for start, end, number in self._in_run(run)}):
            self._seen[run] = _NOTHING
            return _NOTHING
        words = [(start, end, number) for (start, number), end in ends.items()]
        matches = [
            (start, end, what)
            for start, end, number in words
            for what, numbers, cased in self._sequences
            if numbers == [number] and _is_written_as(run[start:end], cased)
        ]
        self._seen[run] = found = _InRun(matches, words if self._longer else [])
        return found

    def _is_telling(self, text: Text) -> bool:
        """A stop word is not. Nor is a word's first letter or two, for which its commonest endings stand."""
        if isinstance(text, Prefix):
            return not text.is_guess or len("".join(text.words)) >= _SHORTEST_GUESS
        return isinstance(text, Phrase) or bool(text.cased) or not is_stop_word(text.text, self._languages)

    def _add(self, what: int, text: Text) -> None:
        if isinstance(text, Word):
            self._add_word(what, text)
        elif isinstance(text, Phrase):
            forms = [self._form(word) for word in text.words]
            together = [forms] if text.slop is None else [[form] for form in forms]
            self._sequences += [_Sequence(what, numbers, text.cased) for numbers in together]
        else:
            number = self._number("beginning", text.words[-1])
            self._beginnings[number] = tuple(spelling.spellings(text.words[-1]))
            self._sequences.append(_Sequence(what, [*map(self._form, text.words[:-1]), number]))

    def _add_word(self, what: int, word: Word) -> None:
        if is_unspaced(word.text):
            self._sequences.append(_Sequence(what, [self._form(character) for character in word.text]))
            return
        is_acronym = terms.is_in_capitals(word.cased) and is_stop_word(word.text, self._languages)  # WHO, and not who.
        self._sequences.append(_Sequence(what, [self._stem(word.text)], word.cased if is_acronym else ""))
        compound = compounds.split(word.text) if "de" in self._languages else []
        if spaced := apart(word.cased or word.text) or compound:
            self._sequences.append(_Sequence(what, [self._form(each) for each in spaced]))
        # A manual's definition of os.path.join may only say "join".
        ending = [Word(word.text.rpartition(".")[2])] if "." in word.text else []
        for part in loose_parts(word) or ending or map(Word, compound):
            if len(part.text) >= _SHORTEST_PART:
                self._sequences.append(_Sequence(len(self.parts), [self._stem(part.text)]))
                self.parts.append(part)

    def _number(self, kind: str, word: str) -> int:
        return self._numbers.setdefault((kind, word), len(self._numbers))

    def _stem(self, chain: str) -> int:
        self._stems[number := self._number("stem", chain)] = terms.stems(chain, self._languages)
        return number

    def _form(self, word: str) -> int:
        self._forms[number := self._number("form", word)] = spelling.spellings(word)
        return number

    def _in_run(self, run: str) -> Iterator[tuple[int, int, int]]:
        """The start, end and number of each of the query's words in a run of text without white space."""
        analyse = _terms_in if len(run) <= _LONGEST_CACHED else _terms_in.__wrapped__
        for start, end, own in analyse(run, self._languages) if self._stems else ():
            for number, stems in self._stems.items():
                if not stems.isdisjoint(own):
                    yield start, end, number
        for found in patterns(run).word.finditer(run) if self._forms or self._beginnings else ():
            typed = spelling.spellings(spelling.normal(found[0]))
            yield from ((*found.span(), number) for number, forms in self._forms.items() if typed & forms)
            for number, beginnings in self._beginnings.items():
                if any(form.startswith(beginnings) for form in typed):
                    yield (*found.span(), number)


@lru_cache(maxsize=2**15)
def _terms_in(run: str, languages: Languages) -> tuple[tuple[int, int, tuple[str, ...]], ...]:
    """Where each piece of each chain starts and ends, and its terms."""
    found: list[tuple[int, int, tuple[str, ...]]] = []
    for written in patterns(run).chain.finditer(run):
        offset, chain = written.start(), spelling.composed(written[0])
        for piece in pieces(chain) if chain and not is_unspaced(chain) else ():
            start = offset + piece.start
            span = (start, start + len(piece.text)) if len(chain) == len(written[0]) else written.span()
            found.append((*span, _terms_of(piece.text, piece.is_word, languages)))
    return tuple(found)


@lru_cache(maxsize=2**14)
def _terms_of(piece: str, is_word: bool, languages: Languages) -> tuple[str, ...]:
    return tuple(terms.terms_of_piece(Piece(piece, 0, is_word), languages))


def _is_written_as(found: str, cased: str) -> bool:
    """What was typed may go on with punctuation, and US is also U.S."""
    if not cased:
        return True
    found = " ".join(spelling.composed(found).split())
    return cased.startswith(found) or cased == found.replace(".", "")


def _end_of_sequence(text: str, end: int, rest: list[dict[int, int]]) -> int:
    """Where the words that follow end, if they are the right ones; else 0."""
    for ends in rest:
        letter = _LETTER.search(text, end)
        if letter is None or not (end := ends.get(letter.start(), 0)):
            return 0
    return end


def spans(matches: list[Highlight]) -> list[tuple[int, int]]:
    """With those that touch or overlap joined."""
    joined: list[tuple[int, int]] = []
    for start, end, _ in matches:
        if joined and start <= joined[-1][1]:
            joined[-1] = (joined[-1][0], max(end, joined[-1][1]))
        else:
            joined.append((start, end))
    return joined
