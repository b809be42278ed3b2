"""Cutting a document into passages: pieces of one section, short enough to embed or to quote whole."""

import bisect
import itertools
import re
import zlib
from collections.abc import Iterator
from typing import NamedTuple

from search.document import Document, Section, Span

MAX_LENGTH = 1000  # Characters. Small embedding models read about this much.
DEFAULT_MAX_CHARS = 6000  # Of all passages in one answer.
MOST_CHARS, MOST_PASSAGES = 200_000, 100  # That one answer may be asked for.
_MIN_LENGTH = 250
# Where a cut may fall, best first: after a line, after a sentence, between words, anywhere.
_BOUNDARIES = [re.compile(pattern) for pattern in (r"\n+", r"[.!?]\s+|[。！？]", r"\s+", r"(?s).{100}")]


class Cut(NamedTuple):
    """Where a passage lies in its document's text."""

    start: int
    end: int
    section: Section

    @property
    def as_section(self) -> Section:
        return self.section._replace(start=self.start, end=self.end)


def cuts(document: Document) -> list[Cut]:
    """The passages of the document's own text, in order. They do not overlap."""
    text = document.own_text
    sections = document.sections or [Section(0, len(text))]
    return [Cut(*span, section) for section in sections for span in _split(text, section.start, section.end)]


def tidied(text: str) -> str:
    """Without the runs of spaces that stand for a template, or for words that must not be quoted."""
    lines = (re.sub(r"(?<=\S) {3,}", " ", line.rstrip()) for line in text.split("\n"))
    return "\n".join(re.sub(r"^ {40,}", "", line) for line in lines if line).strip()


def _split(text: str, start: int, end: int, level: int = 0) -> Iterator[Span]:
    """The words at a boundary decide whether it is used, not its offset, so an edit moves only the cuts near it."""
    part = text[start:end]
    start, end = end - len(part.lstrip()), start + len(part.rstrip())
    if end - start <= MAX_LENGTH:
        if start < end:
            yield start, end
        return
    places = [match.end() for match in _BOUNDARIES[level].finditer(text, start, end)]
    chosen = [start, end]
    for place in sorted(places, key=lambda place: zlib.crc32(text[place : place + 40].encode(errors="replace"))):
        after = bisect.bisect(chosen, place, hi=len(chosen) - 1)
        left, right = place - chosen[after - 1], chosen[after] - place
        if left + right > MAX_LENGTH and min(left, right) >= _MIN_LENGTH:
            chosen.insert(after, place)
    for piece in itertools.pairwise(chosen):
        yield from _split(text, *piece, level + 1)
