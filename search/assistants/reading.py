"""Reading a document, or one section of it, in parts of a bounded length."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from urllib.parse import unquote, urldefrag

from search.api import OpenVertical
from search.document import Document, Section
from search.errors import InputError, NotCrawledError
from search.passages import tidied
from search.rank.sections import link

_MOST_SECTIONS = 60  # In an outline.


@dataclass(frozen=True)
class Heading:
    link: str
    section: list[str]


@dataclass(frozen=True)
class Part:
    link: str
    title: str
    section: list[str]
    text: str
    length: int  # Of all parts together.
    next_offset: int | None  # None for the last part.
    outline: list[Heading]  # With the first of several parts: the sections that can be read on their own.


def read(verticals: Sequence[OpenVertical], address: str, offset: int, max_chars: int) -> Part:
    """`address` is a document's URL, or the link of one of its sections."""
    document, anchor = _document(verticals, address)
    if document.noarchive or document.nosnippet or document.max_snippet is not None:
        raise InputError(f"The publisher of {document.url} limits how it may be quoted. Open the page itself.")
    sections = _under(document, anchor) if anchor else document.sections
    start, end = (sections[0].start, sections[-1].end) if anchor else (0, len(document.text))
    text = tidied(document.quotable_text[start:end])
    if offset and offset >= len(text):
        raise InputError(f"offset is {offset}, and the text has only {len(text)} characters.")
    stop = _end_of_part(text, offset, offset + max_chars)
    has_outline = not offset and stop < len(text)
    return Part(
        link(document.url, sections[0]) if anchor else document.url,
        document.title,
        list(document.quotable_headings(sections[0])) if anchor else [],
        text[offset:stop],
        len(text),
        stop if stop < len(text) else None,
        _outline(document, sections) if has_outline else [],
    )


def _document(verticals: Sequence[OpenVertical], address: str) -> tuple[Document, str]:
    """With the anchor that the address adds to its URL. The URL of a hash route has a # of its own."""
    for vertical in verticals:
        try:
            # Docsify's link to a section is #/page?id=heading.
            stored = vertical._stored(address) or vertical._stored(re.sub(r"(#/.*)\?id=.*", r"\1", address))
        except NotCrawledError:
            continue
        if stored and stored.searchable:
            is_whole = address == stored.document.url
            return stored.document, "" if is_whole else unquote(urldefrag(address).fragment)
    raise InputError(f"{address} is not in the collection. Use a url or link that a search gave.")


def _under(document: Document, anchor: str) -> list[Section]:
    """The section with this anchor, and those below its heading."""
    sections = document.sections
    first = next((place for place, each in enumerate(sections) if each.anchor == anchor), None)
    if first is None:
        raise InputError(f"{document.url} has no section #{anchor}. Leave that out to read the whole document.")
    above, end = sections[first].headings, first + 1
    while end < len(sections) and (sections[end].anchor == anchor or _is_below(sections[end], above)):
        end += 1
    return sections[first:end]


def _is_below(section: Section, headings: tuple[str, ...]) -> bool:
    return 0 < len(headings) < len(section.headings) and section.headings[: len(headings)] == headings


def _end_of_part(text: str, start: int, limit: int) -> int:
    """After a line or else a word, if there is one in the second half."""
    if limit >= len(text):
        return len(text)
    return next((at + 1 for gap in "\n " if (at := text.rfind(gap, (start + limit) // 2, limit)) >= 0), limit)


def _outline(document: Document, sections: list[Section]) -> list[Heading]:
    """If there are too many, the deepest are left out."""
    linked = list({each.anchor: each for each in reversed(sections) if each.anchor}.values())
    kept = sorted(linked, key=lambda each: (len(each.headings), each.start))[:_MOST_SECTIONS]
    return [Heading(link(document.url, each), list(document.quotable_headings(each))) for each in sorted(kept)]
