"""The files of a source's `folder`: their URLs, and a way to open them that never leaves the folder."""

import errno
import os
import stat
from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO
from urllib.parse import quote, unquote_to_bytes

from search.causes import Cause
from search.model import Link
from search.vertical import Source, Vertical

_LINK = Cause("symbolic_link", "It is a symbolic link, or lies behind one. Those are not followed.")
_HIDDEN = Cause("hidden_file", "It is a hidden or temporary file, or part of Searchbot's own data.")
_SPECIAL = Cause("special_file", "It is a device, a pipe or a socket, and no file.")

_SYSTEM_NAMES = {"thumbs.db", "desktop.ini", "$recycle.bin", "#recycle", "@eadir", "system volume information"}
_AS_IN_PATTERNS = "@!$&'()+,=[]|:"
# Without O_NONBLOCK, opening a pipe waits for a writer.
_FLAGS = os.O_RDONLY | getattr(os, "O_NOFOLLOW", 0) | getattr(os, "O_NONBLOCK", 0) | getattr(os, "O_BINARY", 0)


class NotReadError(Exception):
    """It is there, but is left alone."""

    def __init__(self, reason: str) -> None:
        super().__init__(reason)
        self.reason = reason


class Folder:
    """A subfolder's URL ends in a slash. Whatever touches the disk may raise OSError."""

    def __init__(self, vertical: Vertical, source: Source) -> None:
        assert source.folder is not None
        self.url, self.path, self._data = source.start[0], source.folder, vertical.data.parent

    def url_of(self, path: Path) -> str:
        """Raises ValueError for a path outside the folder."""
        inside = path.relative_to(self.path if path.is_relative_to(self.path) else self.path.resolve())
        return self.url + "/".join(map(_quoted, inside.parts)) + ("/" if inside.parts and path.is_dir() else "")

    def names_in(self, url: str) -> list[str]:
        """The steps from the folder's top. A file has one URL, so any other spelling raises FileNotFoundError."""
        steps = url.removeprefix(self.url).removesuffix("/").split("/") if url != self.url else []
        names = [os.fsdecode(unquote_to_bytes(step)) for step in steps]
        are_names = all(name not in ("", "..") and Path(name).name == name and "\0" not in name for name in names)
        if not (url.startswith(self.url) and are_names and list(map(_quoted, names)) == steps):
            raise FileNotFoundError(errno.ENOENT, os.strerror(errno.ENOENT))
        return names

    def entries(self, url: str) -> Iterator[Link]:
        """What a subfolder holds. `modified` is another number whenever a file is written, replaced or moved."""
        path, data = self._real_path(url), self._data.resolve()
        with os.scandir(path) as found:
            for entry in found:
                if not _is_hidden(entry.name) and path / entry.name != data:
                    ending = "/" if entry.is_dir(follow_symlinks=False) else ""
                    yield Link(url + _quoted(entry.name) + ending, modified=_last_change(entry))

    def open(self, url: str) -> BinaryIO:
        path = self._real_path(url)
        if stat.S_ISDIR(mode := path.lstat().st_mode):
            raise IsADirectoryError(errno.EISDIR, os.strerror(errno.EISDIR))
        if not stat.S_ISREG(mode):
            raise NotReadError(_SPECIAL())
        descriptor = os.open(path, _FLAGS)
        try:
            # A step of the path may have been swapped for a link since it was checked.
            if not os.path.samestat(os.fstat(descriptor), self._real_path(url).lstat()):
                raise NotReadError(_LINK())
        except BaseException:
            os.close(descriptor)
            raise
        return os.fdopen(descriptor, "rb")

    def _real_path(self, url: str) -> Path:
        """The folder itself may be a link, since the owner has named it."""
        names, top = self.names_in(url), Path(os.path.realpath(self.path))
        path, data = top.joinpath(*names), self._data.resolve()
        if any(map(_is_hidden, names)) or (path.is_relative_to(data) and not top.is_relative_to(data)):
            raise NotReadError(_HIDDEN())
        if Path(os.path.realpath(path)) != path or path.is_symlink():
            raise NotReadError(_LINK())
        return path


def folders_of(vertical: Vertical) -> list[Folder]:
    return [Folder(vertical, source) for source in vertical.sources.values() if source.folder]


def typed(vertical: Vertical, text: str) -> str:
    """The URL of a path on disk that lies in one of the vertical's folders. Any other text stays as it is."""
    path = Path(os.path.abspath(os.path.expanduser(text)))  # noqa: PTH100, PTH111  # Links stay as they are typed.
    if "://" not in text and (text.startswith(("/", "./", "../", "~")) or os.path.lexists(path)):
        for folder in folders_of(vertical):
            if path.is_relative_to(folder.path) or path.is_relative_to(folder.path.resolve()):
                return folder.url_of(path)
    return text


def _quoted(name: str) -> str:
    return quote(os.fsencode(name), safe=_AS_IN_PATTERNS)


def _is_hidden(name: str) -> bool:
    """Office keeps a file named ~$... beside each one that is open."""
    return name.startswith((".", "~$")) or name.lower() in _SYSTEM_NAMES


def _last_change(entry: os.DirEntry[str]) -> float:
    """A copy can keep an old time of modification, but it cannot set the time of its inode."""
    try:
        status = entry.stat(follow_symlinks=False)
    except OSError:
        return 0.0  # Its own fetch tells what is wrong with it.
    return status.st_ctime + status.st_mtime
