"""A page's sections: where each heading or definition starts, and the anchor that opens the page there."""

import re
from collections.abc import Iterator
from itertools import pairwise, takewhile
from typing import NamedTuple
from urllib.parse import unquote

from search.document import Section
from search.extract.blocks import HEADINGS, Element, is_permalink
from search.extract.markup import Markup

_DEFINITION, _TARGET = 7, 8  # Levels below <h6>: a term or table row, and an <a name> with no heading.
_NUMBERED = re.compile(r"(id|index-)\d+")  # Sphinx's stand-ins, which change from build to build.
_ADMONITION = re.compile(r"\b(note|tip|important|caution|warning|admonition)\b")
_LONGEST_HEADING = 300
_DEEPEST = 12


class _Opening(NamedTuple):
    """The start of a section. `start` and `end` count lines."""

    start: int
    end: int  # Where the element that encloses it ends. A heading of the same or a higher level ends it sooner.
    level: int
    anchor: str
    heading: str


def sections_of(markup: Markup) -> list[Section]:
    """They cover the whole text. After a nested section ends, the one around it goes on under its own anchor."""
    openings, offsets = _openings(markup), markup.offsets
    if not openings:
        return []
    edges = sorted({0, len(markup.blocks), *openings, *(opening.end for opening in openings.values())})
    sections: list[Section] = []
    around: list[_Opening] = []
    for start, end in pairwise(edges):
        around = list(takewhile(lambda outer: outer.end > start, around))  # noqa: B023
        if opening := openings.get(start):
            while around and around[-1].level >= opening.level and around[-1].level != _DEFINITION:
                around.pop()
            around = [*around[:_DEEPEST], opening]
        anchor = next((outer.anchor for outer in reversed(around) if outer.anchor), "")
        headings = tuple(outer.heading for outer in around if outer.heading)
        continues = not opening and sections and sections[-1][2:] == (anchor, headings)
        sections.append(
            Section(sections.pop().start if continues else offsets[start], offsets[end] - 1, anchor, headings)
        )
    return sections


def _openings(markup: Markup) -> dict[int, _Opening]:
    """By the number of their first line."""
    last, own = len(markup.blocks), {*markup.content, markup.headline}
    found = {
        line: _Opening(line, last, _TARGET, _name(target), "")
        for line, target in markup.layout.targets.items()
        if line < last and not _is_index_term(target)
    }
    for element in markup.root.iter("tr", "dt", *HEADINGS):
        lines = markup.layout.lines.get(element)
        if lines and (opening := _READERS.get(element.tag, _heading)(markup, element, lines)):
            found[lines.start] = opening
    return {line: opening for line, opening in found.items() if markup.blocks[line] in own}


def _heading(markup: Markup, heading: Element, lines: range) -> _Opening | None:
    level, wrappers = int(heading.tag[1]), list(_wrappers(markup, heading, lines))
    target = markup.layout.targets.get(lines.start)
    before = takewhile(lambda other: other.tag == "span" and not other.text, heading.itersiblings(preceding=True))
    others = [*([] if target is None else [target]), *wrappers, *before]
    anchor = _best([*_anchors_in(heading), *(_name(other) for other in others if not _is_index_term(other))])
    if _ADMONITION.search(heading.getparent().get("class", "")) and "title" in heading.get("class", ""):
        return None
    ends = (markup.layout.lines[outer].stop for outer in wrappers if outer.tag == "section" or outer.get("id"))
    end = next((end for end in ends if end > lines.stop and level > 1), len(markup.blocks))
    return _Opening(lines.start, end, level, anchor, _text(markup, lines))


def _wrappers(markup: Markup, heading: Element, lines: range) -> Iterator[Element]:
    """The elements that begin with the heading and hold no other of its level, from the inside out."""
    peers = [f"h{level}" for level in range(1, int(heading.tag[1]) + 1)]
    for outer in heading.iterancestors():
        if (held := markup.layout.lines.get(outer)) is None:
            continue
        if held.start < lines.start or outer.tag in ("main", "body", "html"):
            return
        others = (other for other in outer.iter(peers) if other is not heading)
        if held != lines and any(not _ADMONITION.search(other.getparent().get("class", "")) for other in others):
            return
        yield outer


def _term(markup: Markup, term: Element, lines: range) -> _Opening | None:
    """A <dt> with an anchor, down to the end of its description. Terms in a row share the last one's."""
    if not (anchor := _best(list(_anchors_in(term)))):
        return None
    end, is_described = lines.stop, False
    for following in term.itersiblings("dt", "dd"):
        if following.tag == "dt" and (is_described or any(_anchors_in(following))):
            break
        is_described = following.tag == "dd"
        end = markup.layout.lines[following].stop if following in markup.layout.lines else end
    return _Opening(lines.start, end, _DEFINITION, anchor, _text(markup, lines))


def _row(markup: Markup, row: Element, lines: range) -> _Opening | None:
    """A table row with an anchor, as in a table of functions or options. One that holds headings is mere layout."""
    target = markup.layout.targets.get(lines.start)
    anchor = row.get("id") or ("" if target is None else _name(target))
    if not anchor or next(row.iterdescendants("tr", *HEADINGS), None) is not None:
        return None
    return _Opening(lines.start, lines.stop, _DEFINITION, anchor, _text(markup, lines[:1]))


_READERS = {"dt": _term, "tr": _row}


def _anchors_in(element: Element) -> Iterator[str]:
    """Those of a heading or term. Its permalink comes first, since that is the one which its author hands out."""
    yield from (unquote(link.get("href").partition("#")[2]) for link in element.iter("a") if is_permalink(link))
    yield element.get("id", "")
    named = [inner for inner in element.iterdescendants("a", "span") if _name(inner) and not _is_index_term(inner)]
    # MediaWiki puts an empty <span> with an outdated spelling ahead of the one that holds the words.
    yield from map(_name, sorted(named, key=lambda inner: not (inner.text or len(inner))))


def _best(anchors: list[str]) -> str:
    """Sphinx names a module only in one of its section's anchors."""
    ranked = sorted(
        filter(None, anchors), key=lambda name: (not name.startswith("module-"), bool(_NUMBERED.fullmatch(name)))
    )
    return next((name for name in ranked if name.isprintable() and len(name) <= 1000), "")


def _name(element: Element) -> str:
    return str(element.get("id") or (element.tag == "a" and element.get("name")) or "")


def _is_index_term(element: Element) -> bool:
    """DocBook marks the words of its index wherever they stand, with anchors that are only numbers."""
    return bool(element.get("class") == "indexterm")


def _text(markup: Markup, lines: range) -> str:
    text = " ".join(block.text for block in markup.blocks[lines.start : lines.stop][:5])
    return text.removesuffix("[source]").rstrip()[:_LONGEST_HEADING]
