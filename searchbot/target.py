"""What a crawl is asked to cover, NAME or NAME.SOURCE, and noticing that its file was edited."""

import difflib
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from search import vertical as verticals
from search.errors import VerticalError
from search.vertical import Vertical
from searchbot.console import note


@dataclass(frozen=True, slots=True)
class Target:
    vertical: Vertical
    source: str | None = None

    def __post_init__(self) -> None:
        if self.source is not None and self.source not in self.vertical.sources:
            close = difflib.get_close_matches(self.source, list(self.vertical.sources), n=1)
            hint = f'Did you mean "{close[0]}"?' if close else f"Add a table [sources.{self.source}] with its start."
            raise VerticalError(f'{self.vertical.path}: there is no source "{self.source}". {hint}')

    @classmethod
    def named(cls, name: str) -> Self:
        """From news, news.daily, path/news.toml or path/news.toml.daily."""
        vertical, dot, source = name.rpartition(".")
        if not dot or source.lower() == "toml":
            return cls(verticals.load(name))
        return cls(verticals.load(vertical), source)

    @property
    def sources(self) -> list[str]:
        return [self.source] if self.source else list(self.vertical.sources)


class Edits:
    """Watches the vertical file of a crawl that keeps running."""

    def __init__(self, target: Target) -> None:
        self._target = target
        self._taken = self._seen = _stamp(target.vertical.path)

    def poll(self) -> Target | None:
        """The target as newly edited. A broken edit is reported once and ignored. Call it about once a second."""
        path = self._target.vertical.path
        before, self._seen = self._seen, _stamp(path)
        # An editor may write the file in steps, and a half-written one would narrow the scope.
        if self._seen != before or self._seen == self._taken:
            return None
        self._taken = self._seen
        try:
            return Target(verticals.load(path), self._target.source)
        except VerticalError as error:
            keep_going(error)
            return None


def keep_going(error: BaseException) -> None:
    note(f"{error} The crawl goes on with the settings it had.")


def _stamp(path: Path) -> tuple[int, int] | None:
    try:
        status = path.stat()
    except OSError:
        return None
    return status.st_mtime_ns, status.st_size
