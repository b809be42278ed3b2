"""Runs LibreOffice, Ghostscript and Tesseract for the readers.

A program inherits the parser's limit on memory and its process group, so whatever ends the parser ends it too.
"""

import atexit
import os
import shutil
import subprocess
import sys
import tempfile
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cache, partial
from pathlib import Path

from search.causes import Cause
from search.extract import limits
from search.extract.limits import LocalFaultError, NotInstalledError

FOLDER_VARIABLE = "SEARCHBOT_PARSER_FOLDER"

_INSTALL = Cause("not_installed", "Install %(program)s to have its text read.")
_KILLED = Cause("killed", "%(program)s was killed.")
DISK_FULL = Cause("disk_full", "The disk for temporary files is full.")
_COMMANDS = {
    "LibreOffice": ("soffice", "libreoffice", "/Applications/LibreOffice.app/Contents/MacOS/soffice"),
    "Ghostscript": ("gs", "gswin64c"),
    "Tesseract": ("tesseract",),
}
_NO_NETWORK = ("unshare", "--map-root-user", "--net")
_DISK_IS_FULL = 16 * limits.MIB


def find(program: str) -> str:
    if path := next(filter(None, map(shutil.which, _COMMANDS[program])), None):
        return path
    raise NotInstalledError(_INSTALL(program=program))


def run(command: list[str], folder: Path, seconds: float = 2 * limits.SECONDS) -> bool:
    """Whether it succeeded. In the parser's process, the time per extraction ends before the default `seconds`."""
    done = subprocess.run(
        [*_isolation(), *command],
        cwd=folder,
        env={**os.environ, "TMPDIR": str(folder), "OMP_THREAD_LIMIT": "1"},
        stdin=subprocess.DEVNULL,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        timeout=seconds,
        preexec_fn=None if sys.platform == "win32" else partial(_limit, int(seconds) + 1),
        check=False,
    )
    # A shell script, such as soffice, reports a signal as 128 plus its number.
    if limits.was_killed(128 - done.returncode if done.returncode > 128 else done.returncode):
        raise LocalFaultError(_KILLED(program=Path(command[0]).name))
    if shutil.disk_usage(folder).free < _DISK_IS_FULL:  # Then its output may be cut short, whatever it reports.
        raise LocalFaultError(DISK_FULL())
    return done.returncode == 0


@contextmanager
def work_folder() -> Iterator[Path]:
    """For the input and output of one file's programs."""
    with tempfile.TemporaryDirectory(dir=own_folder(), ignore_cleanup_errors=True) as folder:
        yield Path(folder)


def own_folder() -> Path:
    """Lasts as long as this process. A parser's parent chooses the name, so that it can clear up after a crash."""
    folder = Path(tempfile.gettempdir(), os.environ.get(FOLDER_VARIABLE) or _own_name())
    folder.mkdir(mode=0o700, exist_ok=True)
    return folder


def new_folder_name() -> str:
    return f"searchbot-{uuid.uuid4().hex}"


def remove_folder(name: str) -> None:
    with suppress(OSError):
        shutil.rmtree(Path(tempfile.gettempdir(), name))


@cache
def _own_name() -> str:
    atexit.register(remove_folder, name := new_folder_name())
    return name


@cache
def _isolation() -> tuple[str, ...]:
    """Linux can take the network from a program, unless its owner or a container forbids that."""
    works = shutil.which("unshare") and not subprocess.call([*_NO_NETWORK, "true"], stderr=subprocess.DEVNULL)
    return _NO_NETWORK if works else ()


def _limit(seconds: int) -> None:
    """These still hold if the parser and its parent are killed together."""
    import resource

    with suppress(ValueError):  # A lower limit is already in force.
        resource.setrlimit(resource.RLIMIT_CPU, (seconds, seconds + 5))
        resource.setrlimit(resource.RLIMIT_FSIZE, (4 * limits.UNPACKED, 4 * limits.UNPACKED))
