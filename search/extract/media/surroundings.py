"""The text that a page has around an image or a player."""

import re
from functools import cached_property
from itertools import islice

from search.document import Document
from search.extract.blocks import HEADINGS, Element, names
from search.extract.markup import Markup
from search.extract.text import field

_SHOWN = ("img", "video", "audio", "iframe")
_CAPTION = re.compile(r"caption|bildunterschrift|legende", re.IGNORECASE)
_LEVELS = 4  # How far above an image the box with its caption may be.
_CARD = 3  # A box of up to so many lines is about the one image in it.
_REACH = 300  # Characters on either side.
_LOOKED_AT = 3  # Lines on either side, since some are links or other images' captions.


class Surroundings:
    def __init__(self, markup: Markup, page: Document) -> None:
        self._markup, self._page = markup, page
        self._blocks, self._lines = markup.blocks, markup.layout.lines

    def caption(self, element: Element) -> str:
        for box in islice(element.iterancestors(), _LEVELS):
            captions = (each for each in box.iter() if _is_caption(each) and each not in element.iterancestors())
            # A figure's own caption is for all that is in it.
            own = box.find("figcaption") if box.tag == "figure" else None
            if own is None and self._is_card(box):
                own = next(captions, None)
            if own is not None:
                return self._quotable(own)
        return ""

    def nearby(self, element: Element) -> tuple[str, ...]:
        """The heading above it, and the lines of its own small box or else those before and after it."""
        at = self._position(element)
        above = (self._blocks[number] for number in range(at - 1, -1, -1))
        heading = next((block.text for block in above if block.element.tag in HEADINGS and not block.chrome), "")
        boxes = (box for box in islice(element.iterancestors(), _LEVELS) if self._is_card(box))
        card = next(
            filter(None, ([each for each in self._lines.get(box, ()) if self._is_prose(each)] for box in boxes)), []
        )
        if card:
            lines = [_start(self._blocks[number].text) for number in card]
        else:
            before = self._first_line(range(at - 1, max(at - 1 - _LOOKED_AT, -1), -1))
            after = self._first_line(range(at, min(at + _LOOKED_AT, len(self._blocks))))
            lines = [_start(before[::-1])[::-1], _start(after)]
        return tuple(filter(None, dict.fromkeys([*lines, _start(heading)])))

    def _is_card(self, box: Element) -> bool:
        is_short = box.tag not in ("body", "html") and len(self._lines.get(box, ())) <= _CARD
        shown = (each for each in box.iter(*_SHOWN) if each.getparent().tag != "noscript")
        return is_short and len(list(islice(shown, 2))) < 2

    def _position(self, element: Element) -> int:
        """The number of the line in which it stands, or else of the next."""
        for part in (element, *element.iterancestors()):
            if part in self._lines:
                return self._lines[part].start
            if before := [each for each in islice(part.itersiblings(preceding=True), 50) if each in self._lines]:
                return self._lines[before[0]].stop
        return 0

    def _first_line(self, numbers: range) -> str:
        """Within the same section."""
        for number in numbers:
            if self._blocks[number].element.tag in HEADINGS:
                break
            if self._is_prose(number) and not self._blocks[number].is_link:
                return self._blocks[number].text
        return ""

    def _is_prose(self, number: int) -> bool:
        block = self._blocks[number]
        return not block.chrome and not any(map(_is_caption, block.lineage[:2]))

    def _quotable(self, caption: Element) -> str:
        """Without what the publisher keeps out of snippets."""
        if lines := self._lines.get(caption):
            return field(self._text[self._markup.offsets[lines.start] : self._markup.offsets[lines.stop]])
        text = field("".join(caption.itertext()))
        return text if text in self._text else ""

    @cached_property
    def _text(self) -> str:
        return self._page.quotable_text


def _is_caption(element: Element) -> bool:
    return element.tag == "figcaption" or (element.tag not in _SHOWN and bool(_CAPTION.search(names(element))))


def _start(line: str) -> str:
    """Cut between two words, in a script that has spaces."""
    return line if len(line) <= _REACH else line[:_REACH].rpartition(" ")[0] or line[:_REACH]
