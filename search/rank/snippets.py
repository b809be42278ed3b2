"""What is shown of a document with its hit: the best section's link, headings and passage, and some further ones."""

import re

from search.document import Document, Section
from search.rank.documents import Prepared
from search.rank.highlights import Highlight, spans
from search.rank.sections import SectionFinder, SectionMatch, link
from search.results import SectionHit

LENGTH = 240
MORE_SECTIONS = 3

_LEAD = 70  # At most so many characters come before the first match.
_WORTH_SHOWING = 0.75  # A further section has at least so much of what the best one has of the query.
_SENTENCE_END = re.compile(r"[.!?:]\s+|[。！？]|\n\s*")
_SPACE = re.compile(r"\s")
_TO_LAST_SPACE = re.compile(r"(?s).*\s")
_NOT_SPACE = re.compile(r"\S")


def shown(page: Prepared, finder: SectionFinder, found: list[SectionMatch]) -> list[SectionHit]:
    """First the hit's own part, then up to three more. `found` is what the finder gives for the document."""
    document, text = page.stored.document, page.quotable_text
    if document.nosnippet or document.max_snippet == 0:
        return [SectionHit(link(document.url, found[0].section) if found else document.url, (), "")]

    def hit(section: Section, passage: str) -> SectionHit:
        passage = _shortened(passage, document.max_snippet, finder)
        headings = document.quotable_headings(section)
        highlights = tuple(spans(finder.highlighter.matches(passage)))
        return SectionHit(link(document.url, section), headings, passage, highlights)

    def passage(match: SectionMatch) -> str:
        start, end, _, headings = match.section
        heading = headings[-1].split() if headings else None
        if heading is not None and text[start:end].split(maxsplit=len(heading)) == heading:  # Its text comes below.
            end = len(text)
        return _passage(text, [] if match.defines else match.window, start, end)

    if not found:
        return [hit(Section(0, 0), _elsewhere(document, finder, 0) or _summary(document, text))]
    best, *others = found
    better = "" if best.defines else _elsewhere(document, finder, finder.share(best.window))
    more = [each for each in others if each.section.anchor and each.coverage >= _WORTH_SHOWING * best.coverage]
    more = [each for each in more if each.window] if document.max_snippet is None else []
    first = hit(best.section, better or passage(best) or _summary(document, text))
    return [first, *(hit(each.section, passage(each)) for each in more[:MORE_SECTIONS])]


def _elsewhere(document: Document, finder: SectionFinder, share: float) -> str:
    """A passage of the description or the alt texts that has more than this share of the query."""
    chosen = ""
    for text in filter(None, (document.description, "\n".join(document.alt))) if share < 0.999 else ():
        window = finder.window(finder.highlighter.matches(text))
        if finder.share(window) > share:
            share, chosen = finder.share(window), _passage(text, window, 0, len(text))
    return chosen


def _summary(document: Document, text: str) -> str:
    """The description, or the first lines after any menu."""
    if document.description:
        return _passage(document.description, [], 0, len(document.description))
    return _passage(text, [], max(0, text.find(document.main)), len(text))


def _passage(text: str, window: list[Highlight], low: int, high: int) -> str:
    """About LENGTH characters of text[low:high] that hold the window, from the start of a sentence if one is near."""
    if not (first := _NOT_SPACE.search(text, low, high)):
        return ""
    low = first.start()
    start, end = (window[0].start, max(match.end for match in window)) if window else (low, low)
    earliest = max(low, min(start - min(_LEAD, max(0, LENGTH - (end - start))), high - LENGTH))
    if earliest - low < _LEAD and end - low <= LENGTH:  # Cutting off a few first words would gain little.
        earliest = low
    sentence = _SENTENCE_END.search(text, earliest, start) if earliest > low else None
    space = _SPACE.search(text, earliest, start) if earliest > low else None
    begin = sentence.end() if sentence else space.end() if space else earliest
    stop = max(end, min(high, begin + LENGTH))
    if stop < high:
        stop = found.end() - 1 if (found := _TO_LAST_SPACE.match(text, max(end, stop - 60), stop + 1)) else stop
    before = "… " if begin > low and not sentence else ""
    after = " …" if text[stop : min(high, stop + 100)].strip() else ""
    return before + " ".join(text[begin:stop].split()) + after


def _shortened(passage: str, limit: int | None, finder: SectionFinder) -> str:
    """To the publisher's limit, in whole words, with the first match."""
    if limit is None or not 0 <= limit < len(passage):
        return passage
    matches = finder.highlighter.matches(passage)
    start = matches[0].start if matches and matches[0].end >= limit else 0
    return whole_words(passage, start, limit)


def whole_words(text: str, start: int, limit: int) -> str:
    """At most `limit` characters from `start`, ending after a word where the script has spaces."""
    kept = text[start : start + limit + 1]
    return (kept if len(kept) <= limit else kept.rpartition(" ")[0] or kept[:limit]).strip()
