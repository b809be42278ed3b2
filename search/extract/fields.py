"""The values of the fields that a vertical declares, whether a page, a callback, a pipeline or `import` gives them."""

import math
import re
from collections.abc import Mapping
from datetime import date, time
from decimal import Decimal
from typing import Any

from search.document import FieldValue
from search.extract import dates, timestamps
from search.extract.text import field, tidy_lines

MAX_KEYWORDS = 100
MAX_KEYWORD_LENGTH = 200

# A space or an apostrophe can only part thousands, as in 1 299,00 and 1'299.00.
_NUMBER = re.compile(
    r"(?P<minus>(?<!\w)[-−][^\w\s]?)?(?P<digits>\d+(?:[.,]\d+|[ '’]\d{3}(?!\d))*|(?<![\w.])\.\d+)"
    r"(?P<exponent>[eE][-+]?\d+)?"
)


def declared(
    kinds: Mapping[str, str], values: Mapping[str, Any], language: str | None = None
) -> tuple[dict[str, FieldValue], list[str]]:
    """The declared fields among the values, and a warning for each one that is left out as unreadable.

    A warning does not quote the value, so that it is the same for every page with that fault.
    """
    found, warnings = {}, []
    for name, kind in kinds.items():
        try:
            if (value := field_value(kind, values.get(name), language)) is not None:
                found[name] = value
        except ValueError as error:
            warnings.append(f'The field "{name}" is left empty where its value {error}.')
    return found, warnings


def field_value(kind: str, value: Any, language: str | None = None) -> FieldValue | None:
    """One value or several as a keyword, text, number or date. None if there is none.

    `language` decides what 1.299 and 03/04/2026 mean. A ValueError's text completes the sentence "The value ...".
    """
    given = value if isinstance(value, list | tuple) else sorted(value, key=str) if isinstance(value, set) else [value]
    if any(isinstance(each, Mapping | list | tuple | set) for each in given):
        raise ValueError("is nested. Give one value or a flat list")
    values = [each for each in given if each is not None and _text(each)]
    if not values:
        return None
    if kind == "number":
        return _number(values[0], language)
    if kind == "date":
        return _date(values[0], language)
    if kind == "text":
        return "\n".join(map(_text, values))
    keywords = list(dict.fromkeys(field(_text(each))[:MAX_KEYWORD_LENGTH] for each in values))[:MAX_KEYWORDS]
    return keywords if len(keywords) > 1 else keywords[0]


def _text(value: Any) -> str:
    if isinstance(value, bool):
        return str(value).lower()
    return tidy_lines(value.decode(errors="replace") if isinstance(value, bytes) else str(value))


def _number(value: Any, language: str | None) -> float:
    """Of a text, its first number: "from €1.299,00" is 1299."""
    is_number = isinstance(value, int | float | Decimal) and not isinstance(value, bool)
    try:
        number = float(value if is_number else _plain_number(_text(value), language))
    except (ValueError, OverflowError):
        number = math.nan
    if not math.isfinite(number):
        raise ValueError("is not a number")
    return number


def _plain_number(text: str, language: str | None) -> str:
    if (match := _NUMBER.search(text)) is None:
        return ""
    digits = re.sub("[ '’]", "", match["digits"])
    whole, mark, last = digits.rpartition(max(".,", key=digits.rfind))
    if mark and mark not in whole:
        could_be_thousands = len(last) == 3 and re.fullmatch(r"[1-9]\d{0,2}", whole) and digits == match["digits"]
        if not could_be_thousands or mark == _decimal_mark(language):
            digits = f"{re.sub('[.,]', '', whole)}.{last}"
            mark = ""
    if mark and len(last) != 3:
        return ""  # Such as the version 1.2.10.
    return f"{'-' if match['minus'] else ''}{digits.replace(mark, '')}{match['exponent'] or ''}"


def _decimal_mark(language: str | None) -> str:
    from babel import UnknownLocaleError, numbers

    try:
        return numbers.get_decimal_symbol((language or "en").replace("-", "_"))
    except (UnknownLocaleError, ValueError):
        return "."


def _date(value: Any, language: str | None) -> str:
    text = value.isoformat() if isinstance(value, date) else _text(value)
    try:
        moment = timestamps.parse(text)
    except ValueError:
        # With no language, the day and the month cannot be told apart in 03/04/2026.
        if (found := dates.search(text, language) if language else None) is None:
            raise
        moment = found
    return moment.date().isoformat() if moment.time() == time() and not moment.tzinfo else moment.isoformat()
