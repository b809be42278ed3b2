"""Setting the demo up in the working folder: its vertical file, and its publishers on the ports that the file names."""

import contextlib
import itertools
import re
import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import UTC, date, datetime
from importlib.resources import files
from pathlib import Path

import filelock

from search import vertical as verticals
from search.errors import StoreError
from searchbot.demo.server import HOST, PublisherServer
from searchbot.demo.sites import PUBLISHERS, Resource, site

NAME = "newsseeker"

_TEMPLATE = (files(__package__) / f"{NAME}.toml").read_text(encoding="utf-8")
_PORT = re.compile(rf"(?<={re.escape(HOST)}:)\d{{1,5}}")
_PORTS_TO_TRY = 500


@dataclass(frozen=True, slots=True)
class Demo:
    name: str  # Of the vertical.
    ports: Sequence[int]

    @property
    def origins(self) -> dict[str, str]:
        return {publisher: f"http://{HOST}:{port}" for publisher, port in zip(PUBLISHERS, self.ports, strict=True)}

    def is_edited(self) -> bool:
        return self._mark.exists()

    def edit_headline(self) -> None:
        self._mark.touch()

    def restore_headline(self) -> None:
        self._mark.unlink(missing_ok=True)

    @property
    def _mark(self) -> Path:
        """It lies with the data, so that the headline is edited once in the life of a store, whoever serves it."""
        return _data(self.name) / "demo-headline-edited"


@contextlib.contextmanager
def running_demo(search_url: str = "http://127.0.0.1:8000/") -> Iterator[Demo]:
    """Runs the publishers, unless another demo in this folder already does. Their search box asks `search_url`."""
    with contextlib.ExitStack() as stack:
        try:
            demo = _set_up(stack, search_url)
        except OSError as error:
            place = error.filename or verticals.home()
            raise StoreError(f"{place}: {error.strerror}. Run the demo in a folder that you can write to.") from None
        yield demo


def _set_up(stack: contextlib.ExitStack, search_url: str) -> Demo:
    names = itertools.chain([NAME], (f"{NAME}-{number}" for number in itertools.count(2)))
    name, text = next((name, text) for name in names if (text := _text_if_ours(name)))
    usual = Demo(name, [int(port) for port in _PORT.findall(text)[-len(PUBLISHERS) :]])
    path = verticals.path_of(name)
    for folder in (path.parent, _data(name)):
        folder.mkdir(parents=True, exist_ok=True)
    try:
        stack.enter_context(filelock.FileLock(_data(name) / "demo.lock", timeout=0))
    except filelock.Timeout:
        return usual
    demo = Demo(name, [_start(stack, usual, position, search_url) for position in range(len(PUBLISHERS))])
    if demo.ports[0] != usual.ports[0]:
        demo.restore_headline()  # At a new address the article has no history yet.
    if demo != usual or not path.exists():
        ports = itertools.cycle(map(str, demo.ports))
        path.write_text(_PORT.sub(lambda _: next(ports), _TEMPLATE), encoding="utf-8")
    return demo


def _start(stack: contextlib.ExitStack, usual: Demo, position: int, search_url: str) -> int:
    """A publisher whose port is taken moves past the others' ports, so that they can stay where they are."""
    spare = range(max(usual.ports) + 1, min(max(usual.ports) + _PORTS_TO_TRY, 2**16))
    first_day = _first_day(usual.name)

    def resources(origin: str) -> dict[str, Resource]:
        return site(PUBLISHERS[position], origin, first_day, edited=usual.is_edited(), search_url=search_url)

    return stack.enter_context(PublisherServer.on_first_free([usual.ports[position], *spare], resources)).port


def _first_day(name: str) -> date:
    """The articles are dated back from the day of the first run. A date that moved would make a new version."""
    path = _data(name) / "demo-first-day"
    with contextlib.suppress(FileNotFoundError, ValueError):
        return date.fromisoformat(path.read_text(encoding="ascii"))
    today = datetime.fromtimestamp(time.time(), UTC).date()
    path.write_text(today.isoformat(), encoding="ascii")
    return today


def _text_if_ours(name: str) -> str | None:
    """The demo's file as it stands or would be written, or None if the name belongs to the user."""
    path = verticals.path_of(name)
    if not path.exists():
        return _TEMPLATE
    text = path.read_text(encoding="utf-8-sig", errors="replace")
    return text if _PORT.sub("0", text) == _PORT.sub("0", _TEMPLATE) else None


def _data(name: str) -> Path:
    return verticals.home() / "data" / name
