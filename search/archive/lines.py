"""JSON files: JSON Lines are written and read, and arrays are read."""

import json
import re
from collections.abc import Iterator
from typing import IO, Any

from search.archive import rows
from search.archive.rows import Problem, Row

MAX_LINE_LENGTH = 64 * 2**20

_CHUNK_LENGTH = 2**20
_MAX_STRAYS = 3  # Lines above the first object that are reported one by one.
_ADVICE = 'Write each document as {"url": "https://...", "text": "..."}'
_DECODER = json.JSONDecoder(strict=False)
_NEXT_VALUE = re.compile(r"[^\s,\[\]\ufeff]")
# JSON allows these unescaped, but terminals obey them and some readers break the line at them.
_UNSAFE = re.compile("[\x7f-\x9f\u2028-\u202e\u2066-\u2069]")
_SURROGATE = re.compile("[\ud800-\udfff]")
_ESCAPED_SURROGATE = re.compile(r"\\u[dD][89a-fA-F]")


def encode(values: dict[str, Any]) -> bytes:
    text = _UNSAFE.sub(lambda match: f"\\u{ord(match[0]):04x}", json.dumps(values, ensure_ascii=False))
    return f"{text}\n".encode()


def decode(text: str) -> Row:
    """A ValueError says what is wrong with the JSON object and how to mend it."""
    rows.check_encoding(text)
    try:
        value = _DECODER.decode(text)
        # Half a surrogate pair, left where a program cut an emoji in two, is valid JSON and cannot be stored.
        if _ESCAPED_SURROGATE.search(text):
            value = json.loads(_SURROGATE.sub("\ufffd", json.dumps(value, ensure_ascii=False)))
    except json.JSONDecodeError as error:
        cause = f"{error.msg.removesuffix(' at')} at column {error.colno}"
        raise ValueError(f"it is not valid JSON ({cause}). {_ADVICE}") from None
    except RecursionError:
        raise ValueError(f"its JSON is nested too deeply. {_ADVICE}") from None
    if not isinstance(value, dict):
        raise ValueError(f"it is not a JSON object. {_ADVICE}")
    return rows.read(value)


def read(reader: IO[str]) -> Iterator[Row | Problem]:
    """JSON Lines. A bad line costs no other, and a file of another kind does not get a message for each line."""
    has_begun, strays = False, 0
    for number, text in enumerate(_lines(reader), 1):
        has_begun = has_begun or bool(text and text.startswith("{"))
        strays += bool(text) and not has_begun
        if strays > _MAX_STRAYS and not has_begun:
            if text and strays == _MAX_STRAYS + 1:
                yield Problem(f"line {number}", 'lines are passed over until one starts with "{"')
        elif text is None:
            yield Problem(f"line {number}", f"it is longer than the limit of {MAX_LINE_LENGTH:,} characters")
        elif text not in ("", "[", "]"):
            yield _row(f"line {number}", text)


def read_array(reader: IO[str]) -> Iterator[Row | Problem]:
    """The objects of one or more arrays, whatever their layout. The file is never in memory as a whole."""
    number = 0
    try:
        for number, text in enumerate(_values(reader), 1):
            yield _row(f"item {number}", text)
    except (ValueError, RecursionError):
        yield Problem(f"item {number + 1}", "the JSON is cut off or not valid here, so the rest is not read")


def _row(place: str, text: str) -> Row | Problem:
    try:
        return decode(text)._replace(place=place)
    except ValueError as error:
        return Problem(place, str(error))


def _lines(reader: IO[str]) -> Iterator[str | None]:
    """None stands for a line past the limit. An array with an object on each line, as Scrapy writes it, passes too."""
    while text := reader.readline(MAX_LINE_LENGTH):
        if len(text) < MAX_LINE_LENGTH or text.endswith("\n"):
            # Files that were joined together have a byte-order mark on more lines than the first.
            line = text.lstrip("\ufeff, \t").strip().removesuffix(",")
            yield line.removesuffix("]") if line.startswith("{") else line
            continue
        while text and not text.endswith("\n"):
            text = reader.readline(_CHUNK_LENGTH)
        yield None


def _values(reader: IO[str]) -> Iterator[str]:
    """The JSON text of each value. One that does not parse may only be incomplete, so more of the file is read."""
    text, position = "", 0
    while True:
        if not (start := _NEXT_VALUE.search(text, position)):
            text, position = reader.read(_CHUNK_LENGTH), 0
            if not text:
                return
            continue
        try:
            position = _DECODER.raw_decode(text, start.start())[1]
        except json.JSONDecodeError:
            rest = text[start.start() :]
            if len(rest) > MAX_LINE_LENGTH or not (more := reader.read(max(len(rest), _CHUNK_LENGTH))):
                raise
            text, position = rest + more, 0
        else:
            yield text[start.start() : position]
