"""What the commands share: their common arguments, and printing crawled text so that it stays text."""

import dataclasses
import functools
import io
import json
import re
import sys
import threading
from datetime import date, datetime
from typing import Annotated, Any, TextIO

import typer

Name = Annotated[str, typer.Argument(metavar="NAME", help="The vertical: its name, or the path of its file.")]
AsJson = Annotated[bool, typer.Option("--json", help="Print JSON.")]

_CONTROLS = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")
_TIMED = re.compile(r"\d{4}-\d\d-\d\d \d\d:")  # As the lines of Scrapy's log are.


def printable(text: str) -> str:
    """Without the escape sequences and direction overrides that a terminal would obey."""
    return _CONTROLS.sub("", text)


def say(text: str = "") -> None:
    """A result, on stdout."""
    print(printable(text))


def note(text: str) -> None:
    """Progress, a warning or an error, on stderr."""
    print(printable(text), file=sys.stderr, flush=True)


@functools.cache
def warn_once(text: str) -> None:
    note(text)


def log_to_stderr() -> None:
    """For a process that runs for long: unless stderr is a terminal, each of its lines now begins with the time."""
    if not isinstance(sys.stderr, _Log):
        sys.stderr = _Log(sys.stderr)


class _Log(io.TextIOBase):
    """It writes whole lines and is no terminal, so that several processes can share one screen or file."""

    def __init__(self, stream: TextIO) -> None:
        self._stream = stream
        self._is_timed = not stream.isatty()
        self._unfinished = threading.local()

    def write(self, text: str) -> int:
        *lines, self._unfinished.text = (getattr(self._unfinished, "text", "") + text).split("\n")
        for line in lines:
            is_timed = self._is_timed and not _TIMED.match(line)
            self._stream.write(
                f"{datetime.now().astimezone():%Y-%m-%dT%H:%M:%S%z} {line}\n" if is_timed else line + "\n"
            )
        self._stream.flush()
        return len(text)

    def fileno(self) -> int:
        return self._stream.fileno()


def timestamp_stderr() -> None:
    """As `log_to_stderr`, but a terminal keeps its live progress."""
    if not sys.stderr.isatty():
        log_to_stderr()


def say_json(value: Any) -> None:
    """Dataclasses become objects and times ISO 8601."""
    text = json.dumps(value, default=_plain, ensure_ascii=False, indent=2)
    print(_CONTROLS.sub(lambda match: f"\\u{ord(match[0]):04x}", text))


def local_time(moment: datetime | None) -> str:
    return f"{moment.astimezone():%Y-%m-%d %H:%M}" if moment else "never"


def _plain(value: Any) -> Any:
    return value.isoformat() if isinstance(value, date) else dataclasses.asdict(value)
