"""Opening a file to import. Its content says what it is, so a pipe or a wrong file name is no obstacle."""

import gzip
import io
import re
import sys
import zlib
from collections.abc import Collection, Iterator
from contextlib import ExitStack
from pathlib import Path
from typing import TYPE_CHECKING, Any

from w3lib.encoding import read_bom

from search.archive import lines, spreadsheet, warc
from search.archive.rows import Problem, Row
from search.archive.warc import Capture, Skipped

if TYPE_CHECKING:
    from _typeshed import WriteableBuffer

STDIN = Path("-")

_START_BYTES = 2**16  # What a file's format is told by.
# An array or an indented object. Scrapy's array has one object on each line, and is read as JSON Lines.
_ARRAY = re.compile(r'\s*(\[(?!\r?\n\{".*\},?\r?\n)\s*([{\]]|null\b)|\{\s*\n)')
_JSON_LINE = re.compile(r"(^|[\r\n])[ \t\ufeff]*\{")
_UNKNOWN = 'it is not JSON, WARC or CSV with the columns "url" and "text"'


class _Gunzipped(io.RawIOBase):
    """Gives all that comes before any damage, and then an OSError. warcio would take an EOFError for a clean end."""

    def __init__(self, stream: Any) -> None:
        self._file = gzip.GzipFile(fileobj=stream)

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: "WriteableBuffer") -> int:
        try:
            return self._file.readinto1(buffer)
        except (EOFError, zlib.error, gzip.BadGzipFile) as error:
            raise OSError(0, "its compressed data is cut off or damaged. Copy or make the file again") from error


def read(path: Path, lists: Collection[str] = ()) -> Iterator[Row | Capture | Skipped | Problem]:
    """The documents or pages in a file of JSON, CSV or WARC, gzipped or not.

    `lists` names the CSV columns, besides the authors, in which semicolons part several values.
    """
    try:
        with ExitStack() as stack:
            file: Any = sys.stdin.buffer if path == STDIN else stack.enter_context(path.open("rb"))
            # Over a buffered file, `peek` waits for a full buffer, even if a pipe fills it line by line.
            stream: Any = io.BufferedReader(file, _START_BYTES)
            if stream.peek().startswith(b"\x1f\x8b"):
                stream = io.BufferedReader(_Gunzipped(stream), _START_BYTES)
            yield from warc.read(stream) if stream.peek().startswith(b"WARC/") else _read_text(stream, lists)
    except OSError as error:
        advice = ". Check its name and permissions" if error.errno else ""
        yield Problem("", f"cannot be read: {error.strerror}{advice}")
    except UnicodeError:
        yield Problem("", "its text is cut off or damaged. Save the file again with the encoding UTF-8")


def _read_text(stream: Any, lists: Collection[str]) -> Iterator[Row | Problem]:
    encoding, mark = read_bom(stream.peek())
    stream.read(len(mark or b""))
    start = stream.peek().decode(encoding or "utf-8", "replace")
    reader = io.TextIOWrapper(stream, encoding or "utf-8", errors="surrogateescape")
    if "\x00" in start[:1024] or start.startswith("%PDF"):
        yield Problem("", _UNKNOWN)
    elif _ARRAY.match(start):
        yield from lines.read_array(reader)
    elif not start.lstrip().startswith(("{", "[")) and (header := spreadsheet.find_header(start)):
        yield from spreadsheet.read(reader, header, {"authors", *lists})
    elif _JSON_LINE.search(start) or not start.strip():
        yield from lines.read(reader)
    else:
        yield Problem("", _UNKNOWN)
