"""Keeping a document's sections and spans on their words when its text changes."""

import re
from bisect import bisect_right
from collections.abc import Iterator
from dataclasses import replace
from difflib import SequenceMatcher
from itertools import accumulate

from search.document import Document, Section, Span

_WORD = re.compile(r"\w+")
_OPENING_WORDS = 6  # How many of a section's first words are looked for in a text that was reworded.


def with_text(document: Document, text: str) -> Document:
    """The document with another text, such as the article within a page, or what a pipeline made of it."""
    if text == document.text:
        return document
    if not (document.sections or document.template or document.margins or document.unquotable):
        return replace(document, text=text)
    alignment = _Alignment(document.text, text)
    return replace(
        document,
        text=text,
        sections=alignment.sections(document.sections),
        template=alignment.same_lines(document.template),
        margins=alignment.same_lines(document.margins),
        repeated=[],
        unquotable=alignment.all_traces(document.unquotable),
    )


class _Lines:
    def __init__(self, text: str) -> None:
        lines = text.split("\n")
        self.text = text
        self.keys = ["".join(_WORD.findall(line)).casefold() or line for line in lines]
        self.starts = [0, *accumulate(len(line) + 1 for line in lines)]

    def number_at(self, offset: int) -> int:
        return min(bisect_right(self.starts, offset), len(self.keys)) - 1

    def span(self, first: int, stop: int) -> Span:
        return self.starts[first], self.starts[stop] - 1


class _Alignment:
    """Pairs the lines of two texts that have the same words, whatever their case and punctuation."""

    def __init__(self, old: str, new: str) -> None:
        self._old, self._new = _Lines(old), _Lines(new)
        self._same: dict[int, int] = {}
        self._changed: dict[int, Span] = {}  # The part of the new text that stands in the place of an old line.
        for kind, first, stop, new_first, new_stop in SequenceMatcher(
            None, self._old.keys, self._new.keys
        ).get_opcodes():
            if kind == "equal":
                self._same.update(zip(range(first, stop), range(new_first, new_stop), strict=True))
            else:
                self._changed.update(dict.fromkeys(range(first, stop), self._new.span(new_first, new_stop)))

    def sections(self, sections: list[Section]) -> list[Section]:
        starts = list(accumulate((self._start(section) for section in sections), max))
        ends = [*starts[1:], len(self._new.text)]
        moved = (
            section._replace(start=start, end=start + len(self._new.text[start:end].rstrip()))
            for section, start, end in zip(sections, starts, ends, strict=False)
        )
        return [section for section in moved if section.start < section.end]

    def same_lines(self, spans: list[Span]) -> list[Span]:
        """Only the lines that kept their words, so that no other word is taken for template."""
        lines = (self._same[line] for span in spans for line in self._lines(span) if line in self._same)
        return [self._new.span(line, line + 1) for line in lines]

    def all_traces(self, spans: list[Span]) -> list[Span]:
        """Wherever their text may have gone, so that none of it is quoted."""
        return sorted({trace for span in spans for trace in self._traces(span) if trace[0] < trace[1]})

    def _traces(self, span: Span) -> Iterator[Span]:
        for line in self._lines(span):
            first, last = self._old.span(line, line + 1)
            part = self._old.text[max(first, span[0]) : min(last, span[1])]
            start, end = self._changed.get(line) or self._new.span(self._same[line], self._same[line] + 1)
            found = re.compile(re.escape(part), re.IGNORECASE).finditer(self._new.text, start, end)
            yield from [match.span() for match in found] or [(start, end)]

    def _start(self, section: Section) -> int:
        line = self._old.number_at(section.start)
        if line in self._same:
            return self._new.starts[self._same[line]]
        start, end = self._changed[line]
        words = _WORD.findall(self._old.text[section.start : min(section.end, section.start + 200)])[:_OPENING_WORDS]
        match = (
            re.compile(r"\W*".join(words), re.IGNORECASE).search(self._new.text, start, end) if start < end else None
        )
        return match.start() if match else start

    def _lines(self, span: Span) -> range:
        return range(self._old.number_at(span[0]), self._old.number_at(span[1] - 1) + 1)
