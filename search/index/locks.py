"""File locks, which the system releases when their process dies."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress

from filelock import FileLock, Timeout

from search.errors import IndexUnavailableError, StoreError
from search.vertical import Vertical

_WRITING = "index.lock"
_FOLLOWING = "indexer.lock"


@contextmanager
def writing(vertical: Vertical, timeout: float | None = None) -> Iterator[None]:
    """Waits to be the index's only writer, for ever or for so many seconds."""
    lock = FileLock(vertical.data / _WRITING)
    try:
        lock.acquire(timeout)
    except Timeout:
        raise IndexUnavailableError(f"The index of {vertical.name} is being built. Try again in a moment.") from None
    except OSError as error:
        advice = "Check the permissions of the data folder"
        raise StoreError(f"{vertical.data}: the index cannot be written: {error.strerror}. {advice}.") from None
    try:
        yield
    finally:
        lock.release()


class Follower:
    """Lets others see that a process is keeping the index up to date. Of several, one holds the lock."""

    def __init__(self, vertical: Vertical) -> None:
        self._lock = FileLock(vertical.data / _FOLLOWING)

    def announce(self) -> None:
        if not self._lock.is_locked:
            with suppress(OSError):
                self._lock.acquire(blocking=False)


def is_followed(vertical: Vertical) -> bool:
    try:
        with FileLock(vertical.data / _FOLLOWING).acquire(blocking=False):
            return False
    except Timeout:
        return True
