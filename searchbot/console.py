"""What the commands share: their common arguments, and printing crawled text so that it stays text."""

import dataclasses
import json
import re
import sys
from datetime import date, datetime
from typing import Annotated, Any

import typer

Name = Annotated[str, typer.Argument(metavar="NAME", help="The vertical: its name, or the path of its file.")]
AsJson = Annotated[bool, typer.Option("--json", help="Print JSON.")]

_CONTROLS = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")


def printable(text: str) -> str:
    """Without the escape sequences and direction overrides that a terminal would obey."""
    return _CONTROLS.sub("", text)


def say(text: str = "") -> None:
    """A result, on stdout."""
    print(printable(text))


def note(text: str) -> None:
    """Progress, a warning or an error, on stderr."""
    print(printable(text), file=sys.stderr, flush=True)


def say_json(value: Any) -> None:
    """Dataclasses become objects and times ISO 8601."""
    text = json.dumps(value, default=_plain, ensure_ascii=False, indent=2)
    print(_CONTROLS.sub(lambda match: f"\\u{ord(match[0]):04x}", text))


def local_time(moment: datetime | None) -> str:
    return f"{moment.astimezone():%Y-%m-%d %H:%M}" if moment else "never"


def _plain(value: Any) -> Any:
    return value.isoformat() if isinstance(value, date) else dataclasses.asdict(value)
