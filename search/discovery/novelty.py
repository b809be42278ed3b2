"""Whether a page shows anything that its host has not shown before in this run.

Words, titles and figures all count. What only repeats the URL does not, and neither do the dates of a page that may
belong to a calendar.
"""

import re
import zlib
from collections import Counter
from collections.abc import Iterable, Sequence
from contextlib import suppress
from datetime import date
from urllib.parse import unquote

import numpy as np

from search import urls
from search.dedup.words import CALENDAR, Hashes, figures, hashed, mixed, trigrams, url_words, words
from search.document import Document
from search.model import Link, Page

TIMESTAMP = re.compile(r"\d\d?:\d\d:\d\d(?:[.,]\d+)?")

_MAX_CHARACTERS = 60_000
_MAX_FIGURE_LINES = 300
_PAGE_SIZES = (1, 5, 10, 12, 15, 20, 24, 25, 30, 40, 50, 100)
_LINE_END = "_line_end_"
_BREAK = re.compile(r"[\n,;|·•]")
_REQUEST_ID = re.compile(r"\b(?!\d{12,14}\b)(?:[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-)?[0-9a-f]{12,}\b", re.IGNORECASE)
_NUMBER = re.compile(r"\d+(?:[.,:]\d+)*")
_DIGITS = re.compile(r"\d{1,18}")
_SIGNED = re.compile(r"-?\d+")
_YEAR = re.compile(r"(?<!\d)(19|20)\d\d([01]\d([0-3]\d)?)?(?!\d)")
_DAY = re.compile(r"(?<!\d)(\d{4})\D?(\d\d)\D?(\d\d)(?!\d)")
_SYMBOLS = re.compile(r"[^\w\s.,:;/|·–—()\[\]]+")
_NAME = rf"(?:{'|'.join(sorted(CALENDAR))})\b\.?"
_DATE = re.compile(
    rf"\b(?:\d{{4}}-\d\d(?:-\d\d)?|\d\d?[./-]\d\d?[./-]\d{{4}}|\d{{4}}/\d\d?/\d\d?"
    rf"|\d\d?(?:st|nd|rd|th|\.)?(?: of| de)? {_NAME}(?:,? (?:de )?\d{{4}})?"
    rf"|{_NAME} (?:\d{{4}}|\d\d?(?:st|nd|rd|th)?(?:,? \d{{4}})?)\b)",
    re.IGNORECASE,
)


