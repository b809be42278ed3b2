"""The values of filters."""

import math
import re
from datetime import UTC, datetime
from urllib.parse import unquote

from search import urls
from search.analysis.words import words
from search.errors import QueryError
from search.filetypes import checked_type
from search.query.tree import And, Filter, InUrl, Node, Published

_DAY = 86400
_UNITS = {"h": 3600, "d": _DAY, "w": 7 * _DAY, "m": 30 * _DAY, "y": 365 * _DAY}
_AGE = re.compile(r"([0-9]{1,6})([hdwmy])")
_DATES = (
    r"(?P<year>[0-9]{4})(?:[-/.](?P<month>[0-9]{1,2})(?:[-/.](?P<day>[0-9]{1,2}))?)?",
    r"(?:(?P<day>[0-9]{1,2})\.)?(?P<month>[0-9]{1,2})\.(?P<year>[0-9]{4})",
)


def parse_filter(name: str, typed: str, now: float) -> Node:
    value = typed.strip().rstrip(",;?!.").lower()
    try:
        return _filter(name, value, now)
    except ValueError as error:
        raise QueryError(f"{name}:{typed[:80]} {error}.") from None


def _filter(name: str, value: str, now: float) -> Node:
    if name == "after":
        return Published(_moment(value, now), math.inf)
    if name == "before":
        return Published(-math.inf, _moment(value, now))
    if name == "site":
        return _site(value)
    if name == "source":
        return Filter("source", value)
    if name in ("lang", "language"):
        if not (code := re.fullmatch(r"([a-z]{2,3})([-_]\w+)?", value)):
            raise ValueError("is not a language code. Write lang:en or lang:de")
        return Filter("language", code[1])
    return Filter("type", checked_type(value))


def _site(value: str) -> Node:
    """A host, perhaps pasted with its scheme and a folder."""
    address = re.sub(r"^(https?://)?(\*?\.)?", "", value)
    try:
        url = urls.normalise(f"http://{address}")
    except ValueError:
        raise ValueError("is not a host name. Write site:example.org") from None
    site = Filter("site", urls.server(url))
    folder = words(unquote(address.partition("/")[2]))
    return And((site, InUrl((*words(urls.server(url))[-1:], *folder)))) if folder else site


def _moment(value: str, now: float) -> float:
    """The start of a day, month or year in UTC, an exact time, or a time ago."""
    if age := _AGE.fullmatch(value):
        return now - int(age[1]) * _UNITS[age[2]]
    try:
        if date := next(filter(None, (re.fullmatch(pattern, value) for pattern in _DATES)), None):
            return datetime(int(date["year"]), int(date["month"] or 1), int(date["day"] or 1), tzinfo=UTC).timestamp()
        moment = datetime.fromisoformat(value.upper())
        return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()
    except (ValueError, OverflowError):
        raise ValueError("is not a date. Write 2026-12-24, 24.12.2026, 2026-12, 2026, or an age such as 7d") from None
