"""Crawled text and URLs in the form that a page shows."""

import contextlib
import html
import re
from collections.abc import Iterable, Sequence
from datetime import date, datetime, timedelta, timezone
from urllib.parse import unquote

from babel import Locale, dates, numbers, units
from markupsafe import Markup

from search import urls
from search.document import FieldValue
from search.vertical import Vertical

# XML cannot hold control characters, and direction overrides would reorder the text around a title.
_UNSHOWABLE = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]")
_READABLE_LENGTH = 90
_AGE = re.compile(r"([0-9]{1,4})([hdwmy])")
_UNITS = {"h": "hour", "d": "day", "w": "week", "m": "month", "y": "year"}


def showable(value: object) -> object:
    """Every value that a template prints passes through here."""
    if isinstance(value, str) and not value.isprintable():
        return type(value)(_UNSHOWABLE.sub("", value))
    return value


def marked(text: str, spans: Iterable[tuple[int, int]]) -> Markup:
    pieces, done = [], 0
    for start, end in sorted(spans):
        if start >= done:
            pieces += [html.escape(text[done:start]), "<mark>", html.escape(text[start:end]), "</mark>"]
            done = end
    return Markup("".join([*pieces, html.escape(text[done:])]))


def is_web_url(url: str) -> bool:
    return url.startswith(("http://", "https://"))


def site(url: str) -> str:
    """Left in ASCII, so that a look-alike name cannot pass for another."""
    return urls.site(url) if "://" in url else ""


def readable(url: str) -> str:
    """As "example.org › news › café", without the scheme and the percent signs."""
    steps = [unquote(step) for step in url.partition("://")[2].split("/")[1:] if step]
    text = " › ".join([site(url) or url, *steps])
    return text if len(text) <= _READABLE_LENGTH else text[: _READABLE_LENGTH - 1] + "…"


def source_title(vertical: Vertical, name: str | None) -> str:
    return (name in vertical.sources and vertical.sources[name].title) or name or ""


def headings_below(headings: Sequence[str], title: str) -> Sequence[str]:
    """A section's path without a first heading that only repeats the page's title."""
    return headings[1:] if headings and headings[0] in title else headings


def zoned(moment: datetime, utc_offset: int | None) -> datetime:
    """By the publisher's clock, so that a page shows the day that the publisher gave."""
    return moment.astimezone(timezone(timedelta(seconds=utc_offset))) if utc_offset else moment


def field_value(value: FieldValue, kind: str | None, locale: Locale) -> str:
    if isinstance(value, list | tuple):
        return ", ".join(value)
    if isinstance(value, int | float):
        return numbers.format_decimal(value, "#,##0.######" if abs(value) >= 10_000 else "0.######", locale)
    return period(value[:10], locale) if kind == "date" else value


def period(value: str, locale: Locale) -> str:
    """The value of a date filter: 2026-03-14 as "14 Mar 2026", and 3d as "3 days"."""
    if age := _AGE.fullmatch(value):
        return units.format_unit(int(age[1]), f"duration-{_UNITS[age[2]]}", locale=locale)
    with contextlib.suppress(ValueError):
        return dates.format_date(date.fromisoformat(value), locale=locale)
    with contextlib.suppress(ValueError):
        return dates.format_date(date.fromisoformat(f"{value}-01"), "MMM y", locale=locale)
    return value
