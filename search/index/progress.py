"""How far the index has followed the store."""

from contextlib import suppress

from search.errors import IndexUnavailableError
from search.index.backends import open_engine
from search.index.engine import UnusableIndexError
from search.index.validity import valid
from search.store.database import Database
from search.vertical import Vertical

_NOTE = "index.checkpoint"


def progress(vertical: Vertical, db: Database) -> tuple[int, IndexUnavailableError | None]:
    """The last change number that is searchable, or 0 with no usable index. It writes nothing and waits for no lock.

    While a cluster does not answer, it is the last that the cluster confirmed, with the error.
    """
    try:
        return valid(open_engine(vertical, db).resume(), vertical, db).checkpoint, None
    except UnusableIndexError:
        return 0, None
    except IndexUnavailableError as error:
        with suppress(OSError, ValueError):
            return int((vertical.data / _NOTE).read_bytes()), error
        return 0, error


def checkpoint(vertical: Vertical, db: Database) -> int:
    return progress(vertical, db)[0]


def note_checkpoint(vertical: Vertical, change: int) -> None:
    with suppress(OSError):
        (vertical.data / _NOTE).write_bytes(b"%d" % change)
