"""Whether a page shows words that its host has not shown before in this run.

What only repeats the URL does not count, and neither do dates: an empty page of a calendar has both.
"""

import re
import zlib
from collections.abc import Iterable
from itertools import filterfalse
from urllib.parse import unquote

import numpy as np

from search import urls
from search.dedup.words import (
    CALENDAR,
    Hashes,
    checksums,
    encoded_words,
    figures,
    hashed,
    mixed,
    trigrams,
    url_words,
    words,
)
from search.document import Document
from search.model import Page

TIMESTAMP = re.compile(r"\d\d?:\d\d:\d\d(?:[.,]\d+)?")

MAX_CHARACTERS = 60_000
_LINE_END = "_line_end_"
_BREAKS = "\n,;|·•"
_REQUEST_ID = re.compile(r"\b(?!\d{12,14}\b)(?:[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-)?[0-9a-f]{12,}\b", re.IGNORECASE)
_YEAR = re.compile(r"(?<!\d)(19|20)\d\d([01]\d([0-3]\d)?)?(?!\d)")
_SYMBOLS = re.compile(r"[^\w\s.,:;/|·–—()\[\]]+")
_CALENDAR = frozenset(map(str.encode, CALENDAR))
_NAME = rf"(?:{'|'.join(sorted(CALENDAR))})\b\.?"
DATE = re.compile(
    rf"\b(?:\d{{4}}-\d\d(?:-\d\d)?|\d\d?[./-]\d\d?[./-]\d{{4}}|\d{{4}}/\d\d?/\d\d?"
    r"|\d\d?\.? [^\W\d]{3,12} (?:19|20)\d\d\b"  # With a month in any language.
    rf"|\d\d?(?:st|nd|rd|th|\.)?(?: of| de)? {_NAME}(?:,? (?:de )?\d{{4}})?"
    rf"|{_NAME} (?:\d{{4}}|\d\d?(?:st|nd|rd|th)?(?:,? \d{{4}})?)\b)",
    re.IGNORECASE,
)
STAMP = re.compile(f"{_REQUEST_ID.pattern}|{TIMESTAMP.pattern}|{DATE.pattern}", re.IGNORECASE)


class SeenContent:
    """A Bloom filter of what each host has shown. It takes 16 MiB however much that is."""

    _BITS = 2**27

    def __init__(self) -> None:
        self._bits = np.zeros(self._BITS // 8, np.uint8)
        self._filled = 0

    def has_new_words(self, url: str, document: Document) -> bool:
        """Whether the page has a new word, or more than three new runs of three words. It is then remembered."""
        text = "\n".join([document.title, *document.alt, document.text])[:MAX_CHARACTERS]
        lines = f"\n{text}\n"
        for mark in _BREAKS:
            lines = lines.replace(mark, f" {_LINE_END} ")
        every = encoded_words(lines)
        unusual = set(map(bytes.decode, filterfalse(bytes.isalpha, set(every))))
        if any(map(_REQUEST_ID.match, unusual)):
            every = encoded_words(_REQUEST_ID.sub("", lines))
        ignored = _CALENDAR.union(map(str.encode, url_words(url) | figures(unusual)))
        hashes = checksums(filterfalse(ignored.__contains__, every))
        # A run across two lines or items says only that a list is in another order.
        within_lines = trigrams(hashes)[hashes[1:-1] != zlib.crc32(_LINE_END.encode())]
        new_words, new_trigrams = self._add(url, hashes), self._add(url, within_lines)
        return new_words > 0 or new_trigrams > 3

    def has_new_title(self, url: str, title: str) -> bool:
        """A listing may have shown all of a short page's words already, so its title is judged by itself."""
        found = words(_REQUEST_ID.sub("", title))
        ignored = url_words(url) | figures(set(found))
        symbols = _SYMBOLS.findall(DATE.sub("", title.replace(unquote(urls.path_and_query(url)), "")))
        return self.is_new(url, ["title", *(word for word in found if word not in ignored), *symbols])

    def is_new_file(self, url: str, page: Page | None) -> bool:
        """A file that cannot be read is judged by its bytes, unless it may be a calendar's export of an empty day."""
        return page is not None and not is_dated(url) and self.is_new(url, ["file", str(zlib.crc32(page.body))])

    def is_new(self, url: str, parts: Iterable[str]) -> bool:
        """Whether the host has not shown these very parts together before."""
        byte, bit = divmod(zlib.crc32(" ".join([urls.server(url), *parts]).encode()) % self._BITS, 8)
        is_new = not int(self._bits[byte]) >> bit & 1
        self._bits[byte] |= 1 << bit
        self._filled += is_new
        return is_new

    def has_any_new(self, url: str, items: list[str]) -> bool:
        return bool(items) and self._add(url, hashed([f"item {item}" for item in items])) > 0

    def _add(self, url: str, hashes: Hashes) -> int:
        if self._filled > self._BITS // 8:
            self._bits[:], self._filled = 0, 0
        salt = np.uint64(zlib.crc32(urls.server(url).encode()) << 32)
        places = mixed(hashes ^ salt).astype(np.int32) & self._BITS - 1
        new = places[self._bits.take(places >> 3) >> (places & 7) & 1 == 0]
        np.bitwise_or.at(self._bits, new >> 3, (1 << (new & 7)).astype(np.uint8))
        count = len(set(new.tolist()))  # np.unique takes several times as long.
        self._filled += count
        return count


def is_dated(url: str) -> bool:
    return _YEAR.search(urls.path_and_query(url)) is not None
