"""The dates of pages, feeds and files. A time with no zone is taken as UTC."""

import calendar
import re
from dataclasses import replace
from datetime import datetime

from search.document import Document
from search.extract import timestamps
from search.model import Lease

_CLOCK_SKEW = 15 * 60
_FURTHEST_ZONE = 14 * 3600
_LONGEST_LINE = 200
_MONTH_FIRST = ("en", "en-us")
_SEPARATORS = re.compile(r"[|·•()\[\]]| [-–—/] ")


def parse(text: str | None) -> datetime | None:
    """A value that is a date and nothing else, as in a meta tag, a header or a feed."""
    try:
        return timestamps.parse((text or "").strip(), needs_day=True).replace(microsecond=0)
    except ValueError:
        return None


def search(line: str, language: str | None) -> datetime | None:
    """The first full date in a line that people read, in its language, English or German."""
    from dateparser.data import language_order
    from dateparser.search import search_dates

    tag = (language or "en").lower().replace("_", "-")
    # Left to try every language, dateparser takes seconds.
    codes = [code for code in dict.fromkeys((tag[:2], "en", "de")) if code in language_order]
    for part in _SEPARATORS.split(line[:_LONGEST_LINE]):
        settings = {"STRICT_PARSING": True, "PARSERS": ["absolute-time"], "DATE_ORDER": _order(part, tag)}
        for code in codes if sum(map(str.isdigit, part)) >= 4 else ():
            if found := search_dates(part, languages=[code], settings=settings):
                moment: datetime = found[0][1]
                return moment
    return None


def _order(text: str, tag: str) -> str:
    if re.match(r"\D*\d{4}", text):
        return "YMD"
    return "MDY" if tag in _MONTH_FIRST and not re.search(r"\d\. ?\d\d?\.", text) else "DMY"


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


def listed(lease: Lease, now: float) -> float | None:
    """The date from a feed or sitemap."""
    return lease.listed if lease.listed is not None and lease.listed <= now + _CLOCK_SKEW else None


def dated(document: Document, moment: datetime | None) -> Document:
    """The document with this publication time, and with the time's offset from UTC."""
    if moment is None:
        return replace(document, published=None, utc_offset=None)
    offset = moment.utcoffset()
    return replace(
        document, published=timestamps.seconds(moment), utc_offset=int(offset.total_seconds()) if offset else None
    )
