"""The dates of pages, feeds and files. A time with no zone is taken as UTC."""

import calendar
import re
from collections.abc import Iterator
from dataclasses import replace
from datetime import datetime
from functools import cache
from itertools import islice
from typing import Any

from search.document import Document, Span
from search.extract import timestamps
from search.model import Lease

_CLOCK_SKEW = 15 * 60
_FURTHEST_ZONE = 14 * 3600
_LONGEST_LINE = 200
_MONTH_FIRST = ("en", "en-us")
_YEAR = re.compile(r"(?<!\d)(1[89]|20)\d\d|(?<=\d\d[./]\d\d[./])\d\d(?![\d.]\d|\d)")
_MONTH_AND_DAY = re.compile(r"([^\s\d]|\. ) ?\d\d?[^\s\d:] ?\d\d?(?!\d)[日일]?")
_WORD = re.compile(r"\d+|[^\W\d]+")
_TIME = re.compile(r"\D{1,6}(\d\d?:\d\d(:\d\d)?( ?[apAP]\.?[mM]\b)?( (?:[A-Z]{2,3}T|UTC|MES?Z)\b)?)")


def parse(text: str | None) -> datetime | None:
    """A value that is a date and nothing else, as in a meta tag, a header or a feed."""
    try:
        return timestamps.parse((text or "").strip(), needs_day=True).replace(microsecond=0)
    except ValueError:
        return None


def search(line: str, language: str | None) -> datetime | None:
    """The first full date in a line that people read, in its language, English or German.

    dateparser's own search takes a count or a name beside a date for a part of it. So it is given the fewest words
    around a year that make a date, and then those words with the time that follows them.
    """
    tag, line = (language or "en").lower().replace("_", "-"), line[:_LONGEST_LINE]
    for year in islice(_YEAR.finditer(line), 3):
        for start, end in _around(year):
            if day := _written(line[start:end], tag):
                time = _TIME.match(line, end)
                return (time and _written(f"{day:%Y-%m-%d} {time[1]}", "en")) or day
    return None


def _around(year: re.Match[str]) -> Iterator[Span]:
    """Where a date that starts with the year would lie, and then ever longer ones that end with it."""
    if rest := _MONTH_AND_DAY.match(year.string, year.end()):
        yield year.start(), rest.end()
    starts = [word.start() for word in _WORD.finditer(year.string, 0, year.start())]
    yield from ((start, year.end()) for start in starts[-2:-6:-1])


def _written(text: str, tag: str) -> datetime | None:
    is_month_first = tag in _MONTH_FIRST and "." not in text
    order = "YMD" if text[:4].isdigit() else "MDY" if is_month_first else "DMY"
    moment: datetime | None = _parser(tag[:2], order).get_date_data(text).date_obj
    return moment


@cache
def _parser(code: str, order: str) -> Any:
    from dateparser.data import language_order
    from dateparser.date import DateDataParser

    # Left to try every language, dateparser takes seconds.
    languages = [each for each in dict.fromkeys((code, "en", "de")) if each in language_order]
    settings = {"STRICT_PARSING": True, "PARSERS": ["absolute-time"], "DATE_ORDER": order}
    return DateDataParser(languages, use_given_order=True, try_previous_locales=False, settings=settings)


def believable(moment: datetime, now: float) -> float | None:
    """Seconds since the epoch. None for the future, and for the placeholders of programs that know no date."""
    latest = now + (_CLOCK_SKEW if moment.tzinfo else _FURTHEST_ZONE)
    seconds = timestamps.seconds(moment)
    return seconds if moment.year > 1700 and abs(seconds) > 86400 and seconds <= latest else None


def stated(text: str | None, now: float) -> float | None:
    """The value in seconds since the epoch, if it is a believable date."""
    return believable(moment, now) if (moment := parse(text)) else None


def last_moment(text: str | None, now: float) -> float | None:
    """A sitemap may give only a year or a month. Its last day keeps what it lists from being skipped as old."""
    if not text:
        return None
    if period := re.fullmatch(r"\s*([12]\d{3})(?:-(0[1-9]|1[0-2]))?\s*", text):
        year, month = int(period[1]), int(period[2] or 12)
        text = f"{year}-{month:02}-{calendar.monthrange(year, month)[1]}"
    return stated(text, now)


def or_as_listed(document: Document, lease: Lease, now: float) -> Document:
    """A document with no date gets the one from its feed or sitemap."""
    if document.published or lease.listed is None or lease.listed > now + _CLOCK_SKEW:
        return document
    return replace(document, published=lease.listed, utc_offset=lease.listed_offset)


def utc_offset(moment: datetime | None) -> int | None:
    """In seconds. None stands for UTC."""
    return int(offset.total_seconds()) if moment and (offset := moment.utcoffset()) else None


def dated(document: Document, moment: datetime | None) -> Document:
    """The document with this publication time, and with the time's offset from UTC."""
    return replace(document, published=timestamps.seconds(moment) if moment else None, utc_offset=utc_offset(moment))
