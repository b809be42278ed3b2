"""A document as named values, which a JSON object and a CSV row have in common."""

import contextlib
import json
import re
from functools import cache
from typing import Any, NamedTuple

from pydantic import TypeAdapter, ValidationError

from search import urls
from search.document import Document
from search.extract import timestamps
from search.filetypes import type_named
from search.reports import moment
from search.store.documents import StoredDocument
from search.store.provenance import Provenance

COLUMNS = "url title published language source authors type fetched content_hash depth referrer text".split()  # noqa: SIM905

# Attributes of a Document that JSON has where they are set, so that an export imports as the same documents.
_RANGES = ("sections", "template", "margins", "unquotable")
_DETAILS = (
    *("description", "main", "canonical", "headings", "alt", "meta", "paywalled", "noarchive", "nosnippet"),
    *("max_snippet", "expires", "utc_offset", *_RANGES),
)
_KNOWN = {*COLUMNS, *_DETAILS, "author", "fields"}
_FIELD = "fields."
_NO_VALUE = {"", "null", "none", "n/a", "nan", "und", "unknown"}


class Row(NamedTuple):
    """A document that a file gives as text."""

    document: Document
    source: str | None
    fetched: float | None
    others: dict[str, Any]  # The values with any other name, as they are given. Declared fields are among them.
    place: str = ""


class Problem(NamedTuple):
    """A part of a file that cannot be imported."""

    place: str
    message: str


def values_of(stored: StoredDocument, provenance: Provenance) -> dict[str, Any]:
    document, unset = stored.document, Document("", "")
    return {
        "url": document.url,
        "title": document.title,
        "text": document.text,
        "published": None if document.published is None else moment(document.published).isoformat(),
        "language": document.language,
        "source": stored.source,
        "authors": document.authors,
        "type": document.type,
        "fetched": moment(stored.fetched).isoformat(),
        "content_hash": stored.digest,
        "depth": provenance.depth,
        "referrer": provenance.referrer,
        "fields": document.fields,
    } | {name: value for name in _DETAILS if (value := getattr(document, name)) != getattr(unset, name)}


def read(given: dict[str, Any]) -> Row:
    """A ValueError says which value is wrong and how to mend it."""
    values = {key.strip().lower(): value for key, value in given.items()}
    _check_required(values)
    document = Document(
        url=_url(_text(values, "url")),
        text=_text(values, "text"),
        title=_text(values, "title"),
        type=type_named(str(values.get("type"))) or "html",
        language=_language(_text(values, "language")),
        authors=_authors(values.get("authors") or values.get("author")),
    )
    document.published, document.utc_offset = _published(_text(values, "published"))
    _set_details(document, values)
    fetched = None
    with contextlib.suppress(ValueError):
        fetched = timestamp(_text(values, "fetched")) if "fetched" in values else None
    return Row(document, _text(values, "source") or None, fetched, _others(values))


def timestamp(text: str) -> float:
    return timestamps.seconds(timestamps.parse(text))


def check_encoding(text: str) -> None:
    """Files are decoded with "surrogateescape", so that a bad byte costs only its own row."""
    try:
        text.encode()
    except UnicodeEncodeError:
        raise ValueError("it is not UTF-8. Save the file again with the encoding UTF-8") from None


def column_of(field: str) -> str:
    """A declared field's column in CSV: its name, unless every document has a value of that name."""
    return _FIELD + field if field in _KNOWN else field


def _others(values: dict[str, Any]) -> dict[str, Any]:
    others = {name.removeprefix(_FIELD): value for name, value in values.items() if name not in _KNOWN}
    if isinstance(nested := values.get("fields"), dict):
        others |= {name.strip().lower(): value for name, value in nested.items()}
    return {name: value for name, value in others.items() if name and value is not None and value == value}


def _check_required(values: dict[str, Any]) -> None:
    if isinstance(values.get("url"), dict):
        raise ValueError('it holds columns, not documents. In pandas, write it with to_json(orient="records")')
    if missing := next((name for name in ("url", "text") if values.get(name) is None), None):
        raise ValueError(f'it has no "{missing}". Each document needs a "url" and a "text"')


def _text(values: dict[str, Any], name: str) -> str:
    value = values.get(name)
    # pandas writes a missing value as NaN, the one thing that differs from itself.
    if value is None or value != value:
        return ""
    if isinstance(value, dict | list | bool):
        raise ValueError(f'"{name}" should be text in quotes')
    return str(value).strip()


def _url(text: str) -> str:
    if len(text) > urls.MAX_URL_LENGTH:
        raise ValueError(f'"url" is longer than the limit of {urls.MAX_URL_LENGTH:,} characters')
    try:
        return urls.typed(text)
    except urls.BadURLError:
        raise ValueError(f'"url": {_quoted(text)} is not a web address. Write it as "https://host/path"') from None


def _published(text: str) -> tuple[float | None, int | None]:
    """The time, and its offset from UTC if it has one."""
    if text.lower() in _NO_VALUE:
        return None, None
    try:
        published = timestamps.parse(text)
    except ValueError as error:
        raise ValueError(f'"published": {_quoted(text)} {error}') from None
    return timestamps.seconds(published), int(offset.total_seconds()) if (offset := published.utcoffset()) else None


def _language(text: str) -> str | None:
    if text.lower() in _NO_VALUE:
        return None
    if not (code := re.fullmatch(r"([a-z]{2,3})([-_].*)?", text.lower())):
        raise ValueError(f'"language": {_quoted(text)} is not a language code. Write it as "en" or "de"')
    return code[1]


def _authors(value: Any) -> list[str]:
    people = value if isinstance(value, list) else [value]
    names = [person.get("name") if isinstance(person, dict) else person for person in people]
    return [name for name in (_text({"authors": name}, "authors") for name in names) if name]


def _set_details(document: Document, values: dict[str, Any]) -> None:
    """Other programs use these keys for other things, so a value that does not fit is ignored."""
    for name in values.keys() & _DETAILS:
        with contextlib.suppress(ValidationError):
            value = _validator(name).validate_python(values[name])
            if _fits(name, value, len(document.text)):
                setattr(document, name, value)


@cache
def _validator(name: str) -> TypeAdapter[Any]:
    return TypeAdapter(Document.__annotations__[name], config={"allow_inf_nan": False})


def _fits(name: str, value: Any, length: int) -> bool:
    if name in _RANGES:
        return all(0 <= each[0] <= each[1] <= length for each in value)
    return name != "utc_offset" or abs(value or 0) < 86400


def _quoted(text: str) -> str:
    return json.dumps(text[:80], ensure_ascii=False)
