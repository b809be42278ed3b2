"""JSON Lines: a document as one JSON object, written and read."""

import contextlib
import io
import json
import re
from collections.abc import Iterator
from typing import IO, Any, NamedTuple

from search import urls
from search.archive.dates import timestamp
from search.document import Document
from search.filetypes import type_named
from search.reports import moment
from search.store.documents import StoredDocument
from search.store.provenance import Provenance

MAX_LINE_LENGTH = 64 * 2**20

# Written where they are set, so that an export imports as the same documents. The values are their JSON types.
_DETAILS: dict[str, type] = {
    **dict.fromkeys(("description", "main", "canonical"), str),
    **dict.fromkeys(("headings", "alt"), list),
    **dict.fromkeys(("paywalled", "noarchive", "nosnippet"), bool),
    "meta": dict,
}
_MAX_STRAYS = 3  # Lines above the first object that are reported one by one.
_NO_VALUE = {"", "null", "none", "n/a", "nan", "und", "unknown"}
_EXAMPLE = '{"url": "https://...", "text": "..."}'
# JSON allows these unescaped, but terminals obey them and some readers break the line at them.
_UNSAFE = re.compile("[\x7f-\x9f\u2028-\u202e\u2066-\u2069]")
_SURROGATE = re.compile("[\ud800-\udfff]")
_ESCAPED_SURROGATE = re.compile(r"\\u[dD][89a-fA-F]")


class Line(NamedTuple):
    document: Document
    source: str | None
    fetched: float | None


class Problem(NamedTuple):
    """A part of a file that cannot be imported."""

    place: str
    message: str


def fields_of(stored: StoredDocument, provenance: Provenance) -> dict[str, Any]:
    document = stored.document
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
    } | {name: value for name in _DETAILS if (value := getattr(document, name))}


def encode(fields: dict[str, Any]) -> bytes:
    text = _UNSAFE.sub(lambda match: f"\\u{ord(match[0]):04x}", json.dumps(fields, ensure_ascii=False))
    return f"{text}\n".encode()


def read(stream: IO[bytes]) -> Iterator[Line | Problem]:
    """Every line in turn. A bad line costs no other, and a file of another kind does not get a message for each."""
    has_begun, strays = False, 0
    for number, text in enumerate(_lines(stream), 1):
        has_begun = has_begun or bool(text and text.startswith("{"))
        strays += bool(text) and not has_begun
        if strays > _MAX_STRAYS and not has_begun:
            if text and strays == _MAX_STRAYS + 1:
                advice = 'Lines are passed over until one starts with "{". CSV and HTML are not read'
                yield Problem(f"line {number}", f"the file seems to be neither JSON Lines nor WARC. {advice}")
        elif text is None:
            yield Problem(f"line {number}", f"it is longer than the limit of {MAX_LINE_LENGTH:,} characters")
        elif text == "{" and number <= 2:
            advice = "Put each document on one line, as `jq -c` does, or `jq -c '.[]'` for an array"
            yield Problem(f"line {number}", f"this is indented JSON. {advice}")
            return
        elif text not in ("", "[", "]"):
            try:
                yield decode(text)
            except ValueError as error:
                yield Problem(f"line {number}", str(error))


def decode(text: str) -> Line:
    """A ValueError says what is wrong with the line and how to mend it."""
    fields = {key.strip().lower(): value for key, value in _object(text).items()}
    for required in ("url", "text"):
        if fields.get(required) is None:
            raise ValueError(f'it has no "{required}". Each line needs at least {_EXAMPLE}')
    document = Document(
        url=_url(_text(fields, "url")),
        text=_text(fields, "text"),
        title=_text(fields, "title"),
        type=type_named(str(fields.get("type"))) or "html",
        language=_language(_text(fields, "language")),
        published=_published(_text(fields, "published")),
        authors=_authors(fields.get("authors") or fields.get("author")),
        **{name: fields[name] for name, kind in _DETAILS.items() if _is_detail(fields.get(name), kind)},
    )
    fetched = None
    with contextlib.suppress(ValueError):
        fetched = timestamp(_text(fields, "fetched")) if "fetched" in fields else None
    return Line(document, _text(fields, "source") or None, fetched)


def _lines(stream: IO[bytes]) -> Iterator[str | None]:
    """None stands for a line past the limit. An array with an object on each line, as Scrapy writes it, passes too."""
    reader = io.TextIOWrapper(stream, encoding="utf-8", errors="surrogateescape")
    while text := reader.readline(MAX_LINE_LENGTH):
        if len(text) < MAX_LINE_LENGTH or text.endswith("\n"):
            # Files that were joined together have a byte-order mark on more lines than the first.
            yield text.removeprefix("\ufeff").strip().removesuffix(",")
            continue
        while text and not text.endswith("\n"):
            text = reader.readline(2**20)
        yield None


def _object(text: str) -> dict[str, Any]:
    try:
        text.encode()
        # Half a surrogate pair, left where a program cut an emoji in two, is valid JSON and cannot be stored.
        value = json.loads(text, strict=False)
        if _ESCAPED_SURROGATE.search(text):
            value = json.loads(_SURROGATE.sub("\ufffd", json.dumps(value, ensure_ascii=False)))
    except UnicodeEncodeError:
        raise ValueError("it is not UTF-8. Save the file again with the encoding UTF-8") from None
    except json.JSONDecodeError as error:
        cause = f"{error.msg.removesuffix(' at')} at column {error.colno}"
        raise ValueError(f"it is not valid JSON ({cause}). Write one object a line, as {_EXAMPLE}") from None
    except RecursionError:
        raise ValueError(f"its JSON is nested too deeply. Write one object a line, as {_EXAMPLE}") from None
    if isinstance(value, list):
        raise ValueError("it is a JSON array. Put each document on a line of its own, as `jq -c '.[]'` does")
    if not isinstance(value, dict):
        raise ValueError(f"it is not a JSON object. Write one object a line, as {_EXAMPLE}")
    return value


def _text(fields: dict[str, Any], name: str) -> str:
    value = fields.get(name)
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


def _published(text: str) -> float | None:
    try:
        return None if text.lower() in _NO_VALUE else timestamp(text)
    except ValueError as error:
        raise ValueError(f'"published": {_quoted(text)} {error}') from None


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


def _is_detail(value: Any, kind: type) -> bool:
    """Other programs use these keys for other things, and such a value is ignored like any unknown key."""
    parts = value.values() if isinstance(value, dict) else value if isinstance(value, list) else ()
    return isinstance(value, kind) and all(isinstance(part, str) for part in parts)


def _quoted(text: str) -> str:
    return json.dumps(text[:80], ensure_ascii=False)
