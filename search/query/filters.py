"""The values of filters."""

import calendar
import math
import re
from collections.abc import Callable
from datetime import UTC, datetime
from urllib.parse import unquote

from search import filetypes, urls
from search.analysis.words import words
from search.causes import Cause
from search.errors import QueryError
from search.query.lexer import Lexeme
from search.query.tree import And, Between, Filter, InUrl, Node, Published

BAD_LANGUAGE = Cause("bad_language", "%(typed)s is not a language code. Write lang:en or lang:de.")
BAD_TYPE = Cause("bad_type", "%(typed)s is not a type of document. The types are %(types)s.")
BAD_SITE = Cause("bad_site", "%(typed)s is not a host name. Write site:example.org.")
BAD_DATE = Cause(
    "bad_date", "%(typed)s is not a date. Write 2026-12-24, 24.12.2026, 2026-12, 2026, or an age such as 7d."
)
BAD_NUMBER = Cause("bad_number", "%(typed)s is not a number or a range. Write 12.5, 10..20, >10 or <=20.")
EMPTY_RANGE = Cause("empty_range", "%(typed)s ends before it begins. Put the lower end first.")

_DAY = 86400
_UNITS = {"h": 3600, "d": _DAY, "w": 7 * _DAY, "m": 30 * _DAY, "y": 365 * _DAY}
_AGE = re.compile(r"([0-9]{1,6})([hdwmy])")
_DATES = (
    r"(?P<year>[0-9]{4})(?:[-/.](?P<month>[0-9]{1,2})(?:[-/.](?P<day>[0-9]{1,2}))?)?",
    r"(?:(?P<day>[0-9]{1,2})\.)?(?P<month>[0-9]{1,2})\.(?P<year>[0-9]{4})",
)
_COMPARISON = re.compile(r"([<>]=?)(.+)")

Ends = tuple[float, float]  # The lowest and highest value that something stands for: a day has many moments.


def parse_filter(name: str, lexeme: Lexeme, now: float, kind: str | None) -> Node:
    """`kind` is that of a declared field."""
    value, typed = lexeme.text.strip().lower(), f"{name}:{lexeme.text[:80]}"
    if lexeme.kind == "bare":  # It may end a sentence.
        value = re.sub(r"(?<!\.)\.$", "", value.rstrip(",;?!"))
    if kind == "number":
        return _between(name, value, typed, lambda end: _number(end, typed))
    if kind == "date":
        return _between(
            name, f"{value}.." if _AGE.fullmatch(value) else value, typed, lambda end: period_of(end, now, typed)
        )
    if name == "after":
        return Published(period_of(value, now, typed)[0], math.inf)
    if name == "before":
        return Published(-math.inf, period_of(value, now, typed)[0])
    if name == "site":
        return _site(value, typed)
    if name in ("lang", "language"):
        return Filter("language", _language(value, typed))
    return Filter("type", _type(value, typed)) if name in ("type", "filetype") and not kind else Filter(name, value)


def _language(value: str, typed: str) -> str:
    if code := re.fullmatch(r"([a-z]{2,3})([-_]\w+)?", value):
        return code[1]
    raise QueryError(BAD_LANGUAGE(typed=typed))


def _type(value: str, typed: str) -> str:
    if found := value if value in filetypes.MEDIA_TYPES else filetypes.type_named(value):
        return found
    raise QueryError(BAD_TYPE(typed=typed, types=", ".join(dict.fromkeys([*filetypes.TYPES, *filetypes.MEDIA_TYPES]))))


def _site(value: str, typed: str) -> Node:
    """A host, perhaps pasted with its scheme and a folder."""
    address = re.sub(r"^(https?://)?(\*?\.)?", "", value)
    try:
        url = urls.normalise(f"http://{address}")
    except ValueError:
        raise QueryError(BAD_SITE(typed=typed)) from None
    site = Filter("site", urls.server(url))
    folder = words(unquote(address.partition("/")[2]))
    return And((site, InUrl((*words(urls.server(url))[-1:], *folder)))) if folder else site


def _between(name: str, value: str, typed: str, ends: Callable[[str], Ends]) -> Between:
    """One value, 10..20 with either end left open, or a comparison such as >=10."""
    if comparison := _COMPARISON.fullmatch(value):
        low, high = ends(comparison[2])
        low, high = {
            ">": (math.nextafter(high, math.inf), math.inf),
            ">=": (low, math.inf),
            "<": (-math.inf, math.nextafter(low, -math.inf)),
            "<=": (-math.inf, high),
        }[comparison[1]]
    elif ".." in value:
        first, _, last = (end.strip() for end in value.partition(".."))
        low, high = ends(first)[0] if first else -math.inf, ends(last)[1] if last else math.inf
    else:
        low, high = ends(value)
    if low > high:
        raise QueryError(EMPTY_RANGE(typed=typed))
    return Between(name, low, high)


def _number(value: str, typed: str) -> Ends:
    """A comma parts thousands if three digits follow it, and is a decimal mark otherwise."""
    plain = re.sub(r",(?=[0-9]{3}\b)", "", value).replace(",", ".").replace("−", "-")
    if not re.fullmatch(r"[-+]?([0-9]{1,30}(\.[0-9]+)?|\.[0-9]+)(e[-+]?[0-9]{1,2})?", plain):
        raise QueryError(BAD_NUMBER(typed=typed))
    return float(plain), float(plain)


def period_of(value: str, now: float, typed: str) -> Ends:
    """A day, month or year in UTC, an exact time, or a time ago."""
    if age := _AGE.fullmatch(value):
        return (then := now - int(age[1]) * _UNITS[age[2]]), then
    try:
        if date := next(filter(None, (re.fullmatch(pattern, value) for pattern in _DATES)), None):
            start = datetime(int(date["year"]), int(date["month"] or 1), int(date["day"] or 1), tzinfo=UTC)
            return start.timestamp(), _last_day(start, date).timestamp() + _DAY - 0.001
        moment = datetime.fromisoformat(value.upper())
        return (then := moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()), then
    except (ValueError, OverflowError):
        raise QueryError(BAD_DATE(typed=typed)) from None


def _last_day(start: datetime, date: re.Match[str]) -> datetime:
    if date["day"]:
        return start
    month = start.month if date["month"] else 12
    return start.replace(month=month, day=calendar.monthrange(start.year, month)[1])
