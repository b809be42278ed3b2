"""Opening a file to import. Its content says what it is, so a pipe or a wrong file name is no obstacle."""

import gzip
import io
import sys
import zlib
from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path
from typing import TYPE_CHECKING, Any

from search.archive import lines, warc
from search.archive.lines import Line, Problem
from search.archive.warc import Capture

if TYPE_CHECKING:
    from _typeshed import WriteableBuffer

STDIN = Path("-")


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


def read(path: Path) -> Iterator[Line | Capture | Problem]:
    """The documents or pages in a file of JSON Lines or WARC, gzipped or not."""
    try:
        with ExitStack() as stack:
            stream: Any = sys.stdin.buffer if path == STDIN else stack.enter_context(path.open("rb"))
            if stream.peek(2).startswith(b"\x1f\x8b"):
                stream = io.BufferedReader(_Gunzipped(stream))
            start = stream.peek(16)[:16]
            if start.startswith(b"WARC/"):
                yield from warc.read(stream)
            elif b"\x00" in start:
                yield Problem("", "it is neither a WARC nor UTF-8 text. If it is UTF-16, save it again as UTF-8")
            else:
                yield from lines.read(stream)
    except OSError as error:
        advice = ". Check its name and permissions" if error.errno else ""
        yield Problem("", f"cannot be read: {error.strerror}{advice}")
