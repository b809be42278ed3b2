"""How much one body may cost, and the errors for a body that is not read."""

import signal
from collections.abc import Iterator
from contextlib import contextmanager

from search.causes import Cause

MIB = 1024 * 1024

SECONDS = 30.0
MEMORY = 2048 * MIB
UNPACKED = 128 * MIB  # A gzipped sitemap, or the text parts of an Office, OpenDocument or EPUB file.
ENTRIES = 200_000  # Four times what the sitemap protocol allows.
NESTING = 2048  # libxml2's own limit.
OCR_PAGES = 50
OCR_SECONDS = 120.0  # For one file, on top of SECONDS.
MEDIA = 200  # Images, audio and video of one page.
MEGAPIXELS = 100
SUBTITLE_TRACKS = 4  # Of one player,
SUBTITLES = 1_000_000  # and the characters that are read of each.

BROKEN = Cause("broken_file", "It is a broken %(format)s file.")
ENCRYPTED = Cause("encrypted_file", "It is an encrypted %(format)s file, which needs a password.")
_TOO_LARGE = Cause("too_large", "It is past the page size limit of %(size)s (DOWNLOAD_MAXSIZE).")
_TOO_BIG_UNPACKED = Cause("unpacked_size", "It is past the limit on unpacked size (%(limit)s MiB).")

_SENT_FROM_OUTSIDE = {getattr(signal, name, None) for name in ("SIGKILL", "SIGTERM", "SIGHUP", "SIGINT", "SIGQUIT")}


class ExtractionError(Exception):
    """Its one argument is the reason that `why` gives."""

    @property
    def reason(self) -> str:
        reason: str = self.args[0]
        return reason


class UnreadableError(ExtractionError):
    """The body is broken, encrypted or past a limit."""


class NotInstalledError(ExtractionError):
    """The program that reads this type is missing."""


class LocalFaultError(ExtractionError):
    """This machine failed, which says nothing about the body."""


def too_large(limit: int) -> str:
    return _TOO_LARGE(size=f"{limit // MIB} MiB" if limit % MIB == 0 else f"{limit:,} bytes")


def broken(format_: str) -> UnreadableError:
    return UnreadableError(BROKEN(format=format_))


def encrypted(format_: str) -> UnreadableError:
    return UnreadableError(ENCRYPTED(format=format_))


@contextmanager
def broken_on_error(format_: str) -> Iterator[None]:
    """Libraries raise all kinds of errors for a damaged file. A panic in Rust is not even an Exception."""
    try:
        yield
    except (ExtractionError, MemoryError, KeyboardInterrupt, SystemExit):
        raise
    except BaseException as error:
        if is_local(error):
            raise
        raise broken(format_) from error


def is_local(error: BaseException) -> bool:
    """Bodies are parsed in memory, so a failed system call or import is never their fault."""
    return isinstance(error, ImportError | LocalFaultError) or (isinstance(error, OSError) and error.errno is not None)


def was_killed(exit_code: int) -> bool:
    """Whether a process was ended by a user or the system. One that crashes gets another signal, such as SIGSEGV."""
    return -exit_code in _SENT_FROM_OUTSIDE


def seconds_for(body: bytes, ocr: bool, usual: float) -> float:
    """The time limit for one body. PDF and PostScript files may hold scans."""
    return usual + OCR_SECONDS if ocr and (b"%PDF-" in body[:1024] or b"%!" in body[:1024]) else usual


def check_unpacked(size: int) -> None:
    if size > UNPACKED:
        raise UnreadableError(_TOO_BIG_UNPACKED(limit=UNPACKED // MIB))
