"""What the engines that live in the data folder share: publishing, replacing and checking their files.

index/published names the subfolder in use, lists its files with their checksums, and holds the indexer's state.
"""

import errno
import json
import os
import shutil
import time
import zlib
from collections.abc import Hashable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

from search.errors import SearchbotError, StoreError
from search.index.engine import IndexState, UnusableIndexError

_CANNOT_WRITE = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG, errno.EROFS)


class Commit(NamedTuple):
    path: Path
    files: dict[str, list[int]]  # Size, time of change and checksum, by name.


class FolderEngine:
    """The part of the Engine protocol that is the same for every engine with local files."""

    name: str
    lasting_files: tuple[str, ...]  # The suffixes of files that never change once they are written.

    def __init__(self, data: Path) -> None:
        self._root = data / "index"
        self._pointer = self._root / "published"
        self._current = Commit(self._root, {})

    def stamp(self) -> Hashable:
        folder, files = self._current
        found = ((_size_and_time(f"{folder}/{name}"), (size, changed)) for name, (size, changed, _) in files.items())
        return (_size_and_time(self._pointer), *(now for now, listed in found if now != listed))

    def resume(self) -> IndexState:
        return self._read(thoroughly=False)

    def verify(self) -> None:
        self._read(thoroughly=True)

    def publish(self, state: IndexState) -> None:
        path, known = self._current
        with self._guarded():
            lasting = [file for file in path.iterdir() if file.suffix in self.lasting_files]
            files = {file.name: known.get(file.name) or [*_size_and_time(file), _checksum(file)] for file in lasting}
            content = json.dumps([self.name, path.name, files]).encode() + b"\n" + state.to_json().encode()
            draft = self._pointer.with_suffix(".new")
            draft.write_bytes(zlib.crc32(content).to_bytes(4) + content)
            _replace(draft, self._pointer)
            self._current = Commit(path, files)
            for other in self._root.iterdir():
                if other.is_dir() and other != path:
                    shutil.rmtree(other, ignore_errors=True)  # Windows keeps open files; the next publish gets them.

    def _new_folder(self) -> Path:
        if self._root.is_file():
            self._root.unlink()
        path = self._root / f"{self.name}-{os.urandom(4).hex()}"
        path.mkdir(parents=True)
        self._current = Commit(path, {})
        return path

    def _read(self, *, thoroughly: bool) -> IndexState:
        with self._guarded():
            if not self._pointer.exists():
                raise UnusableIndexError("The index is missing.")
            content = self._pointer.read_bytes()
            if zlib.crc32(memoryview(content)[4:]).to_bytes(4) != content[:4]:
                raise UnusableIndexError("The index is damaged: its list of files has the wrong checksum.")
            end = content.index(b"\n", 4)
            engine, folder, files = json.loads(content[4:end])
            if engine != self.name:
                raise UnusableIndexError(f"The index was made by {engine}, and the vertical now names {self.name}.")
            for name, (size, changed, checksum) in files.items():
                file = self._root / folder / name
                # A file that a merge has replaced is gone by right. The engine itself misses one that it needs.
                with suppress(FileNotFoundError):
                    if (thoroughly or _size_and_time(file) != (size, changed)) and _checksum(file) != checksum:
                        raise UnusableIndexError(f"The index is damaged: {name} has the wrong checksum.")
            self._current = Commit(self._root / folder, files)
            return IndexState.from_json(content[end + 1 :])

    @contextmanager
    def _guarded(self) -> Iterator[None]:
        """Over damaged files, the engines raise anything from KeyError to a Rust panic, which is no Exception."""
        try:
            yield
        except (SearchbotError, KeyboardInterrupt, SystemExit, MemoryError):
            raise
        except BaseException as error:
            if any(os.strerror(number) in str(error) for number in _CANNOT_WRITE):
                advice = "Free some space and run the command again; nothing stored is lost"
                raise StoreError(f"{self._root}: the disk is full or cannot be written. {advice}.") from error
            raise UnusableIndexError(f"The index in {self._root} cannot be used: {error!r:.200}.") from error


def _size_and_time(file: Path | str) -> tuple[int, int]:
    try:
        status = os.stat(file)  # noqa: PTH116 - Every search asks, and making a Path takes longer than the call.
    except OSError:
        return (0, 0)
    return (status.st_size, status.st_mtime_ns)


def _checksum(file: Path) -> int:
    checksum = 0
    with file.open("rb") as stream:
        while block := stream.read(2**20):
            checksum = zlib.crc32(block, checksum)
    return checksum


def _replace(draft: Path, target: Path) -> None:
    """Windows refuses for the moment that a reader has the target open."""
    for _ in range(50):
        with suppress(PermissionError):
            draft.replace(target)
            return
        time.sleep(0.02)
    draft.replace(target)