class SeenContent:
    """A Bloom filter of what each host has shown. It takes 16 MiB however much that is."""

    _BITS = 2**27

    def __init__(self) -> None:
        self._bits = np.zeros(self._BITS // 8, np.uint8)
        self._filled = 0

    def has_new_words(self, url: str, document: Document) -> bool:
        """Whether the page has a new word, or more than three new runs of three words. It is then remembered."""
        text = "\n".join([document.title, *document.alt, document.text])[:_MAX_CHARACTERS]
        lines = _BREAK.sub(f" {_LINE_END} ", f"\n{text}\n")
        every = words(lines)
        different = set(every)
        if any(_REQUEST_ID.match(word) for word in different if len(word) >= 12):
            every = words(_REQUEST_ID.sub("", lines))
        ignored = url_words(url) | figures(different)
        hashes = hashed([word for word in every if word not in ignored])
        # A run across two lines or items says only that a list is in another order.
        within_lines = trigrams(hashes)[hashes[1:-1] != zlib.crc32(_LINE_END.encode())]
        new_words, new_trigrams = self._add(url, hashes), self._add(url, within_lines)
        return new_words > 0 or new_trigrams > 3

    def has_new_title(self, url: str, title: str) -> bool:
        """A listing may have shown all of a short page's words already, so its title is judged by itself."""
        found = words(_REQUEST_ID.sub("", title))
        ignored = url_words(url) | figures(set(found))
        symbols = _SYMBOLS.findall(_DATE.sub("", title.replace(unquote(urls.path_and_query(url)), "")))
        return self.is_new(url, ["title", *(word for word in found if word not in ignored), *symbols])

    def is_new_file(self, url: str, page: Page | None) -> bool:
        """A file that cannot be read is judged by its bytes, unless it may be a calendar's export of an empty day."""
        is_dated = _YEAR.search(urls.path_and_query(url))
        return page is not None and not is_dated and self.is_new(url, ["file", str(zlib.crc32(page.body))])

    def is_new(self, url: str, parts: Iterable[str]) -> bool:
        """Whether the host has not shown these very parts together before."""
        return self._add(url, hashed([" ".join(parts)])) > 0

    def _add(self, url: str, hashes: Hashes) -> int:
        if self._filled > self._BITS // 8:
            self._bits[:], self._filled = 0, 0
        salt = np.uint64(zlib.crc32(urls.server(url).encode()) << 32)
        places = (mixed(hashes ^ salt) % np.uint64(self._BITS)).astype(np.int64)
        new = np.sort(places[(self._bits[places >> 3] >> (places & 7)) & 1 == 0])
        new = new[np.diff(new, prepend=-1) > 0]  # np.unique takes several times as long.
        np.bitwise_or.at(self._bits, new >> 3, (1 << (new & 7)).astype(np.uint8))
        self._filled += len(new)
        return len(new)


def own_figures(url: str, document: Document, links: Sequence[Link]) -> list[tuple[str, str]]:
    """The figures that a page states itself, each with the wording before it: ("rain #", "4.5").

    Left out are numbers that follow from the URL, those in links, and runs such as the days of a month.
    """
    text = "\n".join([document.title, *document.alt, document.own_text])[:_MAX_CHARACTERS]
    echoes, dates_count = _echoes(url), not _may_be_calendar(url, document, links)
    in_links = Counter(number for link in links for number in _NUMBER.findall(without_dates(link.text)))
    found: list[tuple[str, str]] = []
    last: int | None = None
    run = 0
    for line in [line for line in text.splitlines() if _DIGITS.search(line)][:_MAX_FIGURE_LINES]:
        found += [("", day) for day in _DATE.findall(line)] if dates_count else []
        line = without_dates(line)
        for match in _NUMBER.finditer(line):
            parts = [int(part) for part in _DIGITS.findall(match[0])]
            run, last = run + 1 if parts[0] - 1 == last and len(parts) == 1 else 0, parts[0]
            in_links[match[0]] -= 1
            if in_links[match[0]] < 0 and run < 2 and not echoes.issuperset(parts):
                before = " ".join(line[max(0, match.start() - 80) : match.start()].split()[-2:])
                found.append((_NUMBER.sub("#", before), match[0]))
    return found


def without_dates(text: str) -> str:
    """Also without times and the ids of requests."""
    return _DATE.sub(" ", TIMESTAMP.sub(" ", _REQUEST_ID.sub(" ", text)))


def _may_be_calendar(url: str, document: Document, links: Sequence[Link]) -> bool:
    """Its URL or title has a date, or it links to URLs that differ from its own only in numbers."""
    if _YEAR.search(urls.path_and_query(url)) or _DATE.search(document.title):
        return True
    masked = _SIGNED.sub("0", url)
    return any(link.url != url and _SIGNED.sub("0", link.url) == masked for link in links)


def _echoes(url: str) -> set[int]:
    """The numbers of a URL, and what follows from them: a date's week, or "41 to 50" and "page 6" from ?page=5."""
    numbers = [int(digits) for digits in _DIGITS.findall(unquote(urls.path_and_query(url)))]
    echoes = set(numbers)
    if match := _DAY.search(urls.path_and_query(url)):
        with suppress(ValueError):
            day = date(*map(int, match.groups()))
            echoes |= {int(number) for number in f"{day:%Y %m %d %j %U %V %W}".split()}
    for last in numbers[-1:]:
        echoes |= {last - 1, last + 1}
        for size in _PAGE_SIZES if last > 31 else ():
            echoes |= {last + size, *((last + step) * size + first for step in (-1, 0, 1) for first in (0, 1))}
    return echoes
