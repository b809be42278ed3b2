"""Counting how often documents are shown. Searches append to a plain file, so they never wait for the store."""

import contextlib
from collections import Counter
from collections.abc import Iterable
from pathlib import Path

_FILE_NAME = "shown.log"
_MAX_BYTES = 16 * 2**20  # Reached only when no crawl comes to collect the counts.


def record(folder: Path, document_ids: Iterable[int]) -> None:
    """Count one showing of each document. It does nothing where the folder cannot be written."""
    line = " ".join(map(str, document_ids))
    with contextlib.suppress(OSError), (folder / _FILE_NAME).open("ab") as log:
        if line and log.tell() < _MAX_BYTES:
            log.write(f"{line}\n".encode())


def collect(folder: Path) -> Counter[int]:
    """The counts since the last call."""
    try:
        taken = (folder / _FILE_NAME).replace(folder / f"{_FILE_NAME}.taken")
        words = taken.read_bytes().split()
        taken.unlink()
    except OSError:
        return Counter()
    return Counter(int(word) for word in words if word.isdigit() and len(word) < 19)
