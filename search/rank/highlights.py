"""Where in a text the query's words stand."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from search.analysis import spelling, terms
from search.analysis.stopwords import is_stop_word
from search.analysis.terms import Languages
from search.analysis.words import is_unspaced, patterns, words
from search.query.tree import Node, Phrase, Text, Word, wanted
from search.rank.matching import loose_parts

_LETTER = re.compile(r"\w")
_SHORTEST_PART = 4


class Highlight(NamedTuple):
    start: int
    end: int
    what: int  # Which part of the query it is.


class Highlighter:
    """For one query and language. Only runs of text that could be a match are analysed, and each of those once."""

    def __init__(self, tree: Node, languages: Languages) -> None:
        self._languages = languages
        self._stems: dict[int, set[str]] = {}
        self._forms: dict[int, set[str]] = {}
        self._beginnings: dict[int, tuple[str, ...]] = {}
        self._sequences: list[list[int]] = []  # The numbers that must follow each other to make a match.
        self._numbers: dict[tuple[str, str], int] = {}
        self._seen: dict[str, list[Highlight]] = {}
        texts = [text for text in dict.fromkeys(wanted(tree)) if text.field in (None, "title")]
        telling = [text for text in texts if not (isinstance(text, Word) and is_stop_word(text.text, languages))]
        for text in telling or texts:
            self._add(text)
        groups = (self._stems, self._forms, self._beginnings)
        starts = "|".join({_start(each) for group in groups for found in group.values() for each in found})
        edge = "" if "de" in languages else "(?<![a-zA-Z])"  # Only a compound has a match in the middle of a word.
        self._could_match = re.compile(rf"[^\x00-\x7f“”„«»—…]|{edge}(?i:{starts})", re.ASCII).search

    @property
    def size(self) -> int:
        """How many different matches there can be."""
        return len(self._sequences)

    def matches(self, text: str) -> list[Highlight]:
        """In order of their start. They may overlap."""
        found: dict[int, dict[int, int]] = {number: {} for number in self._numbers.values()}
        for run in filter(self._could_match, set(text.split())) if found else ():
            if run not in self._seen:
                self._seen[run] = list(self._in_run(run))
            for offset in _offsets(run, text) if self._seen[run] else ():
                for start, end, number in self._seen[run]:
                    found[number][offset + start] = offset + end
        return sorted(
            Highlight(start, stop, what)
            for what, (first, *rest) in enumerate(self._sequences)
            for start, end in found[first].items()
            if (stop := _end_of_sequence(text, end, [found[number] for number in rest]))
        )

    def _add(self, text: Text) -> None:
        if isinstance(text, Word) and is_unspaced(text.text):
            self._sequences.append([self._form(character) for character in text.text])
        elif isinstance(text, Word):
            self._sequences.append([self._stem(text.text)])
            self._sequences += [[self._stem(part.text)] for part in loose_parts(text) if len(part.text) > 3]
            if len(apart := words(text.text)) > 1:
                self._sequences.append([self._form(word) for word in apart])
        elif isinstance(text, Phrase):
            forms = [self._form(word) for word in text.words]
            self._sequences += [forms] if text.slop is None else [[form] for form in forms]
        else:
            number = self._number("beginning", text.words[-1])
            self._beginnings[number] = tuple(spelling.spellings(text.words[-1]))
            self._sequences.append([*map(self._form, text.words[:-1]), number])

    def _number(self, kind: str, word: str) -> int:
        return self._numbers.setdefault((kind, word), len(self._numbers))

    def _stem(self, chain: str) -> int:
        self._stems[number := self._number("stem", chain)] = terms.stems(chain, self._languages)
        return number

    def _form(self, word: str) -> int:
        self._forms[number := self._number("form", word)] = spelling.spellings(word)
        return number

    def _in_run(self, run: str) -> Iterator[Highlight]:
        """The matches of single words in a run of text without white space."""
        word, chain = patterns(run)
        for found in chain.finditer(run) if self._stems else ():
            yield from self._by_stem(found[0], found.start())
        for found in word.finditer(run) if self._forms or self._beginnings else ():
            own = spelling.spellings(spelling.normal(found[0]))
            yield from (Highlight(*found.span(), number) for number, forms in self._forms.items() if own & forms)
            for number, beginnings in self._beginnings.items():
                if any(form.startswith(beginnings) for form in own):
                    yield Highlight(*found.span(), number)

    def _by_stem(self, written: str, offset: int) -> Iterator[Highlight]:
        chain = spelling.normal(written)
        for piece in terms.pieces(chain) if chain and not is_unspaced(chain) else ():
            own = terms.stems(piece, self._languages)
            for number, stems in self._stems.items():
                if own & stems or self._is_part(stems, piece):
                    at = chain.find(piece) if len(chain) == len(written) else -1
                    start, end = (at, at + len(piece)) if at >= 0 else (0, len(written))
                    yield Highlight(offset + start, offset + end, number)

    def _is_part(self, stems: set[str], word: str) -> bool:
        if "de" not in self._languages or not word.isalpha():
            return False
        within = spelling.skeleton(word)
        return any(spelling.skeleton(stem)[:_SHORTEST_PART] in within for stem in stems) and any(
            term in stems for term, _ in terms.terms(word, self._languages)
        )


def _start(term: str) -> str:
    """A pattern that every ASCII word with this stem or spelling contains. Stemmers change only the end."""
    return "[-e]*".join(map(re.escape, term[: max(1, min(6, len(term) - 2))]))


def _offsets(run: str, text: str) -> Iterator[int]:
    start = text.find(run)
    while start >= 0:
        end = start + len(run)
        if (not start or text[start - 1].isspace()) and (end == len(text) or text[end].isspace()):
            yield start
        start = text.find(run, end)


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
