"""A value that is a date and nothing else. One that could mean two days is refused, never guessed."""

import contextlib
import re
from datetime import UTC, datetime

from dateutil import parser

_HOUR = 3600
# RFC 5322's zones, and the common ones that mean one thing only.
_ZONES = {"UT": 0, "EST": -5, "EDT": -4, "CST": -6, "CDT": -5, "MST": -7, "MDT": -6, "PST": -8, "PDT": -7}
_ZONES |= {"UTC": 0, "GMT": 0, "Z": 0, "BST": 1, "CET": 1, "MEZ": 1, "CEST": 2, "MESZ": 2, "EET": 2, "EEST": 3}
_ZONES |= {"WET": 0, "WEST": 1, "MET": 1, "MEST": 2, "MSK": 3, "SAST": 2, "HKT": 8, "SGT": 8, "JST": 9, "KST": 9}
_ZONES |= {"AWST": 8, "AEST": 10, "AEDT": 11, "NZST": 12, "NZDT": 13, "BRT": -3, "AKST": -9, "AKDT": -8, "HST": -10}
_GERMAN_MONTHS = "Januar Februar März,Mär,Mrz April Mai Juni Juli August September Oktober,Okt November Dezember,Dez"
_GERMAN_DAYS = "Montag Dienstag Mittwoch Donnerstag Freitag Samstag Sonntag"
_NUMBER = re.compile(r"\d+(\.\d+)?")
_DAY_OR_MONTH_FIRST = re.compile(r"(?<![\d/:-])(\d\d?) ?[/-] ?(\d\d?) ?[/-] ?\d\d")
_DOTTED = re.compile(r"(?<![\d.])\d\d?\. ?\d\d?\. ?\d\d")
# dateutil reads "GMT+1" as POSIX does, as an hour behind; and JavaScript adds the zone's name in brackets.
_ZONE_NOISE = re.compile(r"(GMT|UTC)(?=[+-]\d)|\([\w ]*\)$")
_LAST_SECOND = 253402300799.0  # Of the year 9999. Its last microseconds would be rounded up to a year that no date has.
_MAX_LENGTH = 100


class _EnglishAndGerman(parser.parserinfo):  # type: ignore[misc]
    JUMP = (*parser.parserinfo.JUMP, "um", "Uhr")
    MONTHS = tuple(
        (*en, *de.split(",")) for en, de in zip(parser.parserinfo.MONTHS, _GERMAN_MONTHS.split(), strict=True)
    )
    WEEKDAYS = tuple((*en, de) for en, de in zip(parser.parserinfo.WEEKDAYS, _GERMAN_DAYS.split(), strict=True))


_PARSER = parser.parser(_EnglishAndGerman())


def parse(text: str, *, needs_day: bool = False) -> datetime:
    """With the text's zone, if it has one. A ValueError says what is wrong with the text.

    A year or a month stands for its first day, unless `needs_day` is set.
    """
    if first := _DAY_OR_MONTH_FIRST.search(text[:_MAX_LENGTH]):
        one, other = int(first[1]), int(first[2])
        if one != other and max(one, other) <= 12:
            raise ValueError("is ambiguous: the day or the month could come first. Write it as YYYY-MM-DD")
    try:
        moment = _from_number(text, needs_day) if _NUMBER.fullmatch(text) else _from_words(text, needs_day)
        if moment.tzinfo:
            moment.astimezone(UTC)  # It fails at the ends of the calendar, and for an offset of a day or more.
    except (ValueError, ArithmeticError, OSError):
        raise ValueError(
            "is not a date that can be read. Write it as 2026-03-14 or 2026-03-14T09:30:00+01:00"
        ) from None
    return moment


def seconds(moment: datetime) -> float:
    """Since the epoch. A time with no zone is in UTC."""
    return min(moment.replace(tzinfo=moment.tzinfo or UTC).timestamp(), _LAST_SECOND)


def _from_number(text: str, needs_day: bool) -> datetime:
    if needs_day and len(text) == 4:
        raise ValueError("no day")
    if layout := {4: "%Y", 8: "%Y%m%d", 14: "%Y%m%d%H%M%S"}.get(len(text) if text.isdigit() else 0):
        return datetime.strptime(text, layout)
    number = float(text)
    if number < 1e8:
        raise ValueError("a spreadsheet's count of days looks like this too")
    return datetime.fromtimestamp(number / 1000 if number > 1e11 else number, UTC)


def _from_words(text: str, needs_day: bool) -> datetime:
    with contextlib.suppress(ValueError):
        return datetime.fromisoformat(text)
    if len(text) > _MAX_LENGTH:
        raise ValueError("too long")
    text = _ZONE_NOISE.sub("", text)
    # dateutil fills what is missing from its default, so the year 1 shows that the text has none.
    options = {"dayfirst": bool(_DOTTED.search(text)), "tzinfos": _zone}
    moment: datetime = _PARSER.parse(text, default=datetime(1, 1, 1), **options)
    if moment.year == 1:
        raise ValueError("no year")
    if needs_day and moment.day == 1 and _PARSER.parse(text, default=datetime(1, 1, 2), **options).day == 2:
        raise ValueError("no day")
    return moment


def _zone(name: str | None, offset: int | None) -> int | None:
    if name is None or offset is not None:
        return offset
    if name not in _ZONES:
        raise ValueError("unknown time zone")
    return _ZONES[name] * _HOUR
