"""Taking up an edited vertical file while the server runs."""

import importlib
import logging
import threading
import time
from dataclasses import dataclass
from pathlib import Path

from search.api import OpenVertical
from search.errors import SearchbotError, VerticalError
from search.rank.searcher import Searcher
from search.vertical import Vertical, with_secrets

_SAVING_SECONDS = 1.0
_REBUILD_SECONDS = 5.0

logger = logging.getLogger(__name__)


class _ServedVertical(OpenVertical):
    """While a lost index is built again, a search waits only a moment for it, and then gets a 503."""

    @property
    def searcher(self) -> Searcher:
        searcher = super().searcher
        searcher.readers.timeout = _REBUILD_SECONDS
        return searcher


@dataclass(frozen=True, slots=True)
class LoadedVertical:
    vertical: OpenVertical
    password: str | None  # The readers'.


class WatchedFile:
    """Looks at the file before every request, so that no request is answered under outdated rules."""

    def __init__(self, path: Path, *, is_public: bool) -> None:
        self.name = path.stem
        self._path = path
        self._is_public = is_public
        self._lock = threading.Lock()
        self._stamp: object = object()
        self._loaded: LoadedVertical | None = None
        self._last_good: LoadedVertical | None = None

    def current(self) -> LoadedVertical | None:
        """None while the file is broken or its password is missing. Nothing may be served then."""
        with self._lock:
            try:
                stat = self._path.stat()
            except OSError:
                stat = None
            stamp = stat and (stat.st_ino, stat.st_size, stat.st_mtime_ns, stat.st_ctime_ns)
            if stamp == self._stamp:
                return self._loaded
            loaded = self._load()
            # While an editor saves, the file is empty or cut short. That is valid TOML, with no password.
            may_be_cut = not stat or not stat.st_size or abs(time.time() - stat.st_mtime) < _SAVING_SECONDS
            if loaded and not loaded.password and may_be_cut and self._last_good and self._last_good.password:
                return self._last_good
            if loaded:
                self._announce(loaded)
            # The vertical that is replaced closes itself once the requests that use it have ended.
            self._stamp, self._loaded, self._last_good = stamp, loaded, loaded or self._last_good
            return loaded

    def close(self) -> None:
        if self._last_good:
            self._last_good.vertical.close()

    def _load(self) -> LoadedVertical | None:
        try:
            vertical = _ServedVertical(self._path)
            if vertical.settings.remotes:  # So that the first reader who asks them does not wait for this.
                importlib.import_module("search.remotes.merging")
            return LoadedVertical(vertical, password_of(vertical.settings))
        except SearchbotError as error:
            logger.error("%s Until then, %s is not served.", error, self.name)
            return None

    def _announce(self, loaded: LoadedVertical) -> None:
        if self._last_good:
            logger.info("%s has changed. It is served with its new settings.", self._path)
            if self._is_public and (warning := exposure(loaded.vertical.settings)):
                logger.warning(warning)


def password_of(vertical: Vertical) -> str | None:
    password = with_secrets(vertical.password) if vertical.password else None
    if password == "":
        raise VerticalError(
            f"{vertical.path}: the password {vertical.password} is empty. Set that environment variable."
        )
    return password


def exposure(vertical: Vertical) -> str | None:
    """The warning for a server that others can reach, if it shows private pages with no password."""
    private = [name for name, source in vertical.sources.items() if source.auth or source.headers]
    if vertical.password or not private:
        return None
    return (
        f"Warning: {', '.join(private)} is crawled with credentials, and anyone who reaches this server can read "
        f'those pages. Set password = "${{NAME}}" in {vertical.path.name}.'
    )
