"""A PDF page's paragraphs. The file holds only characters and their places."""

import re
import statistics
import unicodedata
from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

import pypdfium2

from search.extract.files.hyphens import BREAK, LINE_END_HYPHEN

_ACCENTS = dict(
    zip(
        "`´ˆ^˜~¯˘˙¨˚˝ˇ¸˛",
        "\u0300\u0301\u0302\u0302\u0303\u0303\u0304\u0306\u0307\u0308\u030a\u030b\u030c\u0327\u0328",
        strict=True,
    )
)
_ACCENT = re.compile(f"[{re.escape(''.join(_ACCENTS))}]")
_LINE = re.compile(rf"[^\s{BREAK}](?:[^\r\n{BREAK}]*[^\s{BREAK}])?( *{BREAK})?")
_LIST_ITEM = re.compile(r"[•◦▪●■‣\uf000-\uf8ff]|([-–*]|\(?\d{1,2}[.)]|\(?[a-z]\))\s")
_CONTENTS_ENTRY = re.compile(r"\. ?\. ?\. ?\. ?\w{1,5}$")  # Dots that lead to a page number.
_NARROWEST_COLUMN = 12  # In heights of a line.
_NEIGHBOURS = 3


class _Line(NamedTuple):
    text: str
    left: float
    right: float
    bottom: float
    height: float


def page_text(page: pypdfium2.PdfTextPage) -> str:
    """A paragraph on each line, with BREAK where a printed line ended in a hyphen."""
    lines = list(_lines(page))
    steps = [above.bottom - below.bottom for above, below in pairwise(lines) if above.bottom > below.bottom]
    usual_step = statistics.median_low(steps or [0])
    pieces = []
    for number, line in enumerate(lines):
        pieces.append(line.text)
        if not line.text.endswith(BREAK):
            runs_on = not line.text.endswith("-") and _runs_on(lines, number, usual_step)
            pieces.append(_space_after(line.text) if runs_on else "\n")
    # PDFium gives a character outside the Basic Multilingual Plane as two.
    text = "".join(pieces).encode("utf-16", "surrogatepass").decode("utf-16", "ignore")
    return LINE_END_HYPHEN.sub(BREAK, text)


def _lines(page: pypdfium2.PdfTextPage) -> Iterator[_Line]:
    # One character at a time, because the positions in PDFium's own string are not those of the boxes.
    handle, code_at = page.raw, pypdfium2.raw.FPDFText_GetUnicode
    characters = [chr(min(code_at(handle, index), 0x10FFFF)) for index in range(page.count_chars())]
    text = "".join(characters)
    for accent in _ACCENT.finditer(text):
        _put_on_its_letter(page, characters, accent.start())
    for match in _LINE.finditer(text):
        left, bottom, _, top = page.get_charbox(match.start(), loose=True)
        right = page.get_charbox(match.end() - 1, loose=True)[2]
        yield _Line("".join(characters[match.start() : match.end()]), left, right, bottom, top - bottom)


def _put_on_its_letter(page: pypdfium2.PdfTextPage, characters: list[str], accent: int) -> None:
    """TeX draws "ü" as "¨" and "u" in one place. An accent that stands beside its neighbours, as in "it´s", stays."""
    left, _, right, _ = page.get_charbox(accent)
    for letter in (accent + 1, accent - 1, accent + 2, accent - 2):
        if 0 <= letter < len(characters) and characters[letter].isalpha() and characters[letter] not in _ACCENTS:
            start, _, end, _ = page.get_charbox(letter, loose=True)
            if start < (left + right) / 2 < end:
                marked = characters[letter].replace("ı", "i") + _ACCENTS[characters[accent]]
                characters[letter], characters[accent] = unicodedata.normalize("NFC", marked), ""
                if characters[between := (letter + accent) // 2] == " ":
                    characters[between] = ""
                return


def _runs_on(lines: list[_Line], number: int, usual_step: float) -> bool:
    """Whether the next line continues this one's paragraph."""
    if number + 1 == len(lines):
        return False
    line, following = lines[number], lines[number + 1]
    if _LIST_ITEM.match(following.text) or _CONTENTS_ENTRY.search(line.text[-16:]):
        return False
    if line.right - line.left < _NARROWEST_COLUMN * line.height:
        return False
    step = line.bottom - following.bottom
    if step > min(1.25 * usual_step, 2.5 * line.height):
        return False
    if following.text[:1].islower() and line.text[-1:] not in ".!?:":
        return True
    if step <= 0 or abs(line.height - following.height) > 0.15 * line.height:
        return False
    # The line is full if the next word would not have fitted between its end and the column's.
    near = lines[max(0, number - _NEIGHBOURS) : number + _NEIGHBOURS + 1]
    margin = max((other.right for other in near if other.left < line.right), default=line.right)
    next_word = (len(following.text.partition(" ")[0]) + 2) / max(1, len(following.text))
    return line.right + next_word * (following.right - following.left) >= margin


def _space_after(text: str) -> str:
    """Chinese and Japanese break a line anywhere, also inside a word."""
    return "" if text and unicodedata.east_asian_width(text[-1]) in "WF" and not "가" <= text[-1] <= "힣" else " "
