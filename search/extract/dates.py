"""Stated dates as seconds since the epoch. A time with no zone is taken as UTC."""

import calendar
import math
import re
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime

from search.model import Lease

_CLOCK_SKEW = 15 * 60
_FURTHEST_ZONE = 14 * 3600
_ISO = re.compile(r"(\d{4})[-/](\d\d)[-/](\d\d)(?:(?:T| |, )(\d\d:\d\d(?::\d\d)?)(?:\.\d+)? ?(Z|[+-]\d\d:?\d\d)?)?")
_DAY = re.compile(
    r"\b(\d{4}-\d\d-\d\d|\d\d?\.\d\d?\.(\d\d){1,2}"
    r"|(\d\d?(\.|st|nd|rd|th)? [^\W\d]{3,}\.?|[^\W\d]{3,}\.? \d\d?(st|nd|rd|th)?),? \d{4})\b"
)
_LOCAL_DAY = re.compile(r"\b\d\d?(?:/\d\d?/|\. \d\d?\. |\.? (?:de )?[^\W\d]{3,}\.?,? (?:del? )?)\d{4}\b")
_YEAR_FIRST = re.compile(r"(?<!\d)(\d{4}) ?[年년/] ?(\d\d?) ?[月월/] ?(\d\d?)(?!\d)")
_RFC_822 = re.compile(r"(\w{3},? )?\d\d? \w{3} \d{4} \d\d:\d\d(:\d\d)?( [A-Z]+| [+-]\d{4})?")


def stated(text: str | None, now: float) -> float | None:
    """A date as machines write it: ISO 8601 or RFC 822."""
    text = (text or "").strip()
    try:
        if _RFC_822.fullmatch(text):
            return believable(parsedate_to_datetime(text), now)
        if match := _ISO.match(text):
            text = f"{match[1]}-{match[2]}-{match[3]}T{match[4] or '00:00'}{match[5] or ''}"
        return believable(datetime.fromisoformat(text), now)
    except ValueError:
        return None


def last_moment(text: str | None, now: float) -> float | None:
    """A sitemap may give only a year or a month. Its last day keeps what it lists from being skipped as old."""
    if not text:
        return None
    if period := re.fullmatch(r"\s*([12]\d{3})(?:-(0[1-9]|1[0-2]))?\s*", text):
        year, month = int(period[1]), int(period[2] or 12)
        text = f"{year}-{month:02}-{calendar.monthrange(year, month)[1]}"
    return stated(text, now)


def written(text: str, language: str | None, now: float) -> float | None:
    """A date as people write it, in English or the page's language. It must name a day, a month and a year."""
    if (moment := stated(text, now)) is not None:
        return moment
    if not re.search(r"\d{4}|\d\d?[./]\d\d?[./]\d\d", text):
        return None
    from dateparser.data import language_order
    from dateparser.search import search_dates

    tag = (language or "en").lower().replace("_", "-")
    settings = {"STRICT_PARSING": True, "PARSERS": ["absolute-time"], "TIMEZONE": "UTC"}
    if tag not in ("en", "en-us", "ja", "zh", "ko", "hu") or re.search(r"\b\d\d?\.\s?\d\d?\.\s?\d\d", text):
        settings["DATE_ORDER"] = "DMY"
    # Left to try every language, dateparser takes seconds.
    for code in dict.fromkeys((tag[:2], "en")):
        if code in language_order and (found := search_dates(text[:200], languages=[code], settings=settings)):
            return believable(found[0][1], now)
    return None


def day_in(line: str, language: str | None) -> str | None:
    """The day that a short line spells out in full, as ISO 8601. 01/02/2026 needs a language to be read in."""
    from htmldate.extractors import custom_parse

    if match := _YEAR_FIRST.search(line):
        return day if is_day(day := f"{match[1]}-{match[2]:0>2}-{match[3]:0>2}") else None
    match = _DAY.search(line)
    if match and (parsed := custom_parse(match[0], "%Y-%m-%d", datetime(1900, 1, 1), datetime(2999, 1, 1))):
        return parsed
    match = _LOCAL_DAY.search(line)
    moment = written(match[0], language, math.inf) if match and language else None
    return datetime.fromtimestamp(moment, UTC).date().isoformat() if moment else None


def is_day(text: str) -> bool:
    return _ISO.fullmatch(text) is not None and stated(text, math.inf) is not None


def believable(moment: datetime, now: float) -> float | None:
    """None for the future, and for the placeholders that programs write where they know no date."""
    latest = now + (_CLOCK_SKEW if moment.tzinfo else _FURTHEST_ZONE)
    seconds = moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()
    return seconds if moment.year > 1700 and abs(seconds) > 86400 and seconds <= latest else None


def listed(lease: Lease, now: float) -> float | None:
    """The date from a feed or sitemap."""
    return lease.listed if lease.listed is not None and lease.listed <= now + _CLOCK_SKEW else None
