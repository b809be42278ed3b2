"""A file that is its own lock, for one that is taken very often. A FileLock makes several times the system calls."""

import os
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from filelock import Timeout, lock_descriptor, unlock_descriptor

_POLL = 0.001


@contextmanager
def locked(path: Path, seconds: float) -> Iterator[BinaryIO]:
    """The file, unbuffered, and made with its folder if need be. Raises Timeout, an OSError, after so many seconds."""
    deadline = time.monotonic() + seconds
    with open(path, "r+b", 0, opener=_open_or_create) as file:
        while not lock_descriptor(file.fileno(), blocking=False):
            if time.monotonic() >= deadline:
                raise Timeout(str(path))
            time.sleep(_POLL)
        try:
            yield file
        finally:
            unlock_descriptor(file.fileno())


def _open_or_create(name: str, flags: int) -> int:
    try:
        return os.open(name, flags)
    except FileNotFoundError:
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        return os.open(name, flags | os.O_CREAT, 0o666)
