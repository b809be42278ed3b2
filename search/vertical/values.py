"""The kinds of value in a vertical file, read as people write them."""

import math
import os
import re
from collections.abc import Callable
from datetime import datetime, time, timedelta
from typing import Annotated, Any, NamedTuple

from pydantic import AfterValidator, BeforeValidator, PlainValidator

from search import urls
from search.errors import VerticalError
from search.patterns import Pattern, host_or_pattern

_UNITS = {
    name: seconds
    for names, seconds in {
        "s sec second": 1,
        "m min minute": 60,
        "h hr hour": 3600,
        "d day": 86400,
        "w week": 7 * 86400,
        "mo month": 30 * 86400,
        "y year": 365 * 86400,
    }.items()
    for word in names.split()
    for name in (word, word + "s" if len(word) > 1 else word)
}
_SPAN = re.compile(r"\s*(\d+(?:\.\d+)?)\s*([a-z]+)")
_HOURS = re.compile(r"\s*(\d\d?)(?:[:.](\d\d))?\s*[-–]\s*(\d\d?)(?:[:.](\d\d))?\s*")
_SECRET = re.compile(r"\$\{(\w+)\}")
_BUILT_IN_FIELDS = {
    *("url", "title", "text", "body", "description", "author", "authors", "published", "language", "source", "type"),
    *("site", "lang", "tag", "after", "before", "day", "month", "http", "https"),
}


class Hours(NamedTuple):
    """A daily span of local time, which may cross midnight."""

    start: time
    end: time

    def wait(self, now: float) -> float:
        """Seconds until the span next begins, or 0 inside it."""
        moment = datetime.fromtimestamp(now)
        after_start, before_end = moment.time() >= self.start, moment.time() < self.end
        if (after_start and before_end) if self.start < self.end else (after_start or before_end):
            return 0.0
        return datetime.combine(moment.date() + timedelta(days=after_start), self.start).timestamp() - now

    def __str__(self) -> str:
        return f"{self.start:%H:%M}-{self.end:%H:%M}"


def seconds(value: Any) -> float:
    """A span such as "30m" or "1h 30m". "all" and "forever" are endless."""
    text = str(value).strip().lower()
    if text in ("all", "forever"):
        return math.inf
    if text == "0":
        return 0.0
    spans = _SPAN.findall(text)
    if not spans or _SPAN.sub("", text) or any(unit not in _UNITS for _, unit in spans):
        raise ValueError(f'"{value}" is not a span of time. Write it with a unit, such as "90s", "30m", "12h" or "7d"')
    return sum(float(number) * _UNITS[unit] for number, unit in spans)


def with_secrets(text: str) -> str:
    """Fill each ${NAME} from the environment. This happens at the moment of use, so no secret is held or stored."""
    try:
        return _SECRET.sub(lambda match: os.environ[match[1]], text)
    except KeyError as error:
        raise VerticalError(f"The vertical file uses ${{{error.args[0]}}}. Set that environment variable.") from None


def _hours(value: Any) -> Hours:
    match = _HOURS.fullmatch(str(value))
    numbers = [int(group or 0) for group in match.groups()] if match else []
    if not numbers or max(numbers[::2]) > 24 or max(numbers[1::2]) > 59:
        raise ValueError(f'"{value}" is not a span of hours. Write it as "22:00-06:00"')
    return Hours(time(numbers[0] % 24, numbers[1]), time(numbers[2] % 24, numbers[3]))


def _secret(value: str) -> str:
    if not _SECRET.fullmatch(value):
        raise ValueError('secrets come from the environment. Write "${NAME}" here and set the variable NAME')
    return value


def _url(value: str) -> str:
    if len(value.split()) > 1 and re.search(r"[\s,;]https?://", value):
        raise ValueError('this is several URLs in one string. Write them as ["https://a.example", "https://b.example"]')
    if re.match(r"\s*\w+://[^/]*@", value):
        raise ValueError('a URL cannot hold a password. Use auth = { user = "name", password = "${NAME}" }')
    return urls.typed(value)


def _language(value: str) -> str:
    code = re.split("[-_]", value.strip().lower())[0]
    if not re.fullmatch("[a-z]{2}", code):
        raise ValueError(f'"{value}" is not a two-letter language code such as "en" or "de"')
    return code


def _server_url(value: str) -> str:
    if not re.match(r"\s*https?://", value, re.I):
        raise ValueError(f'"{value}" should begin with http:// or https://')
    if re.match(r"\s*\w+://[^/]*@", value):
        raise ValueError("a URL cannot hold a password")
    return urls.typed(value)


def _url_template(value: str) -> str:
    _server_url(value)
    return value.strip()


def _selector(selector: str) -> str:
    import cssselect

    try:
        cssselect.HTMLTranslator().css_to_xpath(re.sub(r"::(text|attr\([\w-]+\))", "", selector))
    except cssselect.SelectorError as error:
        raise ValueError(f'"{selector}" is not a CSS selector: {error}') from error
    return selector


def _field_name(name: str) -> str:
    if not re.fullmatch("[a-z][a-z0-9_]*", name):
        raise ValueError('name a field with small letters, digits and "_", as in part_number')
    if name in _BUILT_IN_FIELDS:
        raise ValueError(f'"{name}" is a field or filter of every document. Choose another name')
    return name


def _index_name(name: str) -> str:
    if not re.fullmatch("[a-z0-9][a-z0-9_.-]*", name):
        raise ValueError('name an index with small letters, digits, "-" and "_"')
    return name


def _origin(value: str) -> str:
    """In the form in which a browser sends it. With no scheme, https is meant."""
    value = value.strip()
    if value in ("*", "null") or re.match(r"(?!https?:)[\w-]+://", value, re.I):
        return value.rstrip("/")
    if "*" in value:
        raise ValueError(f'"{value}" is not an origin. Name each host, as in "https://example.org"')
    return urls.origin(urls.typed(value))


def _checked_by(parse: Callable[[str], Pattern]) -> AfterValidator:
    return AfterValidator(lambda value: parse(value).text)


def _listed(value: Any) -> Any:
    items = [value] if isinstance(value, str) else value
    return [item for item in items if not isinstance(item, str) or item.strip()] if isinstance(items, list) else items


OneOrMany = BeforeValidator(_listed)
AnyCase = BeforeValidator(lambda value: value.strip().lower() if isinstance(value, str) else value)
Seconds = Annotated[float, PlainValidator(seconds)]
DailyHours = Annotated[Hours, PlainValidator(_hours)]
Secret = Annotated[str, AfterValidator(_secret)]
Selector = Annotated[str, AfterValidator(_selector)]
ServerUrl = Annotated[str, AfterValidator(_server_url)]
UrlTemplate = Annotated[str, AfterValidator(_url_template)]
FieldName = Annotated[str, AfterValidator(_field_name)]
IndexName = Annotated[str, AfterValidator(_index_name)]
Origins = Annotated[tuple[Annotated[str, AfterValidator(_origin)], ...], OneOrMany]
Strings = Annotated[tuple[str, ...], OneOrMany]
Urls = Annotated[tuple[Annotated[str, AfterValidator(_url)], ...], OneOrMany]
Languages = Annotated[tuple[Annotated[str, AfterValidator(_language)], ...], OneOrMany]
Patterns = Annotated[tuple[Annotated[str, _checked_by(Pattern)], ...], OneOrMany]
HostsOrPatterns = Annotated[tuple[Annotated[str, _checked_by(host_or_pattern)], ...], OneOrMany]
