"""Which sections of a document answer a query, and how well."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterator, Sequence
from operator import attrgetter
from typing import NamedTuple
from urllib.parse import quote

from search.analysis import names
from search.document import Document, Section
from search.query.tree import Text
from search.rank.documents import Prepared
from search.rank.highlights import Highlight, Highlighter, spans

# What a section gets for a word of the query, times the word's share of the query's weight.
PRESENT = 0.6  # It stands in the section, in a heading above or in the title.
FREQUENT = 0.4  # At most, by BM25.
IN_HEADING = 0.3
WHOLE_HEADING = 0.7  # At most, if the heading and the query are the same.
CLOSE = 0.3  # It stands with the others in one snippet.
DEFINES = 2.0  # It is the name that the section defines.
STOP_WORD = 0.3  # Its weight in choosing between passages that have the same telling words.
PIECE = 0.3  # The weight of a piece of a word, such as "layer" of boundary-layer.

_USUAL_LENGTH = 800
_SATURATION, _LENGTH_EFFECT = 1.2, 0.6
_COMMON = 0.2  # The rarity of a word that most pages have.
_MOST_STOP_WORDS = 8
_WINDOW = 220
_SHORTLIST = 4  # So many sections are searched for their best window,
_MOST_MATCHES = 2000  # each among so many matches.
_END, _SCORE = attrgetter("end"), attrgetter("score")


class SectionMatch(NamedTuple):
    section: Section
    score: float  # From 0 to about 2, and more for a definition. It can be compared between documents.
    coverage: float  # The share of the query's weight that the section has, with the headings above it.
    defines: float  # From 0 to 1: how surely the query asks for the name that it defines.
    window: list[Highlight]  # The matches that a snippet should show, by their offsets in the document's text.


class SectionFinder:
    """For one query and language. `rarity` weighs the query's words against each other."""

    def __init__(
        self, highlighter: Highlighter, asked: Sequence[names.Name] = (), rarity: Callable[[Text], float] = lambda _: 1
    ) -> None:
        self.highlighter = highlighter
        weights = [rarity(part) * (1 if at < highlighter.size else PIECE) for at, part in enumerate(highlighter.parts)]
        whole = sum(weights[: highlighter.size]) or 1
        self._weights = [weight / whole for weight in weights]
        self._names = asked
        stop_words = [word for word in highlighter.stop_words if rarity(word) > _COMMON][:_MOST_STOP_WORDS]
        self._stop_words = {word.text: at for at, word in enumerate(stop_words, len(weights))}
        # `re` skips quickly to a pattern's first letter, and not to a word boundary.
        self._stop_word = re.compile("|".join(rf"{word}\b(?<!\w{word})" for word in map(re.escape, self._stop_words)))
        self._weights += [STOP_WORD * rarity(word) / whole for word in stop_words]

    def best(self, page: Prepared) -> list[SectionMatch]:
        """The few best sections that have some of the query, best first and each with another link."""
        by_anchor: dict[str, SectionMatch] = {}
        document = page.stored.document
        for found in self.ranked(page, document.sections or [Section(0, len(document.text))]):
            by_anchor.setdefault(found.section.anchor, found)
            if len(by_anchor) == _SHORTLIST:
                break
        shortlist = (self._with_window(found, document) for found in by_anchor.values())
        return sorted(shortlist, key=_SCORE, reverse=True)

    def ranked(self, page: Prepared, sections: list[Section]) -> list[SectionMatch]:
        """Those that have some of the query, best first, each with all its matches as `window`."""
        matches = self.highlighter.matches(page.own_text, page.folded)
        return sorted(self._scored(page, sections, matches), key=_SCORE, reverse=True)

    def window(self, matches: list[Highlight]) -> list[Highlight]:
        """The matches that fit in one snippet and have most of the query, closest together."""
        if (parts := len({match.what for match in matches})) < 2:
            return matches[:1]
        last_of: dict[int, int] = {}  # The place of each part's latest match, the earliest first.
        top, chosen = (0.0, 0), slice(0)
        for last, (_, end, what) in enumerate(matches):
            last_of.pop(what, None)
            last_of[what] = last
            while (first := next(iter(last_of.values()))) < last and end - matches[first].start > _WINDOW:
                del last_of[matches[first].what]
            weight = round(sum(map(self._weights.__getitem__, last_of)), 6)
            if (worth := (weight, (matches[first].start - end) // 40)) > top:
                top, chosen = worth, slice(first, last + 1)
            if len(last_of) == parts and worth[1] == -1:  # No window is better.
                break
        return matches[chosen]

    def share(self, matches: list[Highlight]) -> float:
        """How much of the query's weight they have."""
        return self._share({match.what for match in matches})

    def _share(self, parts: set[int]) -> float:
        return min(1.0, sum(map(self._weights.__getitem__, parts)))

    def _scored(self, page: Prepared, sections: list[Section], matches: list[Highlight]) -> Iterator[SectionMatch]:
        starts, whats = [match.start for match in matches], [match.what for match in matches]
        in_headings: dict[tuple[str, ...], list[int]] = {}
        in_title: list[int] | None = None
        for section in sections if self._names else _holding(starts, sections):
            start, end, _, headings = section
            first, last = bisect_left(starts, start), bisect_left(starts, end)
            defines = self._defines(section) if self._names and headings else 0
            if first == last and not defines:
                continue
            heading = headings[-1] if headings else ""
            is_headed = page.own_text.startswith(heading[:12], start)
            in_heading = bisect_left(starts, start + len(heading), first, last) if is_headed else first
            in_headings.setdefault(headings, whats[first:in_heading])
            present = set(inside := whats[first:last])
            frequency = self._frequency(inside, present, end - start)
            if len(present) < len(self.highlighter.parts):
                if in_title is None:
                    in_title = [match.what for match in self.highlighter.matches(page.stored.document.title)]
                present.update(in_title, *[in_headings.get(headings[:depth], ()) for depth in range(1, len(headings))])
            coverage = max(defines, self._share(present))
            score = PRESENT * coverage + FREQUENT * frequency + DEFINES * defines
            if marked := matches[first:in_heading]:
                score += self.share(marked) * (IN_HEADING + WHOLE_HEADING * _part_of(heading, marked))
            yield SectionMatch(section, score * coverage, coverage, defines, matches[first:last])

    def _frequency(self, found: list[int], parts: set[int], length: int) -> float:
        damping, total = _SATURATION * (1 - _LENGTH_EFFECT + _LENGTH_EFFECT * length / _USUAL_LENGTH), 0.0
        for what in parts:
            total += self._weights[what] * (times := found.count(what)) / (times + damping)
        return total

    def _defines(self, section: Section) -> float:
        heading = section.headings[-1].lower()
        if not any(name.last in heading for name in self._names):
            return 0
        defined = names.defined_by(section)
        return max(name.likeness(defined) for name in self._names) if defined else 0

    def _with_window(self, found: SectionMatch, document: Document) -> SectionMatch:
        quotable = found.window[:_MOST_MATCHES]
        for start, end in document.unquotable:
            quotable = [match for match in quotable if match.end <= start or end <= match.start]
        window = self.window(self._with_stop_words(quotable, document.text))
        closeness = sum(map(self._weights.__getitem__, {match.what for match in window}))
        score = found.score + CLOSE * closeness
        telling = [match for match in window if match.what < len(self.highlighter.parts)]
        return SectionMatch(found.section, score, found.coverage, found.defines, telling or quotable[:1])

    def _with_stop_words(self, matches: list[Highlight], text: str) -> list[Highlight]:
        """Of two passages on indexes, the one that says "why it is not used" answers "why is the index not used"."""
        if not self._stop_words or not matches:
            return matches
        found = self._stop_word.finditer(text, max(0, matches[0].start - _WINDOW // 4), matches[-1].end)
        return sorted([*matches, *(Highlight(*each.span(), self._stop_words[each[0]]) for each in found)])


def link(url: str, section: Section) -> str:
    """The address that opens a page at a section."""
    page, has_route, _ = url.partition("#")
    if not section.anchor or (has_route and not section.anchor.startswith("/")):
        return url  # A URL has one fragment, so only an anchor that is itself a route can take a route's place.
    return f"{page}#{quote(section.anchor, safe='/?:@!$&()*+,;=~')}"


def _holding(offsets: list[int], sections: list[Section]) -> Iterator[Section]:
    """The sections that these rising offsets may be in. A long page has thousands of others."""
    place = done = 0
    while done < len(offsets) and (place := bisect_right(sections, offsets[done], place, key=_END)) < len(sections):
        yield sections[place]
        done = bisect_left(offsets, sections[place].end, done)


def _part_of(heading: str, matches: list[Highlight]) -> float:
    """How much of a heading's letters the matches are. Its number and what follows a bracket do not count."""
    letters = sum(map(str.isalpha, heading.partition("(")[0]))
    return min(1.0, sum(end - start for start, end in spans(matches)) / max(1, letters))
