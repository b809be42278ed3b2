"""Choosing the passage that is shown with a hit."""

import re
from collections import Counter
from typing import NamedTuple

from search.document import Document
from search.rank.highlights import Highlight, Highlighter, spans

LENGTH = 240

_LEAD = 70  # At most so many characters come before the first match.
_MOST_MATCHES = 2000
_FIRST_READ = 4000
_SENTENCE_END = re.compile(r"[.!?:]\s+|[。！？]|\n\s*")
_SPACE = re.compile(r"\s")


class Snippet(NamedTuple):
    text: str
    highlights: tuple[tuple[int, int], ...] = ()


def snippet(document: Document, highlighter: Highlighter) -> Snippet:
    """The passage with most of the query in it; else the description or the first lines."""
    if document.nosnippet:
        return Snippet("")
    shown = _best_passage(document, highlighter) or _passage(
        document.description or document.main or document.text, 0, 0
    )
    return Snippet(shown, tuple(spans(highlighter.matches(shown))))


def _best_passage(document: Document, highlighter: Highlighter) -> str:
    """A page's own text is preferred to its menus, where that has all or as much of the query."""
    most, chosen = 0, ""
    for text in filter(None, (document.main, document.text, document.description, "\n".join(document.alt))):
        matches, window = _scan(text, highlighter)
        if _parts(window) > most:
            most, chosen = _parts(window), _passage(text, window[0].start, max(match.end for match in window))
        if most == highlighter.size or (text is document.main and _parts(matches) == highlighter.size):
            break
    return chosen


def _scan(text: str, highlighter: Highlighter) -> tuple[list[Highlight], list[Highlight]]:
    """The matches and their best window. A long text is read only until a passage has all of the query."""
    matches: list[Highlight] = []
    start, window = 0, list[Highlight]()
    while start < len(text) and len(matches) < _MOST_MATCHES and _parts(window) < highlighter.size:
        end = text.find("\n", 2 * start + _FIRST_READ) + 1 or len(text)
        found = highlighter.matches(text[start:end])[: _MOST_MATCHES - len(matches)]
        matches += [Highlight(start + each.start, start + each.end, each.what) for each in found]
        start, window = end, _best_window(matches)
    return matches, window


def _parts(matches: list[Highlight]) -> int:
    return len({match.what for match in matches})


def _best_window(matches: list[Highlight]) -> list[Highlight]:
    """The matches that fit in one snippet and have the most parts of the query, then the rarest, closest together."""
    overall = Counter(match.what for match in matches)
    if len(overall) == 1:
        return matches[:1]
    inside: Counter[int] = Counter()
    top, chosen, first = (0, 0.0, 0), slice(0), 0
    for last, match in enumerate(matches):
        inside[match.what] += 1
        while first < last and (match.end - matches[first].start > LENGTH - 20 or inside[matches[first].what] > 1):
            inside[matches[first].what] -= 1
            if not inside[matches[first].what]:
                del inside[matches[first].what]
            first += 1
        if len(inside) < top[0]:
            continue
        rarity = round(sum(1 / overall[what] for what in inside), 6)
        if (worth := (len(inside), rarity, (matches[first].start - match.end) // 40)) > top:
            top, chosen = worth, slice(first, last + 1)
    return matches[chosen]


def _passage(text: str, start: int, end: int) -> str:
    """About LENGTH characters that hold text[start:end], from the start of a sentence if one is near."""
    earliest = max(0, start - min(_LEAD, max(0, LENGTH - (end - start))))
    earliest = max(0, min(earliest, len(text) - LENGTH))
    if earliest < _LEAD and end <= LENGTH:  # Cutting off a few first words would gain little.
        earliest = 0
    sentence = _SENTENCE_END.search(text, earliest, start) if earliest else None
    space = _SPACE.search(text, earliest, start) if earliest else None
    begin = sentence.end() if sentence else space.end() if space else earliest
    stop = max(end, begin + LENGTH)
    if stop < len(text):
        stop = max((found.start() for found in _SPACE.finditer(text, max(end, stop - 60), stop + 1)), default=stop)
    before, after = "… " if begin and not sentence else "", " …" if text[stop : stop + 100].strip() else ""
    return before + " ".join(text[begin:stop].split()) + after
